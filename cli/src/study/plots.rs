//! A study's figures.

use plait_lab::study::{Measure, Range};
use plait_report::{Axis, Figure, Look, Plot, Point, Series};

use super::findings::Findings;
use super::plan::Sweep;

const FLAG: &str = "Some flows did not finish";
const MISSING: Range = Range { min: f64::NAN, median: f64::NAN, max: f64::NAN };
/// Schemes of one transport share a colour, if there are no more of them than this.
const LARGEST_FAMILY: usize = 4;

impl Findings<'_> {
    /// A measure in each case of a sweep that has it. `None` if none has.
    pub fn figure(&self, sweep: &Sweep, measure: &Measure) -> Option<Figure> {
        let cases = (0..sweep.cases.len()).filter(|&case| self.has(sweep, case, measure));
        let plots =
            Vec::from_iter(cases.map(|case| self.plot(sweep, case, measure, &sweep.cases[case].name)));
        let columns = if plots.len() == 4 && !sweep.is_ordered {
            2
        } else if plots.len().is_multiple_of(4) {
            4
        } else {
            3
        };
        let description = format!("{}: {}", sweep.title, measure.title);
        (!plots.is_empty()).then(|| Figure::new(description, columns, plots).flags_mean(FLAG))
    }

    /// The plots that the study chose, with a row for each measure; or else its first figure.
    pub fn main_figure(&self) -> Option<Figure> {
        let study = self.study;
        let Some((_, _, first)) = study.figure.first() else {
            return self.figure(&study.sweeps[0], &study.measures[0]);
        };
        let columns = study.figure.iter().take_while(|(_, _, measure)| measure.name == first.name).count();
        let plots = study.figure.iter().map(|(sweep, case, measure)| {
            let sweep = &study.sweeps[*sweep];
            self.plot(sweep, *case, measure, &format!("{}: {}", sweep.title, sweep.cases[*case].name))
        });
        Some(Figure::new(&study.title, columns.min(4), plots).flags_mean(FLAG))
    }

    /// Whether any run of this case has a value for the measure.
    pub fn has(&self, sweep: &Sweep, case: usize, measure: &Measure) -> bool {
        (sweep.cell(case, 0, 0)..sweep.cell(case + 1, 0, 0)).any(|cell| self.range(cell, measure).is_some())
    }

    fn plot(&self, sweep: &Sweep, case: usize, measure: &Measure, title: &str) -> Plot {
        let axis = match measure.floor {
            None => Axis::linear(measure.title),
            Some(0.0) => Axis::log(measure.title),
            Some(floor) => Axis::log(measure.title).floored(floor),
        };
        let point = |cell: usize, place: usize| {
            let Range { min, median, max } = self.range(cell, measure).unwrap_or(MISSING);
            let (x, y) = if sweep.is_ordered { (place as f64, median) } else { (median, place as f64) };
            Point::new(x, y).spread(min, max).flagged(self.unfinished(cell) > 0)
        };
        let looks = self.looks(sweep);
        if sweep.is_ordered {
            let names = sweep.points.iter().map(|point| &point.name);
            let plot = Plot::new(Axis::categories(&sweep.axis, names), axis).titled(title);
            return sweep.schemes.iter().enumerate().fold(plot, |plot, (index, scheme)| {
                let points =
                    (0..sweep.points.len()).map(|place| point(sweep.cell(case, place, index), place));
                plot.with(Series::marked_line(&scheme.name, looks[index], points))
            });
        }
        let rivals = sweep.rivals(case);
        let mut plot =
            Plot::new(axis, Axis::categories("", rivals.iter().map(|(name, _)| name))).titled(title);
        for (place, &(_, cell)) in rivals.iter().enumerate() {
            plot = plot.with(Series::dots("", looks[place / sweep.points.len()], [point(cell, place)]));
        }
        // The others are to be read against the first.
        self.range(rivals[0].1, measure)
            .into_iter()
            .fold(plot, |plot, first| plot.rule_at_x(first.median, ""))
    }

    fn looks(&self, sweep: &Sweep) -> Vec<Look> {
        let transport = |scheme| self.study.cells[sweep.cell(0, 0, scheme)].experiment.transport;
        let schemes = 0..sweep.schemes.len();
        let elders =
            |scheme: usize| (0..scheme).filter(|&other| transport(other) == transport(scheme)).count();
        let families = Vec::from_iter(schemes.clone().filter(|&scheme| elders(scheme) == 0).map(transport));
        let by_family = families.len() > 1 && schemes.clone().all(|scheme| elders(scheme) < LARGEST_FAMILY);
        let look = |scheme: usize| match families.iter().position(|&family| family == transport(scheme)) {
            _ if scheme == 0 => Look::nth(0).bold(),
            Some(family) if by_family => Look::nth(family).member(elders(scheme)),
            _ => Look::nth(scheme),
        };
        schemes.map(look).collect()
    }
}
