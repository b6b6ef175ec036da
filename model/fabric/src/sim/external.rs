//! plait hosts that are simulated elsewhere, such as the RTL, among the packet-level ones.

use std::collections::BTreeMap;

use plait_transport::Settings;
use plait_wire::{Body, Psn};
use rand::Rng;

use super::hosts::{Connection, Content, FARTHEST_REORDERING};
use super::ledger::Ledger;
use super::{Chore, Fate, FlowInfo, Latencies, Run, Setup, Simulation, Workload};
use crate::packet::{Options, Plait};
use crate::switching::{News, Scar};
use crate::{Error, Kind, Packet, Routing, Tags, Time};

/// What the two ends of a flow must agree on.
#[derive(Clone, Copy, Debug)]
pub struct Terms {
    /// The settings of both QPs.
    pub settings: Settings,
    /// The PSN of the first data packet.
    pub first_psn: Psn,
}

/// Something for the external hosts. Flows are counted in the order of the workload.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Happening {
    /// A flow with an external end has started, and waits for [`Hybrid::open`].
    Due { flow: u32 },
    /// A packet has reached an external host. It has its `frame` if an external host sent it.
    Arrival { flow: u32, packet: plait_wire::Packet, frame: Option<Vec<u8>>, marked: bool, trimmed: bool },
    /// A packet-level host has placed the payload of an external host's `frame`.
    Placed { flow: u32, frame: Vec<u8> },
    /// An external host's switch has paused it, or let it resume.
    Pause { host: u32, is_paused: bool },
}

/// A flow with an external end, once it is open.
#[derive(Debug)]
struct Tie {
    slot: u32,
    /// The packets that have reached an external receiver, which places them some time later.
    arrived: Ledger,
}

/// A simulation of plait in which the caller stands for some hosts. A flow of theirs is one message.
pub struct Hybrid {
    simulation: Simulation<Plait>,
    ties: BTreeMap<u32, Tie>,
    frames: Tags<Vec<u8>>,
    /// By NIC, when an external host's link is next free.
    idle_at: Vec<Time>,
}

impl Hybrid {
    /// A simulation at time zero, with ECMP switches unless there is a `routing`. `hosts` are external.
    pub fn new(
        setup: &Setup,
        workload: &Workload,
        options: Options,
        routing: Option<Box<dyn Routing>>,
        hosts: &[u32],
    ) -> Result<Self, Error> {
        if setup.switches.credits {
            return Err(Error::Setting("external hosts know only PFC, and not credits".to_owned()));
        }
        let mut hosts = hosts.to_vec();
        hosts.sort_unstable();
        let simulation = Simulation { routing, ..Simulation::build(setup, workload, options, hosts)? };
        let idle_at = vec![Time::ZERO; simulation.nics.len()];
        Ok(Self { simulation, ties: BTreeMap::new(), frames: Tags::default(), idle_at })
    }

    /// The results so far.
    pub fn results(&self) -> &dyn Run {
        &self.simulation
    }

    /// When something next happens; `None` if the simulation is over.
    pub fn next_event(&self) -> Option<Time> {
        self.simulation.fabric.next_event().filter(|&next| next <= self.simulation.end)
    }

    /// Runs until there is something for the external hosts, or to `until`.
    pub fn run(&mut self, until: Time) -> Option<(Time, Happening)> {
        loop {
            let Simulation { fabric, routing, end, .. } = &mut self.simulation;
            let (at, news) = fabric.run(until.min(*end), routing, &())?;
            let happening = match news {
                News::Arrival(packet) => self.arrive(at, &packet),
                News::Chore(Chore::Open(flow)) if self.has_external_end(flow) => {
                    Some(Happening::Due { flow })
                }
                News::Pause { nic, is_paused } if self.is_external(self.host(nic)) => {
                    Some(Happening::Pause { host: self.host(nic), is_paused })
                }
                _ => {
                    self.simulation.handle(at, news);
                    None
                }
            };
            if let Some(happening) = happening {
                return Some((at, happening));
            }
        }
    }

    /// Draws the terms of a flow, at any time before it opens. They allow for the engine's latencies.
    pub fn terms(&mut self, flow: u32) -> Terms {
        let (info, _) = self.simulation.describe(flow);
        let (engine, mtu) = (Latencies::ENGINE, info.framing.mtu);
        let is_received_here = !self.is_external(self.simulation.flows[flow as usize].destination);
        let base_rtt = info.base_rtt + engine.crossing(if is_received_here { 0 } else { mtu });
        let info = FlowInfo { base_rtt, host_delay: info.host_delay.max(engine.round_trip(mtu)), ..info };
        let Simulation { shared, rng, .. } = &mut self.simulation;
        Terms { settings: shared.settings(&info, rng), first_psn: Psn::new(rng.random()) }
    }

    /// The external ends of a flow that is due are ready. A packet-level sender starts to send.
    pub fn open(&mut self, at: Time, flow: u32, terms: Terms) {
        let source = self.simulation.flows[flow as usize].source;
        self.simulation.shared.agreed = Some((terms, self.is_external(source)));
        self.ties.insert(flow, Tie { slot: self.simulation.open(at, flow), arrived: Ledger::default() });
    }

