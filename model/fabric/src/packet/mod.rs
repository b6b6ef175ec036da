//! The packet engine: hosts that call the plait transport once per packet, with no clock cycles and no bytes.
//!
//! A host schedules its QPs and paces its link as the RTL does, and adds the RTL's latencies, so the
//! two reach nearly the same goodput.

mod messages;
mod plait;
mod simulation;

pub use self::plait::{Options, Plait};
pub use self::simulation::{Flow, FlowReport, Report, Simulation};
pub use crate::sim::Latencies;
