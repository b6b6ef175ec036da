//! Hosts, switches and the links between them.

use crate::{Error, Queues, Rate, Time};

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

    /// Refuses a link that is outside the simulator's limits.
    pub fn check(&self) -> Result<(), Error> {
        if !(Rate(1_000_000)..=Rate::from_gbps(10_000)).contains(&self.rate) {
            Err(Error::Link("its rate must be from 1 Mb/s to 10 Tb/s"))
        } else if self.delay.max(self.faults.jitter) > Time::from_us(100_000) {
            Err(Error::Link("its delay must be at most 100 ms"))
        } else if !(0.0..=1.0).contains(&self.faults.loss) {
            Err(Error::Link("its loss must be from 0 to 1"))
        } else {
            Ok(())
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

/// A network's shape. Each node is a host or a switch, and a host has one NIC for each of its links.
#[derive(Clone, Debug)]
pub struct Topology {
    is_switch: Vec<bool>,
    links: Vec<([usize; 2], Link)>,
    /// By node, in a Dragonfly.
    pub(crate) groups: Vec<u32>,
    /// The switches' queues.
    pub queues: Queues,
}

impl Topology {
    /// The most nodes.
    pub const MAX_NODES: usize = 100_000;
    /// The most links.
    pub const MAX_LINKS: usize = 500_000;

    /// Nodes with no links yet. Those that are not `switches` are hosts.
    pub fn new(nodes: usize, switches: impl IntoIterator<Item = usize>) -> Result<Self, Error> {
        if nodes > Self::MAX_NODES {
            return Err(Error::TooMany { what: "nodes", limit: Self::MAX_NODES as u64 });
        }
        let mut is_switch = vec![false; nodes];
        for node in switches {
            *is_switch.get_mut(node).ok_or(Error::NoSuchNode { node, nodes })? = true;
        }
        Ok(Self { is_switch, links: Vec::new(), groups: Vec::new(), queues: Queues::default() })
    }

    /// Adds a link. Two nodes may be joined more than once.
    pub fn join(&mut self, a: usize, b: usize, link: Link) -> Result<(), Error> {
        if a.max(b) >= self.nodes() {
            return Err(Error::NoSuchNode { node: a.max(b), nodes: self.nodes() });
        } else if a == b {
            return Err(Error::Loop(a));
        } else if self.links.len() == Self::MAX_LINKS {
            return Err(Error::TooMany { what: "links", limit: Self::MAX_LINKS as u64 });
        }
        link.check()?;
        self.links.push(([a, b], link));
        Ok(())
    }

    /// Hosts 0 and 1, each on its own switch, with the switches joined by `paths`.
    pub fn parallel_paths(paths: &[Link]) -> Self {
        Self::mesh(2, paths)
    }

    /// The same for any number of hosts: every two of their switches are joined by `paths`.
    pub fn mesh(hosts: usize, paths: &[Link]) -> Self {
        let mut topology = Self::with_edges(hosts, 1, 0);
        for ends in (hosts..2 * hosts).flat_map(|far| (hosts..far).map(move |near| [near, far])) {
            topology.links.extend(paths.iter().map(|&path| (ends, path)));
        }
        topology
    }

    /// Leaves of `hosts_per_leaf` hosts. Every leaf is joined to spine `s` by a link like `spines[s]`.
    /// The hosts are numbered first, then the leaves, then the spines.
    pub fn leaf_spine(leaves: usize, hosts_per_leaf: usize, spines: &[Link]) -> Self {
        let mut topology = Self::with_edges(leaves, hosts_per_leaf, spines.len());
        let (first_leaf, first_spine) = (leaves * hosts_per_leaf, leaves * hosts_per_leaf + leaves);
        for leaf in first_leaf..first_spine {
            topology.links.extend((first_spine..).zip(spines).map(|(spine, &link)| ([leaf, spine], link)));
        }
        topology
    }

    /// How many hosts and switches it has.
    pub fn nodes(&self) -> usize {
        self.is_switch.len()
    }

    /// How many hosts it has.
    pub fn hosts(&self) -> usize {
        self.host_nodes().count()
    }

    /// The nodes that are hosts, in order.
    pub fn host_nodes(&self) -> impl Iterator<Item = usize> {
        (0..self.nodes()).filter(|&node| self.is_host(node))
    }

    /// Whether this node exists and is a host.
    pub fn is_host(&self, node: usize) -> bool {
        self.is_switch.get(node) == Some(&false)
    }

    /// Each link with the nodes that it joins, in the order they were joined.
    pub fn links(&self) -> &[([usize; 2], Link)] {
        &self.links
    }

    /// The same, to change.
    pub fn links_mut(&mut self) -> impl Iterator<Item = ([usize; 2], &mut Link)> {
        self.links.iter_mut().map(|(ends, link)| (*ends, link))
    }

    /// The rate of the fastest link that a host has.
    pub fn host_rate(&self) -> Rate {
        self.hops().filter(|hop| self.is_host(hop.from)).map(|hop| hop.link.rate).max().unwrap_or(Rate::LINE)
    }

    /// What all hosts together can send.
    pub fn capacity_gbps(&self) -> f64 {
        self.hops().filter(|hop| self.is_host(hop.from)).map(|hop| hop.link.rate.as_gbps()).sum()
    }

    /// Runs every link of the first `count` spines at `rate`.
    pub fn degrade_spines(&mut self, count: usize, rate: Rate) -> Result<(), Error> {
        let spines = self.spines();
        let refusal = || Error::Setting(format!("the topology has {} spines, not {count}", spines.len()));
        let slow = spines.get(..count).ok_or_else(refusal)?;
        Link { rate, ..Link::EDGE }.check()?;
        let links =
            self.links_mut().filter(|(ends, _)| ends.iter().any(|end| slow.binary_search(end).is_ok()));
        links.for_each(|(_, link)| link.rate = rate);
        Ok(())
    }

    /// The top tier: the switches that are farthest from any host. None, if every switch has a host.
    pub fn spines(&self) -> Vec<usize> {
        let tiers = self.tiers();
        let top = tiers.iter().flatten().max().filter(|&&top| top > 1);
        (0..self.nodes()).filter(|&node| top.is_some_and(|&top| tiers[node] == Some(top))).collect()
    }

    /// How many links each node is from the nearest host; `None` if it is joined to none.
    pub fn tiers(&self) -> Vec<Option<u32>> {
        let mut tiers = Vec::from_iter(self.is_switch.iter().map(|is_switch| (!is_switch).then_some(0)));
        for tier in 1.. {
            let rising = self.hops().filter(|hop| tiers[hop.from].is_some() && tiers[hop.to].is_none());
            match Vec::from_iter(rising.map(|hop| hop.to)) {
                nodes if nodes.is_empty() => break,
                nodes => nodes.into_iter().for_each(|node| tiers[node] = Some(tier)),
            }
        }
        tiers
    }

    /// The least time for a frame of `out` byte times to go from one host to another over an idle
    /// network, and one of `back` to return. `None` if they are not connected.
    pub fn round_trip(&self, from: usize, to: usize, out: usize, back: usize) -> Option<Time> {
        let cost = |link: Link| link.delay * 2 + link.rate.time_for(out) + link.rate.time_for(back);
        let mut best = vec![None; self.nodes()];
        best[from] = Some(Time::ZERO);
        let mut improved = true;
        while std::mem::take(&mut improved) {
            for hop in self.hops() {
                let Some(time) = best[hop.from].map(|time| time + cost(hop.link)) else { continue };
                if best[hop.to].is_none_or(|known| time < known) {
                    best[hop.to] = Some(time);
                    improved = true;
                }
            }
        }
        best[to]
    }

    /// Link `n` is hops `2n` and `2n + 1`. The network calls them ports.
    pub(crate) fn hops(&self) -> impl Iterator<Item = Hop> {
        let both = |&([a, b], link): &([usize; 2], Link)| {
            [Hop { from: a, to: b, link }, Hop { from: b, to: a, link }]
        };
        self.links.iter().flat_map(both)
    }

    fn with_edges(leaves: usize, hosts_per_leaf: usize, spines: usize) -> Self {
        let hosts = leaves * hosts_per_leaf;
        Self {
            is_switch: (0..hosts + leaves + spines).map(|node| node >= hosts).collect(),
            links: (0..hosts).map(|host| ([host, hosts + host / hosts_per_leaf], Link::EDGE)).collect(),
            groups: Vec::new(),
            queues: Queues::default(),
        }
    }
}