    /// Takes an external host's frame, whose last bit leaves at `at`. The links charge it as they would
    /// a packet-level host's.
    pub fn send(&mut self, at: Time, flow: u32, header: plait_wire::Packet, frame: Vec<u8>) {
        let Some(slot) = self.slot(flow) else { return };
        let Simulation { connections, totals, fabric, contents, nics, .. } = &mut self.simulation;
        let Some(Connection { record, nics: [sender, receiver], sent, .. }) = &mut connections[slot as usize]
        else {
            return;
        };
        let (framing, mut number, mut payload) = (record.info.framing, 0, 0);
        let (source, destination, kind, size) = match header.body {
            Body::Feedback(feedback) => {
                totals.bitmap_overflows +=
                    u64::from(feedback.overflow && feedback.size != plait_wire::SizeClass::Probe);
                (*receiver, *sender, Kind::Feedback, framing.feedback)
            }
            Body::Probe => (*sender, *receiver, Kind::Probe, framing.header),
            Body::Write(write) => {
                number = (write.offset / framing.mtu).into();
                payload = record.info.payload(number);
                totals.data_packets += u64::from(number >= *sent);
                totals.retransmits += u64::from(number < *sent);
                *sent = (number + 1).max(*sent);
                (*sender, *receiver, Kind::Data, framing.header + payload)
            }
        };
        let packet = fabric.packet(source, destination, header.stamp.port, kind, size);
        contents.set(&packet, Content { slot, flow, number, payload, header });
        self.frames.set(&packet, Vec::new());
        *self.frames.of(&packet) = frame;
        let idle_at = &mut self.idle_at[source as usize];
        *idle_at = at.max(*idle_at + nics[source as usize].rate.time_for(size as usize));
        fabric.send(*idle_at, packet);
    }

    /// A packet, counted from 0, is in an external receiver's memory. Saying so again changes nothing.
    pub fn place(&mut self, at: Time, flow: u32, number: u64) {
        let Some(slot) = self.slot(flow) else { return };
        let Simulation { connections, totals, flows, .. } = &mut self.simulation;
        let connection = connections[slot as usize].as_mut();
        let Some(Connection { record, .. }) = connection.filter(|known| !known.record.ledger.holds(number))
        else {
            return;
        };
        record.ledger.place(number);
        totals.placed_packets += 1;
        totals.placed_bytes += u64::from(record.info.payload(number));
        if record.ledger.cumulative() == record.info.packets {
            let trigger = flows[flow as usize].on_received;
            self.simulation.activate(at, trigger);
        }
    }

    /// An external sender had its completion at `at`. What the flow triggers starts `now`.
    pub fn complete(&mut self, at: Time, now: Time, flow: u32, has_succeeded: bool) {
        let Some(slot) = self.slot(flow) else { return };
        let Some(Connection { record, .. }) = &mut self.simulation.connections[slot as usize] else { return };
        record.fate = match (has_succeeded, record.ledger.cumulative() == record.info.packets) {
            (true, true) => Fate::Finished,
            (true, false) => Fate::Wrong,
            (false, _) => Fate::Failed,
        };
        self.simulation.close(now, slot);
        let result = &mut self.simulation.results[flow as usize];
        if result.fate == Fate::Finished {
            result.duration = at - result.start;
        }
    }

    /// Forgets a flow that has ended.
    pub fn forget(&mut self, flow: u32) {
        self.ties.remove(&flow);
    }

    fn arrive(&mut self, at: Time, packet: &Packet) -> Option<Happening> {
        let Content { flow, number, payload, header, .. } = *self.simulation.contents.of(packet);
        let is_tied = !packet.has(Scar::Corrupt) && self.slot(flow).is_some();
        let [from, to] =
            [packet.source, packet.destination].map(|nic| is_tied && self.is_external(self.host(nic)));
        // A copy of the packet may follow.
        let frame = from.then(|| self.frames.of(packet).clone());
        let Simulation { totals, reordering, connections, .. } = &mut self.simulation;
        if !to {
            let before = totals.placed_packets;
            self.simulation.arrive(at, packet);
            let frame = frame.filter(|_| self.simulation.totals.placed_packets > before)?;
            return Some(Happening::Placed { flow, frame });
        } else if packet.has_payload() {
            let Tie { slot, arrived } = self.ties.get_mut(&flow)?;
            totals.arrived_bytes += u64::from(payload);
            if !arrived.holds(number) {
                reordering[((number - arrived.cumulative()) as usize).min(FARTHEST_REORDERING)] += 1;
                arrived.place(number);
            } else if connections[*slot as usize].as_ref()?.record.ledger.holds(number) {
                totals.spurious_retransmits += u64::from(!packet.has(Scar::Copy));
            }
        }
        let (marked, trimmed) = (packet.is_marked(), packet.has(Scar::Trimmed));
        Some(Happening::Arrival { flow, packet: header, frame, marked, trimmed })
    }

    /// That of a flow with an external end, while it is open.
    fn slot(&self, flow: u32) -> Option<u32> {
        let is_running = self.simulation.results[flow as usize].fate == Fate::Running;
        self.ties.get(&flow).filter(|_| is_running).map(|tie| tie.slot)
    }

    fn has_external_end(&self, flow: u32) -> bool {
        let flow = &self.simulation.flows[flow as usize];
        self.is_external(flow.source) || self.is_external(flow.destination)
    }

    fn is_external(&self, host: u32) -> bool {
        self.simulation.external.binary_search(&host).is_ok()
    }

    fn host(&self, nic: u32) -> u32 {
        self.simulation.fabric.routes.nic_nodes[nic as usize] as u32
    }
}
