//! Hosts, switches and the links between them.

use std::collections::VecDeque;

use crate::{Rate, Time};

/// What goes wrong on a link, in each direction. Probabilities are per frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Faults {
    /// The frame is lost.
    pub loss: f64,
    /// One bit of the frame flips, and the FCS does not notice.
    pub corrupt: f64,
    /// The frame reaches its host twice.
    pub duplicate: f64,
    /// Each frame takes from zero to this much longer, so frames on the link overtake each other.
    pub jitter: Time,
    /// From this instant the link carries nothing.
    pub fails_at: Option<Time>,
}

/// A full-duplex link.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    /// Its rate.
    pub rate: Rate,
    /// Its delay, one way.
    pub delay: Time,
    /// Its faults.
    pub faults: Faults,
}

impl Link {
    /// The link between a host and its switch.
    pub const EDGE: Self = Self::new(Rate::LINE, Time::from_us(1));

    /// A link without faults.
    pub const fn new(rate: Rate, delay: Time) -> Self {
        let faults = Faults { loss: 0.0, corrupt: 0.0, duplicate: 0.0, jitter: Time::ZERO, fails_at: None };
        Self { rate, delay, faults }
    }
}

/// The output queues of the switches, in bytes, for a 100 Gb/s port. A slower port has them scaled down
/// with its rate, to a quarter at least.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Queues {
    /// A frame that does not fit in this is dropped.
    pub capacity: usize,
    /// Frames that meet this much are marked with probability zero,
    pub mark_from: usize,
    /// rising to one for this much.
    pub mark_all: usize,
}

impl Default for Queues {
    fn default() -> Self {
        Self { capacity: 500_000, mark_from: 25_000, mark_all: 100_000 }
    }
}

impl Queues {
    pub(crate) fn scaled_to(self, rate: Rate) -> Self {
        let scale = (rate.as_gbps() / Rate::LINE.as_gbps()).clamp(0.25, 1.0);
        let scaled = |bytes: usize| (bytes as f64 * scale) as usize;
        Self {
            capacity: scaled(self.capacity),
            mark_from: scaled(self.mark_from),
            mark_all: scaled(self.mark_all),
        }
    }
}

/// One direction of a link.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hop {
    pub from: usize,
    pub to: usize,
    pub link: Link,
}

/// A network's shape. Nodes are numbered with the hosts first, and each host has one link.
#[derive(Clone, Debug)]
pub struct Topology {
    pub(crate) hosts: usize,
    pub(crate) nodes: usize,
    /// Link `n` is hops `2n` and `2n + 1`. Link `h` belongs to host `h`, and leads from it first.
    pub(crate) hops: Vec<Hop>,
    /// The switches' queues.
    pub queues: Queues,
}

impl Topology {
    /// Hosts 0 and 1, each on its own switch, with the switches joined by `paths`.
    pub fn parallel_paths(paths: &[Link]) -> Self {
        let mut topology = Self::with_edges(2, 1, 0);
        for &path in paths {
            topology.join(2, 3, path);
        }
        topology
    }

    /// Leaves of `hosts_per_leaf` hosts. Every leaf is joined to spine `s` by a link like `spines[s]`.
    pub fn leaf_spine(leaves: usize, hosts_per_leaf: usize, spines: &[Link]) -> Self {
        let mut topology = Self::with_edges(leaves, hosts_per_leaf, spines.len());
        let (first_leaf, first_spine) = (topology.hosts, topology.hosts + leaves);
        for leaf in first_leaf..first_spine {
            for (spine, &link) in (first_spine..).zip(spines) {
                topology.join(leaf, spine, link);
            }
        }
        topology
    }

    /// How many hosts it has.
    pub fn hosts(&self) -> usize {
        self.hosts
    }

    /// The least time for a frame of `out` byte times to go from one host to another over an idle
    /// network, and one of `back` to return. `None` if they are not connected.
    pub fn round_trip(&self, from: usize, to: usize, out: usize, back: usize) -> Option<Time> {
        let cost = |link: Link| link.delay * 2 + link.rate.time_for(out) + link.rate.time_for(back);
        let mut best = vec![None; self.nodes];
        best[from] = Some(Time::ZERO);
        let mut improved = true;
        while std::mem::take(&mut improved) {
            for hop in &self.hops {
                let Some(time) = best[hop.from].map(|time| time + cost(hop.link)) else { continue };
                if best[hop.to].is_none_or(|known| time < known) {
                    best[hop.to] = Some(time);
                    improved = true;
                }
            }
        }
        best[to]
    }

    fn with_edges(leaves: usize, hosts_per_leaf: usize, spines: usize) -> Self {
        let hosts = leaves * hosts_per_leaf;
        let mut topology =
            Self { hosts, nodes: hosts + leaves + spines, hops: Vec::new(), queues: Queues::default() };
        for host in 0..hosts {
            topology.join(host, hosts + host / hosts_per_leaf, Link::EDGE);
        }
        topology
    }

    fn join(&mut self, a: usize, b: usize, link: Link) {
        self.hops.extend([Hop { from: a, to: b, link }, Hop { from: b, to: a, link }]);
    }

    /// For each node, the hops that lead from it to `host` on a shortest route.
    pub(crate) fn routes_to(&self, host: usize) -> Vec<Vec<usize>> {
        let mut distance = vec![usize::MAX; self.nodes];
        let mut routes = vec![Vec::new(); self.nodes];
        let mut frontier = VecDeque::from([host]);
        distance[host] = 0;
        while let Some(node) = frontier.pop_front() {
            for (index, hop) in self.hops.iter().enumerate().filter(|(_, hop)| hop.to == node) {
                if distance[hop.from] == usize::MAX {
                    distance[hop.from] = distance[node] + 1;
                    frontier.push_back(hop.from);
                }
                if distance[hop.from] == distance[node] + 1 {
                    routes[hop.from].push(index);
                }
            }
        }
        routes
    }
}
