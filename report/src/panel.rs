//! Drawing one plot.

use maud::{Markup, html};

use crate::look::{GRID, INK, MUTED, PAPER};
use crate::plot::{Form, Rule};
use crate::scale::Scale;
use crate::text::{self, pixel, printable};
use crate::{Look, Plot, Point, Series};

/// A cross about its centre.
pub(crate) const FLAG: &str = "m-5.5-5.5 11 11m0-11-11 11";
/// The room below the frame, for the ticks and the label.
pub(crate) const FOOT: f64 = 46.0;

/// A plot with its place in the figure. The bounds are those of its frame.
pub(crate) struct Panel<'a> {
    pub plot: &'a Plot,
    pub x: Scale,
    pub y: Scale,
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
    /// The room left of the frame. A panel with none relies on its neighbour's ticks and label.
    pub margin: Option<f64>,
}

impl Panel<'_> {
    pub fn draw(&self) -> Markup {
        let series = || self.plot.series.iter().rev();
        html! {
            (self.grid())
            (self.labels())
            @for series in series().filter(|series| series.form != Form::Dots) { (self.band(series)) }
            @for series in series() { (self.series(series)) }
            @for rule in &self.plot.rules { (self.rule(rule)) }
        }
    }

    fn across(&self, x: f64) -> f64 {
        pixel(self.left + self.width * self.x.fraction(x))
    }

    fn down(&self, y: f64) -> f64 {
        let fraction = self.y.fraction(y);
        pixel(self.top + self.height * if self.plot.y.is_categorical() { fraction } else { 1.0 - fraction })
    }

    fn at(&self, x: f64, y: f64) -> String {
        format!("{} {}", self.across(x), self.down(y))
    }

    fn grid(&self) -> Markup {
        let (left, width, bottom) = (pixel(self.left), pixel(self.width), pixel(self.top + self.height));
        let levels = self.y.ticks.iter().map(|(y, _)| format!("M{left} {}h{width}", self.down(*y)));
        let notches = self.x.ticks.iter().map(|(x, _)| format!("M{} {bottom}v4", self.across(*x)));
        let base = format!("M{left} {bottom}h{width}{}", String::from_iter(notches));
        html! {
            path.grid color=(GRID[0]) stroke="currentColor" d=(String::from_iter(levels)) {}
            path.muted color=(MUTED[0]) stroke="currentColor" d=(base) {}
        }
    }

    fn labels(&self) -> Markup {
        let (plot, bottom) = (self.plot, self.top + self.height);
        // Where the names of categories would collide, some are left out.
        let room = self.width / self.x.ticks.len().max(1) as f64;
        let stride = if plot.x.is_categorical() { (28.0 / room).ceil() } else { 1.0 };
        let room = if plot.x.is_categorical() { room * stride + 6.0 } else { self.width };
        html! {
            g.muted color=(MUTED[0]) fill="currentColor" font-size="11.5" text-anchor="middle" {
                @for (x, label) in self.x.ticks.iter().step_by(stride as usize) {
                    text x=(self.across(*x)) y=(pixel(bottom + 18.0)) { (text::fit(label, room)) }
                }
                @if let Some(margin) = self.margin {
                    g text-anchor="end" {
                        @for (y, label) in &self.y.ticks {
                            text x=(pixel(self.left - 7.0)) y=(pixel(self.down(*y) + 4.0)) {
                                (text::fit(label, margin - 7.0))
                            }
                        }
                    }
                }
            }
            g.ink color=(INK[0]) fill="currentColor" text-anchor="middle" {
                text x=(pixel(self.left + self.width / 2.0)) y=(pixel(bottom + 37.0)) {
                    (text::fit(&plot.x.label, self.width + 30.0))
                }
                @if let Some(margin) = self.margin.filter(|_| !plot.y.label.is_empty()) {
                    @let (x, y) = (pixel(self.left - margin + 11.0), pixel(self.top + self.height / 2.0));
                    text transform={ "translate(" (x) " " (y) ")rotate(-90)" } {
                        (text::fit(&plot.y.label, self.height + FOOT))
                    }
                }
                @if !plot.title.is_empty() {
                    text x=(pixel(self.left)) y=(pixel(self.top - 11.0)) text-anchor="start"
                        font-weight="600" {
                        (text::fit(&plot.title, self.width))
                    }
                }
            }
        }
    }

    /// The stretches of a series between its gaps.
    fn stretches<'a>(&self, series: &'a Series) -> impl Iterator<Item = &'a [Point]> {
        series.points.split(|point| !self.plot.can_show(point)).filter(|stretch| !stretch.is_empty())
    }

    fn band(&self, series: &Series) -> Markup {
        let outline = |stretch: &[Point]| {
            let edge =
                |point: &Point, side: usize| self.at(point.x, point.spread.map_or(point.y, |s| s[side]));
            let upper = stretch.iter().map(|point| edge(point, 1));
            let corners = Vec::from_iter(upper.chain(stretch.iter().rev().map(|point| edge(point, 0))));
            format!("M{}z", corners.join(" "))
        };
        let spread =
            self.stretches(series).filter(|stretch| stretch.iter().any(|point| point.spread.is_some()));
        let path = String::from_iter(spread.map(outline));
        html! {
            @if !path.is_empty() {
                // The stroke keeps the spread of a lone point visible.
                path class=(series.look.class()) color=(series.look.colour()) fill="currentColor"
                    stroke="currentColor" stroke-width="1.5" opacity="0.14" d=(path) {}
            }
        }
    }

    fn series(&self, series: &Series) -> Markup {
        let (look, points) = (series.look, || self.stretches(series).flatten());
        let stamp = |point: &Point, shape: &str| format!("M{}{shape}", self.at(point.x, point.y));
        let path = String::from_iter(self.stretches(series).map(|stretch| self.path(series.form, stretch)));
        let markers = String::from_iter(points().map(|point| stamp(point, look.marker())));
        let flags = String::from_iter(
            series.points.iter().filter(|point| point.is_flagged).map(|point| stamp(point, FLAG)),
        );
        html! {
            g class=(look.class()) color=(look.colour()) {
                title { (printable(&series.name)) }
                (mark(series.form, look, &path, &markers))
                @if !flags.is_empty() { path stroke="currentColor" stroke-width="1.6" d=(flags) {} }
            }
        }
    }

    fn path(&self, form: Form, stretch: &[Point]) -> String {
        let bar = |edges: &[Point]| {
            let [left, right] = [edges[0].x, edges[1].x].map(|x| self.across(x));
            let right = pixel(if right - left > 3.0 { right - 1.0 } else { right.max(left + 1.0) });
            let (top, bottom) = (self.down(edges[0].y), pixel(self.top + self.height));
            format!("M{left} {bottom}V{}H{right}V{bottom}z", top.min(bottom - 1.0))
        };
        let whisker = |point: &Point| {
            point.spread.map(|[low, high]| format!("M{}H{}", self.at(low, point.y), self.across(high)))
        };
        match form {
            Form::Bars => stretch.chunks_exact(2).map(bar).collect(),
            Form::Dots => stretch.iter().filter_map(whisker).collect(),
            Form::Line | Form::MarkedLine => {
                let mut corners = Vec::from_iter(stretch.iter().map(|point| self.at(point.x, point.y)));
                corners.dedup();
                format!("M{}", corners.join(" "))
            }
        }
    }

    fn rule(&self, rule: &Rule) -> Markup {
        let (label, right) = (text::fit(&rule.label, self.width / 2.0), self.left + self.width);
        let (path, x, y, anchor) = if rule.is_upright {
            let x = self.across(rule.value);
            let (x_of_label, anchor) =
                if x + 6.0 + text::width(&label) > right { (x - 6.0, "end") } else { (x + 6.0, "start") };
            (format!("M{x} {}v{}", pixel(self.top), pixel(self.height)), x_of_label, self.top + 13.0, anchor)
        } else {
            let y = self.down(rule.value);
            (format!("M{} {y}h{}", pixel(self.left), pixel(self.width)), right, y - 5.0, "end")
        };
        html! {
            g.muted color=(MUTED[0]) {
                path stroke="currentColor" stroke-dasharray="3 3" d=(path) {}
                text x=(pixel(x)) y=(pixel(y)) fill="currentColor" font-size="11.5" text-anchor=(anchor) {
                    (label)
                }
            }
        }
    }
}

/// The line or bars of a series and its markers, in the colour of the group around them.
pub(crate) fn mark(form: Form, look: Look, path: &str, markers: &str) -> Markup {
    let dashes = look.dashes().filter(|_| form != Form::Dots);
    html! {
        @if form == Form::Bars {
            path fill="currentColor" d=(path) {}
        } @else {
            path stroke="currentColor" stroke-width=(look.width()) stroke-dasharray=[dashes]
                d=(path) {}
        }
        @if matches!(form, Form::MarkedLine | Form::Dots) {
            path.paper[look.is_hollow()] fill=(if look.is_hollow() { PAPER[0] } else { "currentColor" })
                stroke="currentColor" stroke-width="1.3" d=(markers) {}
        }
    }
}
