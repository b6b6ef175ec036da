//! Distributions of flow sizes.

mod built_in;
mod file;

use std::io::ErrorKind;
use std::path::Path;

pub use self::file::SizeUnit;
use crate::fields::quoted;
use crate::text::Text;
use crate::{Error, Loaded};

/// Flow sizes, as points of a cumulative distribution with straight lines between them.
#[derive(Clone, Debug, PartialEq)]
pub struct Distribution {
    /// Bytes and cumulative probability. Neither falls, and the probability runs from 0 to 1.
    points: Vec<(f64, f64)>,
}

impl Distribution {
    /// The names of the built-in distributions.
    pub const NAMES: [&str; 4] = built_in::NAMES;

    /// A built-in distribution, whose name may be in any case, or else the one in a file.
    ///
    /// Without `unit`, that of a file's sizes is inferred, and stated as an assumption.
    pub fn open(name_or_path: impl AsRef<Path>, unit: Option<SizeUnit>) -> Result<Loaded<Self>, Error> {
        let path = name_or_path.as_ref();
        if let Some(percentiles) = path.to_str().and_then(built_in::percentiles) {
            if unit == Some(SizeUnit::Packets) {
                return Err(Error::Request(
                    "the sizes of a built-in distribution are bytes, not packets".into(),
                ));
            }
            let points = percentiles.iter().map(|&(size, percent)| (f64::from(size), percent / 100.0));
            return Ok(Loaded::certain(Self::new(points.collect())));
        }
        Text::read(path, |text| file::parse(text, unit)).map_err(|error| match error {
            Error::Open { cause, .. } if cause.kind() == ErrorKind::NotFound && path.iter().count() == 1 => {
                let (name, names) = (quoted(&path.to_string_lossy()), Self::NAMES.join(", "));
                Error::Request(format!("{name} is neither a file nor one of {names}"))
            }
            error => error,
        })
    }

    /// Any probability that the first point has is that of its size alone.
    fn new(mut points: Vec<(f64, f64)>) -> Self {
        points.insert(0, (points[0].0, 0.0));
        Self { points }
    }

    /// The mean size in bytes.
    pub fn mean(&self) -> f64 {
        self.points.windows(2).map(|pair| (pair[0].0 + pair[1].0) / 2.0 * (pair[1].1 - pair[0].1)).sum()
    }

    /// The size that this fraction of the flows stay under, rounded down, and at least 1.
    pub fn quantile(&self, fraction: f64) -> u64 {
        let above = self.points.partition_point(|&(_, probability)| probability <= fraction).max(1);
        let (low, from) = self.points[above - 1];
        let between = |&(high, to): &(f64, f64)| low + (high - low) * (fraction - from) / (to - from);
        (self.points.get(above).map_or(low, between) as u64).max(1)
    }
}
