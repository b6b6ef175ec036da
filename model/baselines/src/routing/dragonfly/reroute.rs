//! Flow-level rerouting from the routers' history. The idea is published; this algorithm is our own.

use plait_fabric::sim::Setup;
use plait_fabric::{FlowKey, Packet, Routing, Switch, Tags, Time};
use rand::Rng;
use rustc_hash::FxHashMap;

use super::MEMORY;
use super::map::{Map, Stage, Trip};
use crate::routing::table::Table;
use crate::stretch::Stretch;

/// Routers count their flows for this long, and the counts then take as long again to reach all routers.
const PERIOD: Time = Time::from_us(5);
/// The weight of the newest count in a link's load.
const GAIN: f32 = 0.5;
/// Periods after which history is as good as forgotten.
const FORGOTTEN: u64 = 16;
/// A queue of this many bytes counts as one flow more. A link that is paused would otherwise look idle.
const QUEUE_OF_A_FLOW: f32 = 32_000.0;
/// What an idle link costs, in flows.
const HOP: f32 = 0.25;
/// Random detours that are compared with the minimal route.
const DETOURS: usize = 4;
/// A flow stays on a route for this many periods, by when the loads include it.
const SETTLING: u64 = 6;
/// After that it looks for a better one in this share of its periods, so that flows do not all move at once.
const RESTLESSNESS: f32 = 0.25;
/// It moves if its route costs this many times the other, and this many flows more.
const MARGIN: (f32, f32) = (1.3, 1.0);
/// Where packets can be lost, the longest wait for the end of an old route.
const PATIENCE: Time = Time::from_us(200);
const ANSWER_BYTES: u32 = 84;

/// How many flows each link has lately carried, with its queue.
#[derive(Debug)]
struct Loads {
    period: u64,
    /// By port: the count so far, the one that is on its way to the routers, and what they know.
    links: Vec<[f32; 3]>,
}

impl Loads {
    fn advance(&mut self, period: u64, network: &Switch<'_>) {
        for _ in 0..(period - self.period).min(FORGOTTEN) {
            for (port, [counting, told, known]) in (0..).zip(&mut self.links) {
                *counting += network.queued(port) as f32 / QUEUE_OF_A_FLOW;
                *known += GAIN * (std::mem::replace(told, std::mem::take(counting)) - *known);
            }
        }
        self.period = period;
    }

    /// To a flow that makes up `own` of each link's load.
    fn cost(&self, ports: impl Iterator<Item = u32>, own: f32) -> f32 {
        ports.map(|port| HOP + (self.links[port as usize][2] - own).max(0.0)).sum()
    }
}

#[derive(Debug)]
struct Flow {
    through: u32,
    /// The periods in which it took that route, and in which it was last counted.
    since: u64,
    counted: Option<u64>,
}

/// Each flow starts on the least loaded of a few routes, and moves when another is clearly better.
///
/// To move, its first router flags a packet as the last on the old route. It holds the later ones, in its
/// ingress buffer, until the last router has answered that one. So none is overtaken, provided that the port
/// to a host has one queue.
#[derive(Debug)]
pub struct Reroute {
    map: Map,
    period: Time,
    patience: Option<Time>,
    loads: Loads,
    flows: Table<FlowKey, Flow>,
    is_last: Tags<bool>,
    /// The flows that are moving, each with the number of its move and the packets that wait.
    moving: FxHashMap<FlowKey, (u64, Vec<Packet>)>,
    moves: u64,
}

impl Reroute {
    /// `None` if the topology is no Dragonfly.
    pub fn new(setup: &Setup) -> Option<Self> {
        let (map, stretch) = (Map::new(&setup.topology)?, Stretch::for_network(setup));
        let can_lose = !setup.switches.pfc || crate::has_lossy_link(setup);
        Some(Self {
            loads: Loads { period: 0, links: vec![[0.0; 3]; map.ports()] },
            map,
            period: stretch.of(PERIOD),
            patience: can_lose.then(|| stretch.of(PATIENCE)),
            flows: Table::new(MEMORY),
            is_last: Tags::default(),
            moving: FxHashMap::default(),
            moves: 0,
        })
    }

    fn enter(&mut self, switch: &mut Switch<'_>, packet: Packet, trip: Trip) {
        let Self { map, loads, flows, .. } = self;
        let (now, period) = (switch.now(), switch.now().0 / self.period.0);
        loads.advance(period, switch);
        let best = |switch: &mut Switch<'_>| {
            let detours = [(); DETOURS].map(|()| map.detour(trip, switch.rng()));
            let priced = |through| (loads.cost(map.links(trip, through), 0.0), through);
            detours
                .map(priced)
                .into_iter()
                .fold(priced(trip.to), |best, other| if other.0 < best.0 { other } else { best })
        };
        let flow = flows.touch(now, packet.flow(), || Flow {
            through: best(switch).1,
            since: period,
            counted: None,
        });
        let (through, is_news) = (flow.through, flow.counted.replace(period) != Some(period));
        let held = self.moving.get_mut(&packet.flow());
        if is_news
            && held.is_none()
            && period >= flow.since + SETTLING
            && switch.rng().random::<f32>() < RESTLESSNESS
        {
            let (cost, other) = best(switch);
            if cost * MARGIN.0 + MARGIN.1 <= loads.cost(map.links(trip, through), 1.0) {
                (flow.through, flow.since) = (other, period);
            }
        }
        let next = flow.through;
        if is_news {
            map.links(trip, next).for_each(|port| loads.links[port as usize][0] += 1.0);
        }

        map.send_through(&packet, through);
        self.is_last.set(&packet, next != through);
        if let Some((_, held)) = held {
            switch.hold(&packet);
            return held.push(packet);
        } else if next != through {
            self.moves += 1;
            self.moving.insert(packet.flow(), (self.moves, Vec::new()));
            self.patience.into_iter().for_each(|patience| switch.wake_at(now + patience, self.moves));
        }
        self.map.forward(switch, packet);
    }

    fn finish_move(&mut self, switch: &mut Switch<'_>, flow: FlowKey) {
        for packet in self.moving.remove(&flow).into_iter().flat_map(|(_, held)| held) {
            self.map.forward(switch, packet);
        }
    }
}

impl Routing for Reroute {
    fn route(&mut self, switch: &mut Switch<'_>, packet: Packet) {
        let FlowKey { source, destination, port } = packet.flow();
        match self.map.stage(switch, &packet) {
            Stage::Entering(trip) => return self.enter(switch, packet, trip),
            Stage::Leaving if *self.is_last.of(&packet) => {
                let answer = switch.control(&packet, ANSWER_BYTES);
                self.map.forward(switch, answer);
            }
            _ if packet.is_control() && switch.switch_of(destination) == Some(switch.id()) => {
                switch.consume(packet);
                return self.finish_move(switch, FlowKey { source: destination, destination: source, port });
            }
            _ => {}
        }
        self.map.forward(switch, packet);
    }

    fn timer(&mut self, switch: &mut Switch<'_>, number: u64) {
        if let Some((&flow, _)) = self.moving.iter().find(|(_, (other, _))| *other == number) {
            self.finish_move(switch, flow);
        }
    }
}
