//! ConWeave's timers: its authors' values, fitted to the network.

use std::collections::BTreeMap;

use plait_fabric::sim::Setup;
use plait_fabric::{Packet, Switch, Time, Topology};

use super::CONTROL_SIZE;
use crate::stretch::Stretch;

/// A reply may be late by the time of this many bytes, and a path is avoided for four times that.
const TOLERATED_QUEUE: usize = 50_000;
/// That time at 100 Gb/s. Faster links do not shorten it.
const TOLERATED_DELAY: Time = Time::from_us(4);

#[derive(Clone, Copy, Debug)]
pub(super) struct Timers {
    /// How long a path is avoided after an ECN mark.
    pub busy: Time,
    /// How long a tail may be overdue, and when it is due if nothing is known of its path.
    pub grace: Time,
    pub blind_wait: Time,
    /// The silence after which a flow is taken for new.
    pub inactive: Time,
    slack: Time,
    frame: u32,
}

impl Timers {
    pub fn new(setup: &Setup) -> Self {
        let published = match (has_third_tier(&setup.topology), setup.switches.pfc) {
            (false, _) => [16, 200, 300],
            (true, false) => [16, 300, 1000],
            (true, true) => [64, 600, 1000],
        };
        let stretch = Stretch::for_network(setup);
        let [grace, blind_wait, inactive] = published.map(|us| stretch.of(Time::from_us(us)));
        let slack = setup.topology.host_rate().time_for(TOLERATED_QUEUE).max(TOLERATED_DELAY);
        Self { busy: slack * 4, grace, blind_wait, inactive, slack, frame: setup.framing.full() }
    }

    /// How long this leaf waits for a reply from the packet's last leaf: the delay of the fastest route both
    /// ways, and some slack, which is never so little that an idle route is late.
    pub fn reply(&self, switch: &Switch<'_>, packet: &Packet) -> Time {
        // The switches so many links away, each with its least round trip and the part of that spent sending.
        let mut reached = BTreeMap::from([(switch.id(), (Time::ZERO, Time::ZERO))]);
        loop {
            for (from, (round_trip, sending)) in std::mem::take(&mut reached) {
                for &port in switch.choices_at(from, packet.flow().destination) {
                    let Some(next) = switch.next_switch(port) else {
                        return round_trip - sending + self.slack.max(sending * 2);
                    };
                    let link = switch.link(port);
                    let frames = link.rate.time_for((self.frame + CONTROL_SIZE) as usize);
                    let cost = (round_trip + link.delay * 2 + frames, sending + frames);
                    reached.entry(next).and_modify(|least| *least = cost.min(*least)).or_insert(cost);
                }
            }
        }
    }
}

/// Whether some switch is more than two links from every host.
fn has_third_tier(topology: &Topology) -> bool {
    let mut is_near = Vec::from_iter((0..topology.nodes()).map(|node| topology.is_host(node)));
    for _ in 0..2 {
        let was_near = is_near.clone();
        for &([a, b], _) in topology.links() {
            is_near[a] |= was_near[b];
            is_near[b] |= was_near[a];
        }
    }
    topology.links().iter().flat_map(|(ends, _)| ends).any(|&node| !is_near[node])
}
