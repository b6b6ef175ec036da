//! Routings for a Dragonfly. Each keeps a flow on one route at a time, which is the minimal one or goes through a
//! third group. Feedback takes the minimal route.

mod map;
mod reroute;

use plait_fabric::sim::Setup;
use plait_fabric::{FlowKey, Packet, Routing, Switch, Time};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use self::map::{Map, Stage};
pub use self::reroute::Reroute;
use super::table::Table;

/// A flow that is silent for this long has nothing in a network that still works, and may be routed afresh.
const MEMORY: Time = Time::from_us(100_000);

/// The hash of a flow decides its route.
#[derive(Debug)]
pub struct Oblivious {
    map: Map,
    minimal_share: f64,
    seed: u64,
}

impl Oblivious {
    /// This share of the flows goes minimal: 1 for minimal routing, and 0 for Valiant's. The others go through
    /// any third group. `None` if the topology is no Dragonfly.
    pub fn new(setup: &Setup, minimal_share: f64) -> Option<Self> {
        Some(Self { map: Map::new(&setup.topology)?, minimal_share, seed: setup.seed })
    }
}

impl Routing for Oblivious {
    fn route(&mut self, switch: &mut Switch<'_>, packet: Packet) {
        if let Stage::Entering(trip) = self.map.stage(switch, &packet) {
            let FlowKey { source, destination, port } = packet.flow();
            let key = u64::from(source) << 40 ^ u64::from(destination) << 16 ^ u64::from(port);
            let mut hash = Pcg64Mcg::seed_from_u64(key ^ self.seed.rotate_right(7));
            let is_minimal = hash.random::<f64>() < self.minimal_share;
            self.map
                .send_through(&packet, if is_minimal { trip.to } else { self.map.detour(trip, &mut hash) });
        }
        self.map.forward(switch, packet);
    }
}

/// Flow-level UGAL with local knowledge. At a flow's first packet, its router compares the minimal route with
/// one through a random group. It goes minimal unless that has the larger product of its own queue and hops.
#[derive(Debug)]
pub struct Ugal {
    map: Map,
    /// The group that each flow goes to first.
    flows: Table<FlowKey, u32>,
}

impl Ugal {
    /// `None` if the topology is no Dragonfly.
    pub fn new(setup: &Setup) -> Option<Self> {
        Some(Self { map: Map::new(&setup.topology)?, flows: Table::new(MEMORY) })
    }
}

impl Routing for Ugal {
    fn route(&mut self, switch: &mut Switch<'_>, packet: Packet) {
        if let Stage::Entering(trip) = self.map.stage(switch, &packet) {
            let through = *self.flows.touch(switch.now(), packet.flow(), || {
                let detour = self.map.detour(trip, switch.rng());
                let cost = |through| {
                    let first = self.map.links(trip, through).next().map_or(0, |port| switch.queued(port));
                    first as usize * self.map.links(trip, through).count()
                };
                if cost(trip.to) <= cost(detour) { trip.to } else { detour }
            });
            self.map.send_through(&packet, through);
        }
        self.map.forward(switch, packet);
    }
}
