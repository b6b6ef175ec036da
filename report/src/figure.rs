//! Plots in a grid under one legend.

use maud::{Markup, html};

use crate::look::{self, INK, PAPER};
use crate::panel::{self, FLAG, FOOT, Panel};
use crate::plot::Form;
use crate::scale::Scale;
use crate::text::{self, pixel, printable};
use crate::{Plot, Series};

pub(crate) const WIDTH: f64 = 960.0;
pub(crate) const PADDING: f64 = 14.0;
/// Between a frame and what is to its right.
const GUTTER: f64 = 20.0;
/// The same, where the numbers at the ends of two frames could meet.
const WIDE_GUTTER: f64 = 40.0;
const LEGEND_ROW: f64 = 21.0;
const SWATCH: f64 = 28.0;
const LONGEST_NAME: f64 = 280.0;
const CATEGORY_ROW: f64 = 19.0;
const FONTS: &str = "system-ui, -apple-system, 'Segoe UI', Roboto, Helvetica, Arial, sans-serif";

/// Plots side by side. Those with equal axes get equal ranges, so that they can be compared by eye.
#[derive(Clone, Debug)]
pub struct Figure {
    description: String,
    columns: usize,
    plots: Vec<Plot>,
    flag: Option<String>,
}

impl Figure {
    /// A figure of at most this many columns. The description is for those who cannot see it.
    pub fn new(
        description: impl Into<String>,
        columns: usize,
        plots: impl IntoIterator<Item = Plot>,
    ) -> Self {
        let plots = Vec::from_iter(plots);
        Self { description: description.into(), columns: columns.min(plots.len()).max(1), plots, flag: None }
    }

    /// Explains crossed-out points in the legend, if there are any.
    #[must_use]
    pub fn flags_mean(self, meaning: impl Into<String>) -> Self {
        let is_needed = self.series().flat_map(|series| &series.points).any(|point| point.is_flagged);
        Self { flag: is_needed.then(|| meaning.into()), ..self }
    }

    /// A whole SVG file, which follows the reader's choice of light or dark.
    pub fn svg(&self) -> String {
        self.draw().into_string() + "\n"
    }

    pub(crate) fn draw(&self) -> Markup {
        let (legend, mut bottom) = self.legend();
        let margins = self.margins();
        let rows =
            Vec::from_iter(self.plots.chunks(self.columns).map(|row| self.row(row, &margins, &mut bottom)));
        let panels = html! { (legend) @for panel in rows.iter().flatten() { (panel.draw()) } };
        sheet(&self.description, bottom + PADDING / 2.0, &panels)
    }

    fn series(&self) -> impl Iterator<Item = &Series> {
        self.plots.iter().flat_map(|plot| &plot.series)
    }

    /// The legend, and where it ends.
    fn legend(&self) -> (Markup, f64) {
        let mut entries: Vec<(&str, Option<&Series>)> = Vec::new();
        for series in self.series().filter(|series| !series.name.is_empty()) {
            if entries.iter().all(|(name, _)| *name != series.name) {
                entries.push((&series.name, Some(series)));
            }
        }
        entries.extend(self.flag.as_deref().map(|meaning| (meaning, None)));
        let names = Vec::from_iter(entries.iter().map(|(name, _)| text::fit(name, LONGEST_NAME)));
        let widths = Vec::from_iter(names.iter().map(|name| SWATCH + 24.0 + text::width(name)));
        // One row if it fits, and otherwise even columns.
        let room = WIDTH - 2.0 * PADDING;
        let widest = widths.iter().copied().fold(1.0, f64::max);
        let is_one_row = widths.iter().sum::<f64>() <= room;
        let rows = if is_one_row { 1 } else { entries.len().div_ceil((room / widest) as usize) };
        let pitch = room / entries.len().div_ceil(rows) as f64;
        let left = |index: usize| {
            if is_one_row { widths[..index].iter().sum() } else { (index / rows) as f64 * pitch }
        };
        let legend = html! {
            @for (index, (_, series)) in entries.iter().enumerate() {
                @let x = left(index);
                @let y = PADDING + 8.0 + (index % rows) as f64 * LEGEND_ROW;
                g.ink color=(INK[0]) transform={ "translate(" (pixel(PADDING + x)) " " (y) ")" } {
                    (swatch(*series))
                    text x=(SWATCH + 7.0) y="4.2" fill="currentColor" { (names[index]) }
                }
            }
        };
        (legend, PADDING + if entries.is_empty() { 0.0 } else { rows as f64 * LEGEND_ROW })
    }

