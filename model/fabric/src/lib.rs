//! A deterministic network simulator: links with faults, switches with ECMP and ECN, and hosts that
//! run the plait transport packet by packet.

pub mod packet;

mod agenda;
mod network;
mod topology;
mod units;

pub use network::{Delivery, Frame, Kind, LinkStats, Network};
pub use topology::{Faults, Link, Queues, Topology};
pub use units::{Rate, Time};
