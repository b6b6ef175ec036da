//! Topologies and workloads: generated, or read from other simulators' files.
//!
//! - [`topology()`] builds a specification such as `fat-tree:16`, or reads an HPCC, ConWeave, PowerTCP or
//!   htsim file.
//! - [`read_flows`] reads the flow files of the same simulators.
//! - [`poisson`] draws flows from a [`Distribution`] of sizes, and a [`Pattern`] arranges them.
//! - [`write_fct`] writes each flow's result as ConWeave does.
//!
//! A file's format is told by its content, and any file may be compressed with gzip. `docs/formats.md`
//! describes them all.
//!
//! ```
//! use plait_fabric::Time;
//! use plait_workloads::{Distribution, poisson, topology};
//!
//! let topology = topology("leaf-spine:4x8x2")?.value;
//! let sizes = Distribution::open("websearch", None)?.value;
//! let workload = poisson(&topology, &sizes, 0.3, Time::from_us(5000), 1)?;
//! assert!(workload.flows.iter().all(|flow| flow.size <= 30_000_000));
//! # Ok::<(), plait_workloads::Error>(())
//! ```

mod error;
mod fct;
mod fields;
mod flows;
mod generate;
mod sizes;
mod text;
mod topology;

pub use error::Error;
pub use fct::write_fct;
pub use flows::{StartUnit, read_flows};
pub use generate::{Pattern, aim_at_next_group, poisson};
pub use sizes::{Distribution, SizeUnit};
pub use topology::topology;

/// What a reader made of its input.
#[derive(Clone, Debug, PartialEq)]
pub struct Loaded<T> {
    /// The result.
    pub value: T,
    /// What it had to assume or leave out, as sentences for the user.
    pub assumptions: Vec<String>,
}

impl<T> Loaded<T> {
    fn certain(value: T) -> Self {
        Self { value, assumptions: Vec::new() }
    }
}