    fn scale(&self, plot: &Plot, of_x: bool, most: usize) -> Scale {
        let axis = if of_x { &plot.x } else { &plot.y };
        let peers = self.plots.iter().filter(|other| axis == if of_x { &other.x } else { &other.y });
        Scale::new(axis, peers.flat_map(|peer| peer.values(of_x)), most)
    }

    fn y_scale(&self, plot: &Plot) -> Scale {
        self.scale(plot, false, 6)
    }

    /// For each column, the room that its y axes need; none if each repeats the one to its left.
    fn margins(&self) -> Vec<Option<f64>> {
        let margin = |index: usize| {
            let plot = &self.plots[index];
            let ticks = self.y_scale(plot).ticks.into_iter().map(|(_, label)| text::width(&label));
            let label = if plot.y.label.is_empty() { 0.0 } else { 22.0 };
            ticks.fold(0.0, f64::max).min(LONGEST_NAME) + 8.0 + label
        };
        let column = |column: usize| {
            let indices = || (column..self.plots.len()).step_by(self.columns);
            let is_own = column == 0 || indices().any(|index| self.plots[index].y != self.plots[index - 1].y);
            is_own.then(|| indices().map(margin).fold(0.0, f64::max))
        };
        (0..self.columns).map(column).collect()
    }

    /// Lays out a row below `bottom`, and moves that down.
    fn row<'a>(&self, plots: &'a [Plot], margins: &[Option<f64>], bottom: &mut f64) -> Vec<Panel<'a>> {
        let gutter = if plots.iter().all(|plot| plot.x.is_categorical()) { GUTTER } else { WIDE_GUTTER };
        let room = WIDTH - PADDING - margins.iter().flatten().sum::<f64>() + gutter - GUTTER;
        let width = (room / self.columns as f64 - gutter).max(GUTTER);
        let height_of = |plot: &Plot| match plot.y.is_categorical() {
            true => CATEGORY_ROW * self.y_scale(plot).ticks.len() as f64,
            false => (0.75 * width).clamp(160.0, 260.0).round(),
        };
        let height = plots.iter().map(height_of).fold(CATEGORY_ROW, f64::max);
        let top = *bottom + if plots.iter().all(|plot| plot.title.is_empty()) { 16.0 } else { 34.0 };
        *bottom = top + height + FOOT;
        let mut right = PADDING - gutter;
        let place = |(plot, &margin): (&'a Plot, &Option<f64>)| {
            let left = right + gutter + margin.unwrap_or(0.0);
            right = left + width;
            let (x, y) = (self.scale(plot, true, (width / 48.0).min(10.0) as usize), self.y_scale(plot));
            Panel { plot, x, y, left, top, width, height, margin }
        };
        plots.iter().zip(margins).map(place).collect()
    }
}

/// A drawing on its paper.
pub(crate) fn sheet(description: &str, height: f64, drawing: &Markup) -> Markup {
    let height = pixel(height);
    html! {
        svg xmlns="http://www.w3.org/2000/svg" viewBox={ "0 0 " (WIDTH) " " (height) } width=(WIDTH)
            height=(height) role="img" aria-label=(printable(description)) font-family=(FONTS)
            font-size="12.5" fill="none" stroke-linejoin="round" {
            style { (look::dark_style()) }
            rect.paper width=(WIDTH) height=(height) rx="8" fill=(PAPER[0]) {}
            (drawing)
        }
    }
}

/// A sample of a series, or of the flag.
fn swatch(series: Option<&Series>) -> Markup {
    let centre = format!("M{} 0", SWATCH / 2.0);
    let Some(&Series { look, form, .. }) = series else {
        return html! { path stroke="currentColor" stroke-width="1.6" d={ (centre) (FLAG) } {} };
    };
    let path =
        if form == Form::Bars { format!("{centre}m-6-6h18v12h-18z") } else { format!("M0 0h{SWATCH}") };
    let marker = centre + look.marker();
    html! { g class=(look.class()) color=(look.colour()) { (panel::mark(form, look, &path, &marker)) } }
}
