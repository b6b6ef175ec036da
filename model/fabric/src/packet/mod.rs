//! The packet engine: hosts that call the transport once per packet, with no clock cycles and no bytes.
//!
//! A host schedules its QPs and paces its link as the RTL does, and adds the RTL's latencies, so the
//! two reach nearly the same goodput.

mod connection;
mod simulation;

pub use connection::{Flow, FlowReport};
pub use simulation::{Latencies, Report, Simulation};
