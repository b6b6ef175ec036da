//! Published transports and load balancers, to compare plait with.
//!
//! Each is written against the public traits of `plait_fabric` alone. `docs/baselines.md` gives their
//! sources and settings.

pub mod dcqcn;
pub mod infiniband;
pub mod irn;
pub mod mprdma;
pub mod nscc;
pub mod routing;

mod arrivals;
mod go_back_n;
mod stretch;

use plait_fabric::Faults;
use plait_fabric::sim::Setup;

/// Whether packets can vanish whatever the switches do.
fn has_lossy_link(setup: &Setup) -> bool {
    let loses = |faults: Faults| faults.loss > 0.0 || faults.corrupt > 0.0 || faults.fails_at.is_some();
    setup.topology.links().iter().any(|(_, link)| loses(link.faults))
}
