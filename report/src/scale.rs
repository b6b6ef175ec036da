//! The range and the ticks of an axis.

use crate::axis::{Axis, Spacing};
use crate::text;

pub(crate) struct Scale {
    is_log: bool,
    /// The values at its two ends.
    ends: [f64; 2],
    pub ticks: Vec<(f64, String)>,
}

impl Scale {
    /// A scale that holds `values`, with about `most` intervals between its ticks. All categories are kept.
    pub fn new(axis: &Axis, values: impl Iterator<Item = f64>, most: usize) -> Self {
        let shown = values.chain(axis.reach).filter(|&value| axis.can_show(value));
        let shown = shown.map(|value| value.max(axis.floor.unwrap_or(f64::MIN)));
        let extent = shown.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (low, high) = extent.unwrap_or((1.0, 1.0));
        let (ends, ticks) = match &axis.spacing {
            Spacing::Linear => even(low.min(0.0), high.max(0.0), most.max(2)),
            Spacing::Log => logarithmic(low, high, most.max(2)),
            Spacing::Categories(names) => {
                let ticks = names.iter().enumerate().map(|(at, name)| (at as f64, name.clone())).collect();
                return Self { is_log: false, ends: [-0.4, names.len().max(1) as f64 - 0.6], ticks };
            }
        };
        let label = if axis.is_bytes { text::bytes } else { text::exact };
        let sign = |value: f64| {
            if axis.floor.is_some_and(|floor| value <= floor * (1.0 + SLACK)) { "≤" } else { "" }
        };
        let ticks =
            ticks.into_iter().map(|value| (value, format!("{}{}", sign(value), label(value)))).collect();
        Self { is_log: axis.spacing == Spacing::Log, ends, ticks }
    }

    /// How far along a value lies, from 0 to 1. One that is missing lies at the start.
    pub fn fraction(&self, value: f64) -> f64 {
        let value = if value.is_nan() { self.ends[0] } else { value };
        let warp = |value: f64| if self.is_log { value.max(f64::MIN_POSITIVE).ln() } else { value };
        let [from, to] = self.ends.map(warp);
        ((warp(value) - from) / (to - from)).clamp(0.0, 1.0)
    }
}

/// 1, 2, 5, 10, 20 and so on, from the decade of `value`.
fn round_numbers(value: f64) -> impl Iterator<Item = f64> {
    let first = value.log10().floor() as i32;
    (first..=f64::MAX_10_EXP).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10_f64.powi(power)))
}

/// Rounding errors must not add a whole interval to an axis.
const SLACK: f64 = 1e-9;

fn even(low: f64, high: f64, most: usize) -> ([f64; 2], Vec<f64>) {
    let high = if high > low { high } else { 1.0 };
    let least = (high - low) / most as f64;
    let step = round_numbers(least).find(|&step| step >= least * (1.0 - SLACK)).unwrap_or(high - low);
    // The axis ends at a quarter of a step, so that little of it is empty.
    let ends = [(4.0 * low / step + SLACK).floor(), (4.0 * high / step - SLACK).ceil()].map(|end| end / 4.0);
    let ticks = (ends[0].ceil() as i64..=ends[1].floor() as i64).map(|count| count as f64 * step);
    (ends.map(|end| end * step), ticks.collect())
}

fn logarithmic(low: f64, high: f64, most: usize) -> ([f64; 2], Vec<f64>) {
    let from = round_numbers(low).take_while(|&round| round <= low * (1.0 + SLACK)).last().unwrap_or(low);
    let to = round_numbers(from).find(|&round| round > from && round >= high * (1.0 - SLACK)).unwrap_or(high);
    let inside = |value: &f64| (from * (1.0 - SLACK)..=to * (1.0 + SLACK)).contains(value);
    let fine = Vec::from_iter(round_numbers(from).filter(inside));
    let decades = Vec::from_iter(round_numbers(from).step_by(3).filter(inside));
    if fine.len() == 2 {
        return ([from, to], even(0.0, to, 2 * most).1.into_iter().filter(inside).collect());
    } else if fine.len() <= most + 1 || decades.len() < 2 {
        return ([from, to], fine);
    }
    let stride = decades.len().div_ceil(most + 1);
    ([from, to], decades.into_iter().step_by(stride).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: &Axis, values: [f64; 2]) -> String {
        let ticks = Scale::new(axis, values.into_iter(), 6).ticks;
        Vec::from_iter(ticks.into_iter().map(|(_, label)| label)).join(" ")
    }

    #[test]
    fn linear_axis_starts_at_zero_and_has_round_ticks() {
        let axis = Axis::linear("");
        assert_eq!(labels(&axis, [88.0, 100.0]), "0 20 40 60 80 100");
        assert_eq!(labels(&axis, [0.0, 0.3]), "0 0.05 0.1 0.15 0.2 0.25 0.3");
        assert_eq!(labels(&axis, [0.0, f64::NAN]), "0 0.2 0.4 0.6 0.8 1");
    }

    #[test]
    fn log_axis_thins_its_ticks_as_its_range_grows() {
        let axis = Axis::log("");
        assert_eq!(labels(&axis, [1.0, 1.3]), "1 1.2 1.4 1.6 1.8 2");
        assert_eq!(labels(&axis, [1.1, 17.0]), "1 2 5 10 20");
        assert_eq!(labels(&axis, [3.0, 4e4]), "10 100 1,000 10,000");
        assert_eq!(labels(&axis, [1.0, 1e12]), "1 100 10,000 1,000,000 1e8 1e10 1e12");
        assert_eq!(labels(&axis.floored(0.01), [0.0, 30.0]), "≤0.01 0.1 1 10");
    }
}
