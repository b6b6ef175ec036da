//! From a frame to its writes and its feedback.

mod acknowledger;
mod atomic_gate;
mod atomics;
mod holes;
mod parser;
mod placer;
mod responder;

pub(crate) use acknowledger::{Acknowledger, Outlets};
pub(crate) use parser::Parser;
pub(crate) use placer::Placer;
pub(crate) use responder::Responder;

/// Packets that wait for the receiver.
pub(crate) const ARRIVALS: usize = 128;
