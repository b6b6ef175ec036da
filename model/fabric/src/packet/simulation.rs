//! Packet-level hosts on a network, and the loop that runs them.

use std::collections::VecDeque;

use plait_transport::{Answer, Event, Transmit};
use plait_wire::host::{Counter, CounterSet};
use plait_wire::{Body, LINE_OVERHEAD, Packet, QpId};

use super::connection::{Connection, Flow, FlowReport};
use crate::agenda::Agenda;
use crate::{Delivery, Frame, Kind, LinkStats, Network, Rate, Time, Topology};

/// The time that a host takes over things.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Latencies {
    /// From a doorbell to the first packet's turn, and for reading a payload.
    pub read: Time,
    /// From a packet's arrival to its feedback, and from the last feedback to the completion.
    pub write: Time,
    /// Time for each byte to cross the NIC's 512-bit bus, which it does whole before it goes on.
    pub bus: Option<Rate>,
}

impl Latencies {
    /// Those of the RTL, with DMA reads of 1 µs and writes of 300 ns.
    pub const ENGINE: Self =
        Self { read: Time::from_ns(1100), write: Time::from_ns(400), bus: Some(Rate::from_gbps(128)) };

    fn crossing(&self, bytes: u32) -> Time {
        self.bus.map_or(Time::ZERO, |bus| bus.time_for(bytes as usize))
    }
}

/// What a simulation did.
#[derive(Clone, Debug)]
pub struct Report {
    /// The flows, in the order they were added.
    pub flows: Vec<FlowReport>,
    /// Data packets that the network dropped or damaged.
    pub dropped: u64,
    /// Duplicates that retransmission caused.
    pub spurious_retransmits: u64,
    /// See [`Network::trunk_stats`].
    pub trunks: Vec<[LinkStats; 2]>,
    counters: Vec<u64>,
}

impl Report {
    /// The sum of a counter over all hosts. Only the transport's own counters are kept.
    pub fn counter(&self, counter: Counter) -> u64 {
        self.counters[counter as usize]
    }
}

/// A packet, whose QP is the number of its flow, and the length of its payload.
type Content = (Packet, u32);

#[derive(Debug)]
enum Task {
    Sender(usize, Event),
    Alarm(usize),
    Schedule(usize),
    /// A frame is ready to leave, and has been in the NIC since that time.
    Ready(Frame<Content>, Time),
    LinkIdle(usize),
}

#[derive(Debug, Default)]
struct Host {
    /// Flows that want a turn, by urgency.
    turns: [VecDeque<usize>; 2],
    scheduling: bool,
    /// Turns are given no faster than the link carries their packets.
    next_turn: Time,
    /// Frames ready to leave, feedback and then the rest.
    ready: [VecDeque<(Frame<Content>, Time)>; 2],
    sending: bool,
    /// When the last payload was read, and the last one written: each happens in order.
    read_until: Time,
    written_until: Time,
}

/// Flows between packet-level hosts with 100 Gb/s links.
#[derive(Debug)]
pub struct Simulation {
    network: Network<Content>,
    latencies: Latencies,
    hosts: Vec<Host>,
    connections: Vec<Connection>,
    agenda: Agenda<Task>,
    now: Time,
    counters: Vec<u64>,
    damaged: u64,
    spurious: u64,
}

impl Simulation {
    /// Idle hosts on an idle network.
    pub fn new(topology: &Topology, latencies: Latencies, seed: u64) -> Self {
        Self {
            network: Network::new(topology, seed),
            latencies,
            hosts: (0..topology.hosts()).map(|_| Host::default()).collect(),
            connections: Vec::new(),
            agenda: Agenda::new(),
            now: Time::ZERO,
            counters: vec![0; Counter::ALL.len()],
            damaged: 0,
            spurious: 0,
        }
    }

