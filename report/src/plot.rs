//! What is plotted.

use crate::{Axis, Look};

/// A distribution is drawn through at most this many points.
const CDF_POINTS: usize = 400;

/// A measurement.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub(crate) x: f64,
    pub(crate) y: f64,
    pub(crate) spread: Option<[f64; 2]>,
    pub(crate) is_flagged: bool,
}

impl Point {
    /// A point. One that is not finite leaves a gap in its line.
    pub fn new(x: f64, y: f64) -> Self {
        Self { x, y, spread: None, is_flagged: false }
    }

    /// With the least and the greatest that its value took.
    #[must_use]
    pub fn spread(self, low: f64, high: f64) -> Self {
        Self { spread: Some([low, high]), ..self }
    }

    /// Crossed out, if `is_flagged`: see [`Figure::flags_mean`](crate::Figure::flags_mean). If it has no
    /// value, the cross is on the axis.
    #[must_use]
    pub fn flagged(self, is_flagged: bool) -> Self {
        Self { is_flagged, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Line,
    MarkedLine,
    /// Each point has its own bar, which ends at the next point.
    Bars,
    Dots,
}

/// Points that belong together. Series of one name share an entry in the legend; an empty name has none.
#[derive(Clone, Debug)]
pub struct Series {
    pub(crate) name: String,
    pub(crate) look: Look,
    pub(crate) form: Form,
    pub(crate) points: Vec<Point>,
}

impl Series {
    /// A line through the points, over a band that shows their spread.
    pub fn line(name: impl Into<String>, look: Look, points: impl IntoIterator<Item = Point>) -> Self {
        Self { name: name.into(), look, form: Form::Line, points: points.into_iter().collect() }
    }

    /// The same with a marker at each point.
    pub fn marked_line(name: impl Into<String>, look: Look, points: impl IntoIterator<Item = Point>) -> Self {
        Self { form: Form::MarkedLine, ..Self::line(name, look, points) }
    }

    /// Markers with whiskers, for a plot with categories down its side. The spread is along x.
    pub fn dots(name: impl Into<String>, look: Look, points: impl IntoIterator<Item = Point>) -> Self {
        Self { form: Form::Dots, ..Self::line(name, look, points) }
    }

    /// A histogram: each bin is its two edges and its height.
    pub fn bars(
        name: impl Into<String>,
        look: Look,
        bins: impl IntoIterator<Item = ([f64; 2], f64)>,
    ) -> Self {
        let points = bins.into_iter().flat_map(|(edges, height)| edges.map(|x| Point::new(x, height)));
        Self { form: Form::Bars, ..Self::line(name, look, points) }
    }

    /// The cumulative distribution of `values`, in per cent of `population`. If that is larger than their
    /// number, the line stops short of 100.
    pub fn cdf(name: impl Into<String>, look: Look, mut values: Vec<f64>, population: usize) -> Self {
        values.sort_unstable_by(f64::total_cmp);
        let share = |count: usize| 100.0 * count as f64 / population.max(values.len()) as f64;
        // Evenly spaced ranks, and ever closer ones towards the largest value, where the tail is.
        let even = (0..values.len()).step_by(values.len().div_ceil(CDF_POINTS).max(1));
        let tail = (0..usize::BITS).map_while(|power| values.len().checked_sub(1 << power));
        let mut ranks = Vec::from_iter(even.chain(tail));
        ranks.sort_unstable();
        ranks.dedup();
        let step = |rank: usize| [rank, rank + 1].map(|count| Point::new(values[rank], share(count)));
        Self::line(name, look, ranks.into_iter().flat_map(step))
    }
}

/// A labelled line across a plot.
#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub is_upright: bool,
    pub value: f64,
    pub label: String,
}

/// Series against two axes.
#[derive(Clone, Debug)]
pub struct Plot {
    pub(crate) title: String,
    pub(crate) x: Axis,
    pub(crate) y: Axis,
    pub(crate) series: Vec<Series>,
    pub(crate) rules: Vec<Rule>,
}

impl Plot {
    /// An empty plot.
    pub fn new(x: Axis, y: Axis) -> Self {
        Self { title: String::new(), x, y, series: Vec::new(), rules: Vec::new() }
    }

    /// With a title, to tell it from the others of its figure.
    #[must_use]
    pub fn titled(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// With one more series, which is drawn beneath the earlier ones.
    #[must_use]
    pub fn with(mut self, series: Series) -> Self {
        self.series.push(series);
        self
    }

    /// With an upright line at this value of x.
    #[must_use]
    pub fn rule_at_x(mut self, value: f64, label: impl Into<String>) -> Self {
        self.rules.push(Rule { is_upright: true, value, label: label.into() });
        self
    }

    /// With a level line at this value of y.
    #[must_use]
    pub fn rule_at_y(mut self, value: f64, label: impl Into<String>) -> Self {
        self.rules.push(Rule { is_upright: false, value, label: label.into() });
        self
    }

    pub(crate) fn can_show(&self, point: &Point) -> bool {
        self.x.can_show(point.x) && self.y.can_show(point.y)
    }

    /// Every value that the x axis must hold, or the y axis.
    pub(crate) fn values(&self, of_x: bool) -> impl Iterator<Item = f64> {
        let points = self.series.iter().flat_map(move |series| {
            let has_spread = (series.form == Form::Dots) == of_x;
            series.points.iter().filter(|point| self.can_show(point)).flat_map(move |point| {
                let spread = point.spread.filter(|_| has_spread).into_iter().flatten();
                spread.chain([if of_x { point.x } else { point.y }])
            })
        });
        points.chain(self.rules.iter().filter(move |rule| rule.is_upright == of_x).map(|rule| rule.value))
    }
}
