//! A study's figures as one long table, from which its tables and plots are cut.

use plait_lab::Spread;
use plait_report::{Axis, HeatMap, Look, Plot, Point, Series, Table, rounded};

/// A measure's name in the CSV file, and its title.
pub type Measure = (&'static str, &'static str);

struct Row {
    part: String,
    scheme: String,
    point: String,
    measure: &'static str,
    /// One for each seed.
    values: Vec<f64>,
}

#[derive(Default)]
pub struct Results(Vec<Row>);

/// One measure in one part of a study: its schemes at its points, in the order in which they were added.
pub struct Slice<'a> {
    title: &'static str,
    rows: Vec<&'a Row>,
}

impl Row {
    fn spread(&self) -> Option<Spread> {
        Spread::of(self.values.iter().copied())
    }

    fn median(&self) -> f64 {
        self.spread().map_or(f64::NAN, |spread| spread.p50)
    }
}

impl Results {
    /// Adding to the same place again gives it another seed's value.
    pub fn add(&mut self, [part, scheme, point]: [&str; 3], (measure, _): Measure, value: f64) {
        let is_it = |row: &&mut Row| {
            [&*row.part, &row.scheme, &row.point, row.measure] == [part, scheme, point, measure]
        };
        match self.0.iter_mut().find(is_it) {
            Some(row) => row.values.push(value),
            None => {
                let [part, scheme, point] = [part, scheme, point].map(str::to_owned);
                self.0.push(Row { part, scheme, point, measure, values: vec![value] });
            }
        }
    }

    pub fn slice(&self, part: &str, (measure, title): Measure) -> Slice<'_> {
        Slice {
            title,
            rows: self.0.iter().filter(|row| row.part == part && row.measure == measure).collect(),
        }
    }

    /// A row for each scheme of a part that has one point, and a column for each measure.
    pub fn table(&self, part: &str, measures: &[Measure]) -> Table {
        let slices = Vec::from_iter(measures.iter().map(|&measure| self.slice(part, measure)));
        let mut table = Table::new(1, [""].into_iter().chain(slices.iter().map(|slice| slice.title)));
        for scheme in slices[0].schemes() {
            let figures = slices.iter().flat_map(|slice| slice.values(scheme)).map(rounded);
            table.push([scheme.to_owned()].into_iter().chain(figures));
        }
        table
    }

    pub fn csv(&self) -> String {
        let mut table = Table::new(4, ["part", "scheme", "point", "measure", "median", "min", "max"]);
        for row @ Row { part, scheme, point, measure, .. } in &self.0 {
            let figures =
                row.spread().into_iter().flat_map(|it| [it.p50, it.min, it.max]).map(|it| it.to_string());
            table.push([part, scheme, point, *measure].map(str::to_owned).into_iter().chain(figures));
        }
        table.csv()
    }
}

impl Slice<'_> {
    /// The median over the seeds.
    pub fn value(&self, scheme: &str, point: &str) -> f64 {
        self.row(scheme, point).map_or(f64::NAN, Row::median)
    }

    pub fn values(&self, scheme: &str) -> Vec<f64> {
        self.points().into_iter().map(|point| self.value(scheme, point)).collect()
    }

    pub fn table(&self, label: &str) -> Table {
        let mut table = Table::new(1, [label].into_iter().chain(self.points()));
        for scheme in self.schemes() {
            let figure = |value: f64| if value.is_nan() { "–".to_owned() } else { rounded(value) };
            table.push([scheme.to_owned()].into_iter().chain(self.values(scheme).into_iter().map(figure)));
        }
        table
    }

    /// A line for each scheme, the last of them bold. `axis` is [`Axis::linear`] or [`Axis::log`].
    pub fn plot(&self, label: &str, axis: fn(&'static str) -> Axis) -> Plot {
        let (schemes, points) = (self.schemes(), self.points());
        let plot = Plot::new(Axis::categories(label, points.iter().copied()), axis(self.title));
        schemes.iter().rev().enumerate().fold(plot, |plot, (index, scheme)| {
            let point = |(place, point): (usize, &&str)| match self.row(scheme, point).and_then(Row::spread) {
                Some(it) => Point::new(place as f64, it.p50).spread(it.min, it.max),
                None => Point::new(place as f64, f64::NAN),
            };
            let look = if index == 0 { Look::nth(0).bold() } else { Look::nth(index) };
            plot.with(Series::marked_line(*scheme, look, points.iter().enumerate().map(point)))
        })
    }

    pub fn heat_map(&self, label: &str) -> HeatMap {
        let map = HeatMap::new(self.title, label, self.points().into_iter().map(str::to_owned).collect());
        self.schemes().into_iter().fold(map, |map, scheme| map.with(scheme, self.values(scheme)))
    }

    pub fn schemes(&self) -> Vec<&str> {
        self.distinct(|row| &row.scheme)
    }

    pub fn points(&self) -> Vec<&str> {
        self.distinct(|row| &row.point)
    }

    fn row(&self, scheme: &str, point: &str) -> Option<&Row> {
        self.rows.iter().copied().find(|row| row.scheme == scheme && row.point == point)
    }

    fn distinct(&self, name: fn(&Row) -> &String) -> Vec<&str> {
        self.rows.iter().map(|row| name(row).as_str()).fold(Vec::new(), |mut names, name| {
            names.extend((!names.contains(&name)).then_some(name));
            names
        })
    }
}
