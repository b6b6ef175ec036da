//! The Dragonfly topology.

use crate::{Error, Link, Topology};

impl Topology {
    /// `routers * globals + 1` groups of `routers`. Each router has this many `hosts`, a link to each other router
    /// of its group, and `globals` links to other groups, so that one link joins every two groups.
    ///
    /// The hosts are numbered first, and then the routers, both group by group. A group's global links lead
    /// to the next group, the one after that and so on, and its routers have them in that order.
    pub fn dragonfly(hosts: usize, routers: usize, globals: usize) -> Result<Self, Error> {
        if hosts.min(routers).min(globals) == 0 {
            return Err(Error::Setting("a Dragonfly needs hosts, routers and global links".to_owned()));
        }
        let groups = routers.saturating_mul(globals).saturating_add(1);
        let switches = groups.saturating_mul(routers);
        let first_router = switches.saturating_mul(hosts);
        let nodes = first_router.saturating_add(switches);
        let mut topology = Self::new(nodes, first_router..nodes)?;
        let router = |group: usize, place: usize| first_router + group * routers + place;
        for host in 0..first_router {
            topology.join(host, first_router + host / hosts, Link::EDGE)?;
        }
        for group in 0..groups {
            for (near, far) in (0..routers).flat_map(|far| (0..far).map(move |near| (near, far))) {
                topology.join(router(group, near), router(group, far), Link::EDGE)?;
            }
            for other in group + 1..groups {
                let (outward, back) = (other - group - 1, groups + group - other - 1);
                topology.join(router(group, outward / globals), router(other, back / globals), Link::EDGE)?;
            }
        }
        let group = |node: usize| node.checked_sub(first_router).unwrap_or(node / hosts) / routers;
        topology.groups = (0..nodes).map(|node| group(node) as u32).collect();
        Ok(topology)
    }

    /// How many groups it has; none unless it is a Dragonfly.
    pub fn groups(&self) -> usize {
        self.groups.last().map_or(0, |&last| last as usize + 1)
    }

    /// The group of a host or a router of a Dragonfly.
    pub fn group_of(&self, node: usize) -> Option<usize> {
        self.groups.get(node).map(|&group| group as usize)
    }
}
