//! What the hosts send, and the flows that come of it.

use std::path::{Path, PathBuf};

use plait_fabric::Time;
use plait_fabric::sim::{Setup, Workload};
use plait_workloads::{Distribution, Pattern, poisson, read_flows};
use serde::{Deserialize, Serialize};

use crate::quantities::micros;
use crate::{Error, SizeUnit, StartUnit};

/// What the hosts send.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a flow_file; a workload, load and duration_us; or a pattern and size"
)]
pub enum Traffic {
    /// The flows of a file.
    File {
        /// An HPCC or ConWeave flow file, or an htsim connection matrix.
        #[serde(rename = "flow_file")]
        path: PathBuf,
        /// The unit of a connection matrix's start times.
        start_unit: Option<StartUnit>,
    },
    /// Poisson arrivals at every host.
    Poisson {
        /// The distribution of sizes: the name of one that is built in, or the path of a file.
        workload: String,
        /// The unit of that file's sizes.
        size_unit: Option<SizeUnit>,
        /// The share of each host's link that its flows ask for.
        load: f64,
        /// How long flows arrive.
        #[serde(rename = "duration_us", with = "micros")]
        duration: Time,
    },
    /// Flows of one size.
    Pattern {
        /// `permutation`, `incast:N`, `all-to-all` or `ring-allreduce`.
        pattern: String,
        /// Bytes.
        size: u64,
    },
}

impl Traffic {
    /// The pattern, unless one is chosen.
    pub const PATTERN: &str = "permutation";
    /// The size of its flows, unless one is chosen.
    pub const SIZE: u64 = 2_000_000;

    /// Whether this names a distribution that is built in, and not a file.
    pub fn is_built_in(workload: &str) -> bool {
        Distribution::NAMES.contains(&&*workload.to_lowercase().replace(['-', '_'], ""))
    }

    pub(crate) fn file(&self) -> Option<&Path> {
        match self {
            Self::File { path, .. } => Some(path),
            Self::Poisson { workload, .. } if !Self::is_built_in(workload) => Some(workload.as_ref()),
            _ => None,
        }
    }

    /// The setting that chooses it, and the one that decides how much of it there is.
    pub(crate) fn names(&self) -> [&'static str; 2] {
        match self {
            Self::File { .. } => ["flows", "flows"],
            Self::Poisson { .. } => ["workload", "duration"],
            Self::Pattern { .. } => ["pattern", "size"],
        }
    }

    pub(crate) fn workload(&self, setup: &Setup, assumptions: &mut Vec<String>) -> Result<Workload, Error> {
        let (Setup { topology, seed, .. }, [name, amount]) = (setup, self.names());
        let refuse = |error| Error::setting(name, error);
        match self {
            Self::File { path, start_unit } => {
                let loaded = read_flows(path, topology, start_unit.map(Into::into)).map_err(refuse)?;
                assumptions.extend(loaded.assumptions);
                Ok(loaded.value)
            }
            Self::Poisson { workload, size_unit, load, duration } => {
                let sizes = Distribution::open(workload, size_unit.map(Into::into)).map_err(refuse)?;
                assumptions.extend(sizes.assumptions);
                let name = if *load > 0.0 && *load <= 1.0 { amount } else { "load" };
                poisson(topology, &sizes.value, *load, *duration, *seed)
                    .map_err(|error| Error::setting(name, error))
            }
            Self::Pattern { pattern, size } => {
                let pattern: Pattern = pattern.parse().map_err(refuse)?;
                let name = if (1..=Workload::MAX_SIZE).contains(size) { name } else { amount };
                pattern.workload(topology, *size, *seed).map_err(|error| Error::setting(name, error))
            }
        }
    }
}

impl Default for Traffic {
    fn default() -> Self {
        Self::Pattern { pattern: Self::PATTERN.to_owned(), size: Self::SIZE }
    }
}

impl From<StartUnit> for plait_workloads::StartUnit {
    fn from(unit: StartUnit) -> Self {
        match unit {
            StartUnit::Microseconds => Self::Microseconds,
            StartUnit::Picoseconds => Self::Picoseconds,
        }
    }
}

impl From<SizeUnit> for plait_workloads::SizeUnit {
    fn from(unit: SizeUnit) -> Self {
        match unit {
            SizeUnit::Bytes => Self::Bytes,
            SizeUnit::Packets => Self::Packets,
        }
    }
}