    /// Adds a flow that starts now.
    ///
    /// # Panics
    ///
    /// If its hosts are not in the topology.
    pub fn add_flow(&mut self, flow: Flow) {
        assert!(flow.source.max(flow.destination) < self.hosts.len(), "the flow's hosts must exist");
        self.connections.push(Connection::new(flow));
        self.post(self.connections.len() - 1);
    }

    /// Runs up to `until`. Returns whether there is more to do.
    pub fn run_until(&mut self, until: Time) -> bool {
        loop {
            let horizon = self.agenda.next_time().map_or(until, |next| next.min(until));
            if let Some(delivery) = self.network.next_delivery(horizon) {
                self.now = delivery.at;
                self.deliver(&delivery);
            } else if let Some((now, task)) = self.agenda.pop(until) {
                self.now = now;
                self.perform(task);
            } else {
                return self.agenda.next_time().or(self.network.next_event()).is_some();
            }
        }
    }

    /// What has happened so far.
    pub fn report(&self) -> Report {
        Report {
            flows: self.connections.iter().map(Connection::report).collect(),
            dropped: self.network.dropped() + self.damaged,
            spurious_retransmits: self.spurious,
            trunks: self.network.trunk_stats().collect(),
            counters: self.counters.clone(),
        }
    }

    fn perform(&mut self, task: Task) {
        match task {
            Task::Sender(flow, event) => self.step(flow, &event),
            Task::Alarm(flow) => self.ring(flow),
            Task::Schedule(host) => self.schedule(host),
            Task::Ready(frame, since) => {
                let host = frame.source;
                self.hosts[host].ready[usize::from(frame.kind != Kind::Feedback)].push_back((frame, since));
                if !self.hosts[host].sending {
                    self.transmit_next(host);
                }
            }
            Task::LinkIdle(host) => self.transmit_next(host),
        }
    }

    fn post(&mut self, flow: usize) {
        if let Some(tail) = self.connections[flow].post() {
            self.agenda.push(self.now + self.latencies.read, Task::Sender(flow, Event::Posted(tail)));
        }
    }

    /// Gives a sender an event and carries out its actions.
    fn step(&mut self, flow: usize, event: &Event) {
        let connection = &mut self.connections[flow];
        let actions = connection.sender.step(self.now.timestamp(), event);
        connection.deadline = actions.wake.map(|ticks| self.now + Time::CYCLE * ticks.into());
        let (source, host) = (connection.flow.source, &mut self.hosts[connection.flow.source]);
        if let Some(urgency) = actions.turn
            && !std::mem::replace(&mut connection.queued[urgency as usize], true)
        {
            host.turns[urgency as usize].push_back(flow);
            if !std::mem::replace(&mut host.scheduling, true) {
                self.agenda.push(self.now, Task::Schedule(source));
            }
        }
        if let Some(completed) = actions.completed {
            connection.complete(self.now + self.latencies.write, completed);
            self.post(flow);
        }
        if let Some(transmit) = actions.transmit {
            self.fetch(flow, transmit);
        }
        self.set_alarm(flow);
        self.count(actions.counters);
    }

    fn set_alarm(&mut self, flow: usize) {
        let Connection { deadline, alarm, .. } = &mut self.connections[flow];
        if let Some(deadline) = deadline.filter(|&deadline| alarm.is_none_or(|alarm| deadline < alarm)) {
            *alarm = Some(deadline);
            self.agenda.push(deadline, Task::Alarm(flow));
        }
    }

    fn ring(&mut self, flow: usize) {
        let connection = &mut self.connections[flow];
        if connection.alarm.take_if(|&mut alarm| alarm == self.now).is_none() {
            return;
        }
        if connection.deadline == Some(self.now) {
            self.step(flow, &Event::Timer)
        } else {
            self.set_alarm(flow)
        }
    }

