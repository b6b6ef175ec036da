//! A grid of values, shown by shade.

use maud::{Markup, html};

use crate::Look;
use crate::figure::{PADDING, WIDTH, sheet};
use crate::look::{GRID, INK};
use crate::text::{self, pixel, printable, rounded};

const ROW: f64 = 24.0;
/// Above the grid, for its title and its key; and below, for the names of its columns and their label.
const HEAD: f64 = 42.0;
const FOOT: f64 = 46.0;
const TITLE_LINE: f64 = PADDING + 11.5;
/// Between two numbers in a row.
const GAP: f64 = 24.0;
const LONGEST_NAME: f64 = 220.0;
/// The darkest shade, on which a number can still be read.
const DARKEST: f64 = 0.8;
const KEY_STEPS: u32 = 8;
const KEY_STEP: f64 = 14.0;

/// Named rows of values. Wide cells also show their numbers.
#[derive(Clone, Debug)]
pub struct HeatMap {
    title: String,
    label: String,
    columns: Vec<String>,
    rows: Vec<(String, Vec<f64>)>,
    reach: Option<f64>,
}

impl HeatMap {
    /// The title says what the values are, and the label what the columns are.
    pub fn new(title: impl Into<String>, label: impl Into<String>, columns: Vec<String>) -> Self {
        Self { title: title.into(), label: label.into(), columns, rows: Vec::new(), reach: None }
    }

    /// With one more row below.
    #[must_use]
    pub fn with(mut self, name: impl Into<String>, values: Vec<f64>) -> Self {
        self.rows.push((name.into(), values));
        self
    }

    /// The shades run from the least value to the greatest, and to this.
    #[must_use]
    pub fn reaching(self, value: f64) -> Self {
        Self { reach: Some(value), ..self }
    }

    pub(crate) fn draw(&self) -> Markup {
        let values = || self.cells().map(|[.., value]| value).chain(self.reach);
        let [least, most] = [f64::min, f64::max].map(|pick| values().reduce(pick).unwrap_or(0.0));
        let shade = |share: f64| format!("{:.3}", DARKEST * share);
        let names = Vec::from_iter(self.rows.iter().map(|(name, _)| text::fit(name, LONGEST_NAME)));
        let widest = |names: &[String]| names.iter().map(|name| text::width(name)).fold(0.0, f64::max);
        let (left, right) = (PADDING + 8.0 + widest(&names), WIDTH - PADDING);
        let cell = (right - left) / self.columns.len().max(1) as f64;
        let (x, y) = (|column: f64| pixel(left + cell * column), |row: f64| pixel(HEAD + ROW * row));
        let (bottom, look) = (y(self.rows.len() as f64), Look::nth(0));
        let key = right - text::width(&rounded(most)) - 6.0 - KEY_STEP * f64::from(KEY_STEPS);
        let stride = ((widest(&self.columns) + GAP) / cell).ceil() as usize;
        let has_numbers = values().all(|value| text::width(&rounded(value)) + GAP < cell);
        let drawing = html! {
            g class=(look.class()) color=(look.colour()) fill="currentColor" shape-rendering="crispEdges" {
                @for [row, column, value] in self.cells().filter(|&[.., value]| value > least) {
                    rect x=(x(column)) y=(y(row)) width=(pixel(x(column + 1.0) - x(column))) height=(ROW)
                        fill-opacity=(shade((value - least) / (most - least))) { title { (rounded(value)) } }
                }
                @for step in (0..KEY_STEPS).map(f64::from) {
                    rect x=(pixel(key + KEY_STEP * step)) y=(PADDING) width=(KEY_STEP) height=(KEY_STEP)
                        fill-opacity=(shade((step + 1.0) / f64::from(KEY_STEPS))) {}
                }
            }
            g.grid color=(GRID[0]) stroke="currentColor" {
                @for row in 0..=self.rows.len() {
                    path d={ "M" (x(0.0)) " " (y(row as f64)) "H" (right) } {}
                }
            }
            g.ink color=(INK[0]) fill="currentColor" text-anchor="middle" {
                text x=(PADDING) y=(TITLE_LINE) text-anchor="start" font-weight="600" {
                    (printable(&self.title))
                }
                text x=(pixel(key - 6.0)) y=(TITLE_LINE) text-anchor="end" { (rounded(least)) }
                text x=(right) y=(TITLE_LINE) text-anchor="end" { (rounded(most)) }
                @for (row, name) in names.iter().enumerate() {
                    text x=(pixel(left - 8.0)) y=(y(row as f64 + 0.68)) text-anchor="end" { (name) }
                }
                @for [row, column, value] in self.cells().filter(|_| has_numbers) {
                    text x=(x(column + 0.5)) y=(y(row + 0.68)) { (rounded(value)) }
                }
                @for (column, name) in self.columns.iter().enumerate().step_by(stride) {
                    text x=(x(column as f64 + 0.5)) y=(bottom + 17.0) { (printable(name)) }
                }
                text x=(pixel((left + right) / 2.0)) y=(bottom + 36.0) { (printable(&self.label)) }
            }
        };
        sheet(&self.title, bottom + FOOT, &drawing)
    }

    /// The row, the column and the value of each that has one.
    fn cells(&self) -> impl Iterator<Item = [f64; 3]> {
        let cells = self.rows.iter().enumerate().flat_map(|(row, (_, values))| {
            let values = values.iter().take(self.columns.len()).enumerate();
            values.map(move |(column, &value)| [row as f64, column as f64, value])
        });
        cells.filter(|[.., value]| value.is_finite())
    }
}
