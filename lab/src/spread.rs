//! How a figure is spread over flows.

use serde::{Deserialize, Serialize};

/// Percentiles lie on the line between the two nearest values, as NumPy's do in ConWeave's analysis.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each name says what it is")]
pub struct Spread {
    pub min: f64,
    pub mean: f64,
    pub p50: f64,
    pub p95: f64,
    pub p99: f64,
    /// The 99.9th percentile.
    pub p999: f64,
    pub max: f64,
}

impl Spread {
    /// `None` if there are no values.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut values = Vec::from_iter(values);
        values.sort_unstable_by(f64::total_cmp);
        let mean = mean(values.iter().copied())?;
        let [min, p50, p95, p99, p999, max] = [0.0, 0.5, 0.95, 0.99, 0.999, 1.0].map(|share: f64| {
            let rank = share * (values.len() - 1) as f64;
            let [below, above] = [rank.floor(), rank.ceil()].map(|index| values[index as usize]);
            below + (above - below) * rank.fract()
        });
        Some(Self { min, mean, p50, p95, p99, p999, max })
    }
}

pub(crate) fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (count, sum) = values.fold((0u64, 0.0), |(count, sum), value| (count + 1, sum + value));
    (count > 0).then(|| sum / count as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_lie_between_the_two_nearest_values() {
        let Spread { min, mean, p50, p95, p99, max, .. } = Spread::of([400.0, 100.0, 200.0, 1100.0]).unwrap();
        let figures = [min, mean, p50, p95, p99, max].map(f64::round);
        assert_eq!(figures, [100.0, 450.0, 300.0, 995.0, 1079.0, 1100.0]);
    }

    #[test]
    fn one_value_is_every_percentile_and_none_is_no_spread() {
        assert_eq!(Spread::of([7.0]).map(|spread| [spread.min, spread.p999]), Some([7.0; 2]));
        assert_eq!(Spread::of([]), None);
    }
}
