//! Datacentre experiments, described as data.
//!
//! An [`Experiment`] names a topology, traffic, a transport and a routing. Preparing it gives a [`Trial`],
//! which can be watched as it runs, and ends with a [`Summary`].
//!
//! ```
//! use plait_lab::{Experiment, Preset, Transport};
//!
//! let experiment = Experiment {
//!     topology: Some("leaf-spine:4x4x4".to_owned()),
//!     preset: Some(Preset::Htsim),
//!     transport: Transport::Irn,
//!     ..Experiment::default()
//! };
//! let summary = experiment.run()?;
//! assert_eq!(summary.finished, 16);
//! # Ok::<(), plait_lab::Error>(())
//! ```

pub mod ranks;
pub mod study;

mod choices;
mod experiment;
mod infiniband;
mod limits;
mod network;
mod quantities;
mod rtl;
mod schemes;
mod spread;
mod stalls;
mod summary;
mod traffic;
mod trial;

pub use choices::{
    Bitmap, Choice, Destinations, Headers, PathChoice, Preset, Routing, SizeUnit, StartUnit, Transport,
    mechanisms,
};
pub use experiment::{Experiment, LinkFailure, SlowSpines};
pub use infiniband::Infiniband;
pub use spread::Spread;
pub use stalls::{Stalls, TierStalls};
pub use summary::{State, Summary, Unfinished};
pub use traffic::Traffic;
pub use trial::Trial;

/// Why an experiment cannot be run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{name}: {reason}")]
pub struct Error {
    /// The setting at fault, spelt as its flag is: `degrade-spines`.
    pub name: &'static str,
    /// What is wrong with it. For a file, this has the path and the line.
    pub reason: String,
}

impl Error {
    fn setting(name: &'static str, reason: impl ToString) -> Self {
        Self { name, reason: reason.to_string() }
    }
}
