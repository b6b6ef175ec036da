//! A study's tables.

use plait_lab::study::{Measure, Range};
use plait_report::{Table, rounded};

use super::findings::Findings;
use super::plan::Sweep;

const NAMES: [&str; 4] = ["sweep", "case", "point", "scheme"];

/// How to read the tables and the plots.
pub const KEY: &str = "Each figure is the median over the seeds. Bands, whiskers and brackets run from \
                       the least to the greatest. A cross or † marks a point at which flows did not finish.";

impl Findings<'_> {
    /// The tables of a sweep, each with its title.
    pub fn tables(&self, sweep: &Sweep) -> Vec<(String, Table)> {
        let (measures, mut tables) = (&self.study.measures, Vec::new());
        for (case, name) in sweep.cases.iter().map(|case| &case.name).enumerate() {
            let measures = || measures.iter().filter(|measure| self.has(sweep, case, measure));
            if sweep.is_ordered {
                for measure in measures() {
                    tables.push((format!("{name}: {}", measure.title), self.by_point(sweep, case, measure)));
                }
                continue;
            }
            let mut table = Table::new(1, [""].into_iter().chain(measures().map(|measure| measure.title)));
            for (rival, cell) in sweep.rivals(case) {
                table.push([rival].into_iter().chain(measures().map(|measure| self.entry(cell, measure))));
            }
            tables.push((name.clone(), table));
        }
        tables
    }

    /// The cells in which flows did not finish, if there are any.
    pub fn unfinished_table(&self) -> Option<Table> {
        let mut table = Table::new(4, ["Sweep", "Case", "Point", "Scheme", "Unfinished flows", "Of"]);
        let cells = Vec::from_iter((0..self.study.cells.len()).filter(|&cell| self.unfinished(cell) > 0));
        for &cell in &cells {
            let flows = self.runs(cell).map(|record| record.summary.flows).sum();
            let counts = [self.unfinished(cell), flows].map(|count| count.to_string());
            table.push(self.study.cells[cell].names.iter().chain(&counts));
        }
        (!cells.is_empty()).then_some(table)
    }

    /// A row for each cell and seed, with every measure unrounded.
    pub fn runs_table(&self) -> Table {
        let measures = Measure::ALL.iter().map(|measure| measure.name);
        let heading =
            NAMES.into_iter().chain(["seed", "flows", "unfinished"]).chain(measures).chain(["file"]);
        let mut table = Table::new(4, heading);
        for (index, cell) in self.study.cells.iter().enumerate() {
            for record in self.runs(index) {
                let summary = &record.summary;
                let counts = [summary.settings.seed, summary.flows as u64, summary.unfinished as u64];
                let figures = Measure::ALL.iter().map(|measure| text(measure.of(summary)));
                let file = format!("runs/{}/{}.json", record.build, record.key);
                let names = cell.names.iter().cloned().chain(counts.map(|count| count.to_string()));
                table.push(names.chain(figures).chain([file]));
            }
        }
        table
    }

    /// A row for each cell and measure.
    pub fn summary_table(&self) -> Table {
        let mut table =
            Table::new(5, NAMES.into_iter().chain(["measure", "median", "min", "max", "unfinished"]));
        for (index, cell) in self.study.cells.iter().enumerate() {
            for measure in &self.study.measures {
                let range = self.range(index, measure).map(|range| [range.median, range.min, range.max]);
                let figures = [0, 1, 2].map(|column| text(range.map(|range| range[column])));
                let names = cell.names.iter().cloned().chain([measure.name.to_owned()]);
                table.push(names.chain(figures).chain([self.unfinished(index).to_string()]));
            }
        }
        table
    }

    fn by_point(&self, sweep: &Sweep, case: usize, measure: &Measure) -> Table {
        let mut table =
            Table::new(1, [&sweep.axis].into_iter().chain(sweep.points.iter().map(|point| &point.name)));
        for (index, scheme) in sweep.schemes.iter().enumerate() {
            let entries =
                (0..sweep.points.len()).map(|point| self.entry(sweep.cell(case, point, index), measure));
            table.push([scheme.name.clone()].into_iter().chain(entries));
        }
        table
    }

    fn entry(&self, cell: usize, measure: &Measure) -> String {
        let dagger = if self.unfinished(cell) > 0 { " †" } else { "" };
        match self.range(cell, measure).map(|Range { min, median, max }| [min, median, max].map(rounded)) {
            None => format!("–{dagger}"),
            Some([min, median, max]) if min == max => format!("{median}{dagger}"),
            Some([min, median, max]) => format!("{median} ({min}–{max}){dagger}"),
        }
    }
}

fn text(figure: Option<f64>) -> String {
    figure.map(|figure| figure.to_string()).unwrap_or_default()
}
