//! From a frame to its writes and its feedback.

mod acknowledger;
mod parser;
mod placer;
mod responder;

pub(crate) use acknowledger::Acknowledger;
pub(crate) use parser::Parser;
pub(crate) use placer::Placer;
pub(crate) use responder::Responder;