    fn schedule(&mut self, host: usize) {
        while self.hosts[host].next_turn <= self.now {
            let Host { turns, scheduling, .. } = &mut self.hosts[host];
            let next =
                turns.iter_mut().enumerate().find_map(|(urgency, queue)| Some((urgency, queue.pop_front()?)));
            let Some((urgency, flow)) = next else { return *scheduling = false };
            self.connections[flow].queued[urgency] = false;
            self.step(flow, &Event::Turn(self.connections[flow].offer()));
        }
        self.agenda.push(self.hosts[host].next_turn, Task::Schedule(host));
    }

    /// Reads a packet's payload, after which it is ready to leave.
    fn fetch(&mut self, flow: usize, Transmit { psn, stamp, link, position }: Transmit) {
        let connection = &self.connections[flow];
        let (body, payload) = position.map_or((Body::Probe, 0), |position| {
            let (write, payload) = connection.write(position);
            (Body::Write(write), payload)
        });
        let packet = Packet { qp: QpId(flow as u32), epoch: 0, psn, stamp, link, body };
        let frame = frame(connection.flow.source, connection.flow.destination, packet, payload);
        let host = &mut self.hosts[frame.source];
        let read = if payload > 0 { self.latencies.read } else { Time::ZERO };
        host.read_until = host.read_until.max(self.now + read) + self.latencies.crossing(payload);
        host.next_turn = host.next_turn.max(self.now) + Rate::LINE.time_for(frame.size);
        self.agenda.push(host.read_until, Task::Ready(frame, self.now));
    }

    fn transmit_next(&mut self, source: usize) {
        let host = &mut self.hosts[source];
        let next = host.ready.iter_mut().find_map(VecDeque::pop_front);
        host.sending = next.is_some();
        if let Some((mut frame, since)) = next {
            let duration = Rate::LINE.time_for(frame.size);
            if frame.kind == Kind::Feedback {
                host.next_turn = host.next_turn.max(self.now) + duration;
            }
            frame.content.0.stamp.hold((self.now - since).ticks());
            self.network.send(self.now + duration, frame);
            self.agenda.push(self.now + duration, Task::LinkIdle(source));
        }
    }

    fn deliver(&mut self, delivery: &Delivery<Content>) {
        let Frame { source, destination, kind, content: (ref packet, payload), .. } = delivery.frame;
        let flow = packet.qp.index();
        if delivery.flipped_bit.is_some() {
            self.damaged += u64::from(kind == Kind::Data && !delivery.copy);
        } else if let Body::Feedback(feedback) = packet.body {
            self.step(
                flow,
                &Event::Answer(Answer { psn: packet.psn, stamp: packet.stamp, lost: packet.link, feedback }),
            );
        } else {
            let verdict = self.connections[flow].receive(packet, payload, delivery.marked);
            self.spurious += u64::from(verdict.feedback.duplicate && !delivery.copy);
            self.count(verdict.counter.map(CounterSet::from).unwrap_or_default());
            // The payload crosses the bus into the NIC, and again on its way to memory.
            let crossings = self.latencies.crossing(payload) * 2;
            let write = if verdict.place { self.latencies.write } else { Time::ZERO };
            let host = &mut self.hosts[destination];
            host.written_until = host.written_until.max(self.now + crossings + write);
            let answer = Packet { link: verdict.lost, body: Body::Feedback(verdict.feedback), ..*packet };
            self.agenda
                .push(host.written_until, Task::Ready(frame(destination, source, answer, 0), self.now));
        }
    }

    fn count(&mut self, counters: CounterSet) {
        for counter in counters.iter() {
            self.counters[counter as usize] += 1;
        }
    }
}

fn frame(source: usize, destination: usize, packet: Packet, payload: u32) -> Frame<Content> {
    let kind = match packet.body {
        Body::Write(_) => Kind::Data,
        Body::Probe => Kind::Probe,
        Body::Feedback(_) => Kind::Feedback,
    };
    let size = packet.frame_len(payload as usize) + LINE_OVERHEAD;
    Frame { source, destination, port: packet.stamp.port, kind, size, content: (packet, payload) }
}
