//! Published transports and load balancers, to compare plait with.
//!
//! Each is written against the public traits of `plait_fabric` alone. `docs/baselines.md` gives their
//! sources and settings.

pub mod dcqcn;
pub mod irn;
pub mod mprdma;
pub mod routing;

mod arrivals;
mod stretch;
