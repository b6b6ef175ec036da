//! Store-and-forward switches and their links. Everything that carries packets is built on this.

mod buffer;
mod egress;
pub(crate) mod foresight;
mod lanes;
mod packet;
mod queue;
mod routing;
mod settings;
mod waits;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use self::buffer::Buffers;
pub use self::egress::LinkStats;
use self::egress::{Port, Profile};
use self::foresight::Foresight;
use self::lanes::{Lanes, Notice};
pub(crate) use self::packet::Scar;
pub use self::packet::{FlowKey, Kind, Packet, Tags};
use self::queue::Cells;
pub use self::routing::{Routing, Switch};
pub use self::settings::{Fecn, Framing, Queues, Switches};
use self::waits::Waits;
use crate::agenda::Agenda;
use crate::routes::{Peer, Routes};
use crate::sim::Chore;
use crate::{Error, Faults, Link, Time, Topology};

/// A port or a NIC may settle on its next packet this long before its link is free, as one with a short
/// pipeline does. That saves an event behind each small packet.
pub(crate) const COMMITMENT: Time = Time::from_ns(16);
/// How many recent kinds of port a new one is compared with.
const PROFILES_SEARCHED: usize = 16;

#[derive(Clone, Copy, Debug)]
enum Event {
    Arrival(Packet),
    Idle(u32),
    Pause { port: u32, is_paused: bool },
    Notice { port: u32, lane: u8, notice: Notice },
    Timer { switch: u32, token: u64 },
    Chore(Chore),
}

/// What the network has for the hosts.
#[derive(Clone, Copy, Debug)]
pub(crate) enum News {
    /// Its id stays its own until the next packet is made.
    Arrival(Packet),
    Pause {
        nic: u32,
        is_paused: bool,
    },
    Chore(Chore),
}

/// A running network. NICs time their own transmissions, and take packets as fast as they come.
#[derive(Debug)]
pub(crate) struct Fabric {
    pub routes: Routes,
    pub framing: Framing,
    /// Pause frames sent, and data packets trimmed.
    pub pauses: u64,
    pub trimmed: u64,
    pub waits: Waits,
    switches: Switches,
    agenda: Agenda<Event>,
    /// The latest time that a routing has seen.
    clock: Time,
    ports: Vec<Port>,
    profiles: Vec<Profile>,
    stats: Vec<LinkStats>,
    cells: Cells,
    /// At most one of these two.
    buffers: Option<Buffers>,
    lanes: Option<Box<Lanes>>,
    /// Packet ids: how many there are, and those not in use.
    ids: u32,
    free_ids: Vec<u32>,
    rng: Pcg64Mcg,
    hash_seed: u64,
}

impl Fabric {
    /// An idle network. The seed decides the switches' hashes and every fault.
    pub fn new(topology: &Topology, switches: Switches, framing: Framing, seed: u64) -> Result<Self, Error> {
        let routes = Routes::new(topology)?;
        let mut profiles = Vec::new();
        let mut port = |link: Link| {
            let mut limits = switches.limits(topology.queues, link.rate);
            limits.capacity = limits.capacity.max(framing.full() as usize);
            let profile = Profile { link, limits, is_faulty: link.faults != Faults::default() };
            let known = profiles.iter().enumerate().rev().take(PROFILES_SEARCHED);
            let index = known.filter(|&(_, known)| *known == profile).map(|(index, _)| index).next();
            Port::new(
                index.unwrap_or_else(|| {
                    profiles.push(profile);
                    profiles.len() - 1
                }) as u32,
                link.rate,
            )
        };
        let ports = Vec::from_iter(topology.hops().map(|hop| port(hop.link)));
        let mut rng = Pcg64Mcg::seed_from_u64(seed);
        let mut fabric = Self {
            buffers: None,
            lanes: None,
            waits: Waits::new(ports.len()),
            routes,
            framing,
            pauses: 0,
            trimmed: 0,
            switches,
            agenda: Agenda::new(),
            clock: Time::ZERO,
            stats: vec![LinkStats::default(); ports.len()],
            ports,
            profiles,
            cells: Cells::new(),
            ids: 0,
            free_ids: Vec::new(),
            hash_seed: rng.random(),
            rng,
        };
        fabric.lanes = fabric.plan_lanes(topology)?;
        if fabric.lanes.is_none() {
            fabric.buffers = Buffers::new(topology, &fabric.routes, &switches, &framing)?;
        }
        Ok(fabric)
    }

    /// Makes a packet from one NIC to another, with an id of its own.
    #[inline]
    pub fn packet(&mut self, source: u32, destination: u32, port: u16, kind: Kind, size: u32) -> Packet {
        let id = self.free_ids.pop().unwrap_or_else(|| {
            self.ids += 1;
            self.ids - 1
        });
        Packet { source, destination, id, size, via: 0, port, kind, scars: 0 }
    }

    /// Takes a packet whose last bit leaves its NIC at `at`, which is not in the past.
    #[inline(always)]
    pub fn send(&mut self, at: Time, packet: Packet) {
        let port = self.routes.nics[packet.source as usize].up;
        self.ports[port as usize].packets += u64::from(packet.has_payload());
        if self.lanes.is_some() && !packet.is_urgent() {
            self.charge(port, 0, &packet);
        }
        self.propagate(at, port, packet);
    }

