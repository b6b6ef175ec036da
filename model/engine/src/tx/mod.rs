//! From a QP's turn to its frame.

mod alarms;
mod framer;
mod requester;
mod resolver;
mod scheduler;
mod turns;

pub(crate) use framer::Framer;
pub(crate) use requester::Requester;
pub(crate) use resolver::Resolver;
