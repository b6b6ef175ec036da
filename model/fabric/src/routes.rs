//! The shortest routes between NICs, as a table from each switch to each switch that has hosts.

use crate::switching::foresight::warm;
use crate::topology::Hop;
use crate::{Error, Time, Topology};

/// The most entries in the table, which is 512 MB of them.
const MAX_ENTRIES: usize = 1 << 26;
/// The frame whose time decides which of several shortest routes is the fastest.
const TYPICAL_FRAME: usize = 1000;
const NONE: u32 = u32::MAX;

/// What is at the end of a port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Peer {
    Switch(u32),
    Nic(u32),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Attachment {
    /// The port that leads from the NIC, and the one that leads to it.
    pub up: u32,
    down: u32,
    /// Its switch and that switch's column in the table; `NONE` if it is linked to another NIC.
    switch: u32,
    column: u32,
}

/// A run of ports in the pool, and which of them starts the fastest route.
#[derive(Clone, Copy, Debug, Default)]
struct Entry {
    start: u32,
    len: u16,
    fastest: u16,
}

/// Switches and NICs are each numbered from 0, in the order of their nodes.
#[derive(Debug)]
pub(crate) struct Routes {
    /// By port: what it leads to.
    pub peers: Vec<Peer>,
    pub nics: Vec<Attachment>,
    /// The node of each NIC, and of each switch.
    pub nic_nodes: Vec<usize>,
    pub switch_nodes: Vec<usize>,
    /// Two NICs that are as far apart as any.
    pub farthest: Option<[u32; 2]>,
    columns: usize,
    table: Vec<Entry>,
    pool: Vec<u32>,
}

impl Routes {
    pub fn new(topology: &Topology) -> Result<Self, Error> {
        let hops = Vec::from_iter(topology.hops());
        let mut routes = Self::number(topology, &hops);
        let switches = routes.switch_nodes.len();
        let mut edges = Vec::new();
        let mut columns = vec![NONE; switches];
        for (nic, attachment) in routes.nics.iter_mut().enumerate() {
            let Peer::Switch(switch) = routes.peers[attachment.up as usize] else { continue };
            if columns[switch as usize] == NONE {
                columns[switch as usize] = edges.len() as u32;
                edges.push((switch as usize, nic as u32));
            }
            (attachment.switch, attachment.column) = (switch, columns[switch as usize]);
        }
        if switches * edges.len() > MAX_ENTRIES {
            let what = "pairs of a switch and a switch with hosts";
            return Err(Error::TooMany { what, limit: MAX_ENTRIES as u64 });
        }
        routes.fill(&hops, &edges)?;
        Ok(routes)
    }

    /// The ports that lead from a switch to a NIC on a shortest route. None, if there is no route.
    #[inline]
    pub fn choices(&self, switch: u32, nic: u32) -> &[u32] {
        self.entry(switch, nic).0
    }

    #[inline]
    pub fn warm(&self, switch: u32, nic: u32) {
        warm(&self.table, (switch * self.columns as u32).wrapping_add(self.nics[nic as usize].column));
    }

    /// The switch that a NIC is linked to.
    pub fn switch_of(&self, nic: u32) -> Option<u32> {
        Some(self.nics[nic as usize].switch).filter(|&switch| switch != NONE)
    }

    /// The ports of the fastest among the shortest routes.
    pub fn fastest(&self, from: u32, to: u32) -> Option<Vec<u32>> {
        let mut ports = vec![self.nics[from as usize].up];
        loop {
            match self.peers[*ports.last()? as usize] {
                Peer::Nic(nic) => return (nic == to).then_some(ports),
                Peer::Switch(switch) => {
                    let (choices, fastest) = self.entry(switch, to);
                    ports.push(*choices.get(fastest)?);
                }
            }
        }
    }

    #[inline]
    fn entry(&self, switch: u32, nic: u32) -> (&[u32], usize) {
        match &self.nics[nic as usize] {
            attachment if attachment.switch == switch => (std::slice::from_ref(&attachment.down), 0),
            Attachment { column: NONE, .. } => (&[], 0),
            Attachment { column, .. } => {
                let entry = self.table[switch as usize * self.columns + *column as usize];
                (self.run(entry), entry.fastest.into())
            }
        }
    }