    /// Hands this back to the hosts at `at`.
    #[inline(always)]
    pub fn schedule(&mut self, at: Time, chore: Chore) {
        self.agenda.push(at, Event::Chore(chore));
    }

    pub fn last_event(&self) -> Time {
        self.agenda.reached()
    }

    pub fn next_event(&self) -> Option<Time> {
        self.agenda.next_time()
    }

    /// Runs until there is news for the hosts, or to `until`. Without a routing, the switches use ECMP.
    #[inline(always)]
    pub fn run(
        &mut self,
        until: Time,
        routing: &mut Option<Box<dyn Routing>>,
        hosts: &impl Foresight,
    ) -> Option<(Time, News)> {
        loop {
            self.look_ahead(hosts);
            match self.agenda.pop(until)? {
                (at, Event::Arrival(packet)) => match self.routes.peers[packet.via as usize] {
                    Peer::Switch(switch) => self.route(at, switch, packet, routing),
                    Peer::Nic(nic) if nic != packet.destination || packet.is_control() => {
                        self.retire(&packet)
                    }
                    Peer::Nic(_) => return Some((at, News::Arrival(self.deliver(at, packet)))),
                },
                (at, Event::Idle(port)) if self.lanes.is_some() => self.serve_lanes(at, port),
                (at, Event::Idle(port)) => self.dequeue(at, port),
                (at, Event::Chore(chore)) => return Some((at, News::Chore(chore))),
                (at, Event::Pause { port, is_paused }) => match self.routes.peers[port as usize ^ 1] {
                    Peer::Switch(_) => self.pause(at, port, is_paused),
                    Peer::Nic(nic) => return Some((at, News::Pause { nic, is_paused })),
                },
                (at, Event::Notice { port, lane, notice }) => {
                    if let Some(news) = self.take_notice(at, port, lane, notice) {
                        return Some((at, news));
                    }
                }
                (at, Event::Timer { switch, token }) => {
                    if let Some(routing) = routing {
                        routing.timer(&mut self.switch(at, switch), token);
                    }
                }
            }
        }
    }

    /// The link that a port sends on.
    pub fn link(&self, port: u32) -> &Link {
        &self.profile(port).link
    }

    pub fn stats(&self, port: usize) -> LinkStats {
        LinkStats { packets: self.ports[port].packets, ..self.stats[port] }
    }

    /// Byte times of data that a port has sent.
    pub fn carried(&self, port: usize) -> u64 {
        self.ports[port].carried
    }

    /// The links between switches, in the order of the topology; both directions of each.
    pub fn trunk_stats(&self) -> impl Iterator<Item = [LinkStats; 2]> {
        let links = self.routes.peers.chunks_exact(2).enumerate();
        let trunks = links.filter(|(_, ends)| matches!(ends, [Peer::Switch(_), Peer::Switch(_)]));
        trunks.map(|(link, _)| [self.stats(2 * link), self.stats(2 * link + 1)])
    }

    /// Data packets that full queues have dropped, and that links have lost.
    pub fn losses(&self) -> [u64; 2] {
        self.stats.iter().fold([0; 2], |[queues, links], port| [queues + port.overflowed, links + port.lost])
    }

    #[inline(always)]
    fn route(&mut self, at: Time, switch: u32, packet: Packet, routing: &mut Option<Box<dyn Routing>>) {
        match (self.routes.choices(switch, packet.destination), routing) {
            ([], _) => self.discard(at, &packet),
            (_, Some(routing)) => routing.route(&mut self.switch(at, switch), packet),
            (choices, None) => self.enqueue(at, switch, self.hashed(switch, &packet, choices), packet),
        }
    }

    fn switch(&mut self, at: Time, id: u32) -> Switch<'_> {
        self.clock = self.clock.max(at);
        Switch { fabric: self, id, at }
    }

    /// Stands in for a switch's hash: every input bit affects every output bit.
    #[inline]
    fn hashed(&self, switch: u32, packet: &Packet, choices: &[u32]) -> u32 {
        if let &[only] = choices {
            return only;
        }
        let salt = u64::from(switch) + self.routes.nics.len() as u64;
        let key = salt << 48 ^ u64::from(packet.source) << 32 ^ u64::from(packet.destination) << 16;
        let fold = |value: u64| (value ^ value >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let hash = fold(fold(fold(key ^ u64::from(packet.port) ^ self.hash_seed))) >> 16;
        let count = choices.len() as u64;
        choices[if count.is_power_of_two() { hash & (count - 1) } else { hash % count } as usize]
    }

    #[inline(always)]
    fn deliver(&mut self, at: Time, packet: Packet) -> Packet {
        if packet.has(Scar::Doubled) {
            let mut copy = packet;
            copy.remove(Scar::Doubled);
            copy.add(Scar::Copy);
            self.agenda.push(at, Event::Arrival(copy));
        } else {
            self.retire(&packet);
        }
        packet
    }

    /// Retires a packet that has a place in the buffer at the end of its last link.
    fn discard(&mut self, at: Time, packet: &Packet) {
        self.release(at, packet);
        self.retire(packet);
    }

    #[inline]
    fn retire(&mut self, packet: &Packet) {
        self.free_ids.push(packet.id);
    }

    #[inline]
    fn profile(&self, port: u32) -> &Profile {
        &self.profiles[self.ports[port as usize].profile as usize]
    }
}
