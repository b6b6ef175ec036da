//! The regular traffic of benchmarks and collective operations.

use std::collections::HashMap;
use std::fmt;
use std::str::FromStr;

use plait_fabric::sim::{Flow, Start, Trigger, Workload};
use plait_fabric::{Time, Topology};
use rand::Rng;
use rand::seq::SliceRandom;

use super::jobs::jobs;
use super::{Host, check_count, generator, hosts};
use crate::Error;
use crate::fields::expected;

/// Who sends to whom, from time zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pattern {
    /// `permutation`: each host sends one flow and receives one, never its own.
    Permutation,
    /// `incast:N`: this many hosts, spread evenly over the other leaves, send to the first host.
    Incast(u32),
    /// `all-to-all`: each host sends a flow to every other, all at once.
    AllToAll,
    /// `ring-allreduce`: the `n` hosts, in the order of their ids, take `2(n - 1)` steps of `size / n`.
    RingAllreduce,
    /// `jobs:RANKSxROUNDS` or `jobs:RANKSxROUNDSxGATHERING`: the hosts are dealt at random into jobs. In a round
    /// each rank sends to another, and the next starts when all of the job's flows have ended.
    Jobs {
        /// Hosts in a job.
        ranks: u32,
        /// Rounds of each.
        rounds: u32,
        /// In the first this many jobs, all ranks send to the first.
        gathering: u32,
    },
}

impl Pattern {
    /// The flows, each of `size` bytes. For an all-reduce, `size` is that of the whole vector.
    pub fn workload(self, topology: &Topology, size: u64, seed: u64) -> Result<Workload, Error> {
        if !(1..=Workload::MAX_SIZE).contains(&size) {
            return Err(Error::Request(format!("the size must be from 1 to {} bytes", Workload::MAX_SIZE)));
        }
        let (hosts, mut rng) = (hosts(topology)?, generator(seed));
        let n = hosts.len();
        let flow = |(from, to): (usize, usize)| Flow::new(hosts[from].node, hosts[to].node, size, Time::ZERO);
        let flows = match self {
            Self::Permutation => derangement(n, &mut rng).into_iter().enumerate().map(flow).collect(),
            Self::Incast(senders) if !(1..n).contains(&(senders as usize)) => {
                let reason =
                    format!("an incast among {n} hosts has from 1 to {} senders, not {senders}", n - 1);
                return Err(Error::Request(reason));
            }
            Self::Incast(senders) => {
                spread(&hosts, &mut rng)[..senders as usize].iter().map(|&from| flow((from, 0))).collect()
            }
            Self::AllToAll => {
                check_count((n * (n - 1)) as f64)?;
                (1..n)
                    .flat_map(|shift| (0..n).map(move |from| (from, (from + shift) % n)))
                    .map(flow)
                    .collect()
            }
            Self::RingAllreduce => return ring(&hosts, size),
            Self::Jobs { ranks, rounds, gathering } => {
                return jobs(hosts, [ranks, rounds, gathering], size, &mut rng);
            }
        };
        Ok(Workload { flows, triggers: Vec::new() })
    }
}

/// Any permutation without a fixed point, with equal chance. About one shuffle in three is one.
fn derangement(n: usize, rng: &mut impl Rng) -> Vec<usize> {
    let mut order = Vec::from_iter(0..n);
    while order.iter().enumerate().any(|(from, &to)| from == to) {
        order.shuffle(rng);
    }
    order
}

/// Every host but the first: one from each other leaf in turn, and last those of its own leaf.
fn spread(hosts: &[Host], rng: &mut impl Rng) -> Vec<usize> {
    let mut order = Vec::from_iter(1..hosts.len());
    order.shuffle(rng);
    let mut taken = HashMap::new();
    let mut ranked = Vec::from_iter(order.into_iter().map(|index| {
        let leaf = hosts[index].leaf;
        let turn = *taken.entry(leaf).and_modify(|turn| *turn += 1).or_insert(0);
        (leaf == hosts[0].leaf, turn, leaf, index)
    }));
    ranked.sort_unstable();
    ranked.into_iter().map(|(.., index)| index).collect()
}

/// A host passes each part on when it has received it. Trigger `t` releases flow `n + t`.
fn ring(hosts: &[Host], size: u64) -> Result<Workload, Error> {
    let (n, steps) = (hosts.len(), 2 * (hosts.len() - 1));
    check_count((n * steps) as f64)?;
    if size < n as u64 {
        return Err(Error::Request(format!("an all-reduce among {n} hosts needs at least {n} bytes")));
    }
    let flow = |index: usize| {
        let (step, from) = (index / n, index % n);
        let (to, part) = ((from + 1) % n, (from + 2 * n - step) % n);
        let bytes = size / n as u64 + u64::from((part as u64) < size % n as u64);
        Flow {
            start: index
                .checked_sub(n)
                .map_or(Start::At(Time::ZERO), |trigger| Start::Trigger(trigger as u32)),
            on_received: (step + 1 < steps).then_some((step * n + to) as u32),
            ..Flow::new(hosts[from].node, hosts[to].node, bytes, Time::ZERO)
        }
    };
    Ok(Workload {
        flows: (0..n * steps).map(flow).collect(),
        triggers: vec![Trigger::Barrier(1); n * (steps - 1)],
    })
}

impl FromStr for Pattern {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let shape = name.strip_prefix("jobs:").map(|shape| shape.split('x').map(str::parse).collect());
        match shape.and_then(Result::<Vec<u32>, _>::ok).as_deref() {
            Some(&[ranks, rounds]) => return Ok(Self::Jobs { ranks, rounds, gathering: 0 }),
            Some(&[ranks, rounds, gathering]) => return Ok(Self::Jobs { ranks, rounds, gathering }),
            _ => {}
        }
        match (name, name.strip_prefix("incast:").map(str::parse)) {
            (_, Some(Ok(senders))) => Ok(Self::Incast(senders)),
            ("permutation", _) => Ok(Self::Permutation),
            ("all-to-all", _) => Ok(Self::AllToAll),
            ("ring-allreduce", _) => Ok(Self::RingAllreduce),
            _ => Err(Error::Request(expected(
                "permutation, incast:N, all-to-all, ring-allreduce or jobs:RANKSxROUNDS",
                name,
            ))),
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Permutation => f.write_str("permutation"),
            Self::Incast(senders) => write!(f, "incast:{senders}"),
            Self::AllToAll => f.write_str("all-to-all"),
            Self::RingAllreduce => f.write_str("ring-allreduce"),
            Self::Jobs { ranks, rounds, gathering } => write!(f, "jobs:{ranks}x{rounds}x{gathering}"),
        }
    }
}