    #[inline]
    fn run(&self, entry: Entry) -> &[u32] {
        &self.pool[entry.start as usize..][..entry.len.into()]
    }

    fn number(topology: &Topology, hops: &[Hop]) -> Self {
        let switch_nodes = Vec::from_iter((0..topology.nodes()).filter(|&node| !topology.is_host(node)));
        let mut uplinks = Vec::from_iter((0..hops.len()).filter(|&port| topology.is_host(hops[port].from)));
        uplinks.sort_by_key(|&port| hops[port].from);
        let switch = |hop: &Hop| Peer::Switch(switch_nodes.partition_point(|&node| node < hop.to) as u32);
        let mut peers = Vec::from_iter(hops.iter().map(switch));
        for (nic, port) in uplinks.iter().enumerate() {
            peers[port ^ 1] = Peer::Nic(nic as u32);
        }
        let attach =
            |&up: &usize| Attachment { up: up as u32, down: up as u32 ^ 1, switch: NONE, column: NONE };
        Self {
            peers,
            nics: uplinks.iter().map(attach).collect(),
            nic_nodes: uplinks.iter().map(|&port| hops[port].from).collect(),
            switch_nodes,
            farthest: (uplinks.len() > 1).then_some([0, 1]),
            columns: 0,
            table: Vec::new(),
            pool: Vec::new(),
        }
    }

    /// Searches outwards from each of the `edges`, which are the switches with hosts and one NIC of each.
    fn fill(&mut self, hops: &[Hop], edges: &[(usize, u32)]) -> Result<(), Error> {
        let switches = self.switch_nodes.len();
        let mut trunks = vec![Vec::new(); switches];
        for (port, Hop { link, .. }) in hops.iter().enumerate() {
            if let (Peer::Switch(from), Peer::Switch(to)) = (self.peers[port ^ 1], self.peers[port]) {
                let cost = link.delay * 2 + link.rate.time_for(TYPICAL_FRAME);
                trunks[from as usize].push((port as u32, to as usize, cost));
            }
        }
        if trunks.iter().any(|ports| ports.len() > u16::MAX.into()) {
            return Err(Error::TooMany { what: "links on one switch", limit: u16::MAX.into() });
        }
        (self.columns, self.table) = (edges.len(), vec![Entry::default(); switches * edges.len()]);
        let (mut longest, mut choices) = (Time::ZERO, Vec::new());
        let (mut distance, mut cost) = (vec![NONE; switches], vec![Time::ZERO; switches]);
        for (column, &(edge, nic)) in edges.iter().enumerate() {
            distance.fill(NONE);
            (distance[edge], cost[edge]) = (0, Time::ZERO);
            let (mut reached, mut searched) = (vec![edge], 0);
            while let Some(&switch) = reached.get(searched) {
                let mut best = (Time(u64::MAX), 0);
                for &(port, next, time) in &trunks[switch] {
                    if distance[next] == NONE {
                        distance[next] = distance[switch] + 1;
                        reached.push(next);
                    } else if distance[next] < distance[switch] {
                        best = best.min((cost[next] + time, choices.len()));
                        choices.push(port);
                    }
                }
                if switch != edge {
                    cost[switch] = best.0;
                    self.enter(switch, column, &choices, best.1);
                }
                choices.clear();
                searched += 1;
            }
            for &(other, other_nic) in edges.iter().filter(|&&(other, _)| distance[other] != NONE) {
                if cost[other] > longest {
                    (longest, self.farthest) = (cost[other], Some([other_nic, nic]));
                }
            }
        }
        Ok(())
    }

    /// Neighbouring columns mostly have the same choices, and then share them.
    fn enter(&mut self, switch: usize, column: usize, choices: &[u32], fastest: usize) {
        let index = switch * self.columns + column;
        let mut entry = self.table[index - usize::from(column > 0)];
        if self.run(entry) != choices {
            entry = Entry { start: self.pool.len() as u32, len: choices.len() as u16, fastest: 0 };
            self.pool.extend(choices);
        }
        self.table[index] = Entry { fastest: fastest as u16, ..entry };
    }
}
