//! Two simulated plait NICs with their hosts and the network between them, and the checks on them.
//!
//! It has three layers, each built on the one before:
//!
//! - A [`Rig`] is the hardware: two engines, their memories, DMA, MACs and the network. Its [`Host`]s
//!   are what a driver runs on. It checks the rules of every port.
//! - A [`System`] adds both drivers and an oracle, which checks every byte and every completion.
//! - A [`Scenario`] is a workload for a system, as plain data, and gives an [`Outcome`]. Its messages
//!   are multipath WRITEs, unless a [`Trial`] gives them another operation or mode. A trial also
//!   chooses the engine's [`BuiltSize`] and the [`HostLink`].
//!
//! An [`Episode`] is a longer story, for soak tests, in which things are also torn down and attacked.
//! A [`Datacentre`] puts any number of such NICs in a network of packet-level hosts.
//! A [`Lan`] has NICs that come and go, for software that brings its own bytes.
//! A [`Port`] plugs one into a QEMU guest or a TAP device.
//!
//! Each engine is the cycle model, the RTL, or both in lock step: see [`Engine`].

mod census;
mod datacentre;
mod device;
mod failure;
mod host;
mod lan;
mod mac;
mod monitor;
mod nic;
mod options;
mod oracle;
mod port;
mod record;
mod rig;
mod scenario;
mod setup;
mod size;
mod soak;
mod stall;
mod system;
mod trace;
mod wire;

pub use datacentre::Datacentre;
pub use failure::{Failure, Fault};
pub use host::{Foreign, HostLink, Transfer};
pub use lan::{Lan, LanHost, LanSetup};
pub use options::QpOptions;
pub use oracle::{End, Message, Op};
pub use plait_driver::Mode;
pub use port::{Cable, Port, PortStats};
pub use record::{Captured, Description, Dma, Recorder};
pub use rig::{Host, Rig};
pub use scenario::{Evidence, Outcome, Progress, Scenario, Traffic, Trial};
pub use setup::{Engine, Recording, Setup};
pub use size::BuiltSize;
pub use soak::{Episode, Tally, Theme};
pub use system::System;
pub use trace::Trace;
pub use wire::WireStats;
