//! Workloads made from a seed.

mod jobs;
mod pattern;
mod poisson;

use plait_fabric::sim::Workload;
use plait_fabric::{Rate, Topology};
use rand_pcg::Pcg64;

pub use self::pattern::Pattern;
pub use self::poisson::{aim_at_next_group, poisson};
use crate::Error;

/// A host with at least one link.
#[derive(Clone, Copy)]
struct Host {
    node: u32,
    /// The other end of its first link.
    leaf: usize,
    /// Of all its links together.
    rate: Rate,
}

/// The hosts that can send, in the order of their ids. There are at least two.
fn hosts(topology: &Topology) -> Result<Vec<Host>, Error> {
    let mut hosts = vec![None; topology.nodes()];
    for &([a, b], link) in topology.links() {
        for (node, leaf) in [(a, b), (b, a)].into_iter().filter(|&(node, _)| topology.is_host(node)) {
            hosts[node].get_or_insert(Host { node: node as u32, leaf, rate: Rate(0) }).rate.0 += link.rate.0;
        }
    }
    match Vec::from_iter(hosts.into_iter().flatten()) {
        hosts if hosts.len() < 2 => Err(Error::Request("the topology needs two hosts with links".to_owned())),
        hosts => Ok(hosts),
    }
}

/// Another algorithm than the simulator's, so that one seed does not give both the same numbers.
fn generator(seed: u64) -> Pcg64 {
    rand::SeedableRng::seed_from_u64(seed)
}

fn check_count(flows: f64) -> Result<(), Error> {
    if flows > Workload::MAX_FLOWS as f64 {
        let limit = Workload::MAX_FLOWS;
        return Err(Error::Request(format!("that makes {flows:.0} flows, over the limit of {limit}")));
    }
    Ok(())
}
