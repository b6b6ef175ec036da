//! A deterministic packet-level network simulator.
//!
//! - A [`Topology`] is hosts, switches and links with their faults; [`Switches`] says how the switches
//!   buffer, mark, pause and trim, and a [`Routing`] how they choose ports.
//! - [`sim`] runs a workload on it, over any [`sim::Transport`].
//! - [`packet`] is the plait transport as one of those.
//! - A [`Network`] carries frames for hosts that are simulated elsewhere.

pub mod packet;
pub mod sim;

mod agenda;
mod dragonfly;
mod error;
mod history;
mod network;
mod routes;
mod switching;
mod topology;
mod units;

pub use error::Error;
pub use history::{History, Sample};
pub use network::{Delivery, Frame, Network};
pub use switching::{
    Fecn, FlowKey, Framing, Kind, LinkStats, Packet, Queues, Routing, Switch, Switches, Tags,
};
pub use topology::{Faults, Link, Topology};
pub use units::{Rate, Time};
