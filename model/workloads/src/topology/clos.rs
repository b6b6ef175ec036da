//! Folded Clos networks of two or three tiers, wired as htsim wires them.

use plait_fabric::{Error, Link, Topology};

/// Each leaf joins every aggregation switch of its pod. With `A` of those in a pod, the one at position `p`
/// joins cores `p`, `p + A`, `p + 2A` and so on. No count is over a million.
pub(super) struct Clos {
    pub pods: usize,
    /// In each pod.
    pub leaves: usize,
    /// On each leaf.
    pub hosts: usize,
    /// In each pod. With two tiers, they are the spines.
    pub aggregators: usize,
    /// On each aggregation switch; none with two tiers.
    pub cores: usize,
    /// Below the leaves, the aggregation switches and the cores.
    pub links: [Link; 3],
    /// How many links run side by side below the aggregation switches, and below the cores.
    pub bundles: [usize; 2],
}

impl Clos {
    /// Numbers the hosts first, then the leaves, the aggregation switches and the cores.
    pub fn build(&self) -> Result<Topology, Error> {
        let &Self { pods, leaves, hosts, aggregators, cores, links, bundles } = self;
        let first_leaf = pods * leaves * hosts;
        let first_aggregator = first_leaf + pods * leaves;
        let first_core = first_aggregator + pods * aggregators;
        let nodes = first_core + aggregators * cores;
        let mut topology = Topology::new(nodes, first_leaf..nodes)?;
        let uplinks = leaves * bundles[0] + cores * bundles[1];
        if first_leaf + pods * aggregators * uplinks > Topology::MAX_LINKS {
            return Err(Error::TooMany { what: "links", limit: Topology::MAX_LINKS as u64 });
        }

        let mut join = |a, b, link, bundle| (0..bundle).try_for_each(|_| topology.join(a, b, link));
        for host in 0..first_leaf {
            join(host, first_leaf + host / hosts, links[0], 1)?;
        }
        for leaf in 0..pods * leaves {
            let first_of_pod = first_aggregator + leaf / leaves * aggregators;
            for aggregator in first_of_pod..first_of_pod + aggregators {
                join(first_leaf + leaf, aggregator, links[1], bundles[0])?;
            }
        }
        for aggregator in 0..pods * aggregators {
            for core in (first_core + aggregator % aggregators..nodes).step_by(aggregators) {
                join(first_aggregator + aggregator, core, links[2], bundles[1])?;
            }
        }
        Ok(topology)
    }
}
