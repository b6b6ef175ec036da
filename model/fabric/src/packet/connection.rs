//! One flow: a sender, its receiver, and a check on what they do.

use std::collections::HashSet;

use plait_transport::{Arrival, Completed, MAX_SLOTS, Offer, Position, Receiver, Sender, Settings, Verdict};
use plait_wire::{Body, Immediate, Packet, Psn, Status, Write};

use crate::Time;

/// The most requests that a flow keeps posted, as a send ring of this size would.
const RING: u64 = 1 << 14;

/// Equal WRITEs from one host to another on one QP, all ready at the start.
#[derive(Clone, Copy, Debug)]
pub struct Flow {
    /// The sending host.
    pub source: usize,
    /// The receiving host.
    pub destination: usize,
    /// The QP's settings, at both ends.
    pub settings: Settings,
    /// The first PSN.
    pub first_psn: Psn,
    /// Bytes in each message.
    pub size: u32,
    /// How many messages.
    pub count: u64,
    /// They are WRITEs with immediate.
    pub immediate: bool,
}

/// How a flow ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FlowReport {
    /// When its last request completed, well or not; `None` if the simulation ended first.
    pub finished: Option<Time>,
    /// Requests that completed without error.
    pub completed: u64,
    /// The first error.
    pub error: Option<Status>,
    /// Every request completed, in order and only after each of its bytes was placed exactly once.
    pub verified: bool,
}

#[derive(Debug)]
pub(super) struct Connection {
    pub flow: Flow,
    pub sender: Sender,
    receiver: Receiver,
    /// Whether it is in its host's queue of each urgency.
    pub queued: [bool; 2],
    /// When the sender wants its timer, and the earliest timer event on the agenda.
    pub deadline: Option<Time>,
    pub alarm: Option<Time>,
    posted: u64,
    retired: u64,
    received: u64,
    /// Packets before this one, counted over the whole flow, are placed; and so are those in `placed_ahead`.
    placed: u64,
    placed_ahead: HashSet<u64>,
    misbehaved: bool,
    report: FlowReport,
}

impl Connection {
    pub fn new(flow: Flow) -> Self {
        let mut connection = Self {
            flow,
            sender: Sender::new(flow.settings, MAX_SLOTS, flow.first_psn, Time::ZERO.timestamp()),
            receiver: Receiver::new(&flow.settings, flow.first_psn),
            queued: [false; 2],
            deadline: None,
            alarm: None,
            posted: 0,
            retired: 0,
            received: 0,
            placed: 0,
            placed_ahead: HashSet::new(),
            misbehaved: false,
            report: FlowReport { finished: (flow.count == 0).then_some(Time::ZERO), ..FlowReport::default() },
        };
        connection.post_receives();
        connection
    }

    /// Refills the send ring. Returns its new tail, if that has moved.
    pub fn post(&mut self) -> Option<u16> {
        let posted = self.flow.count.min(self.retired + RING);
        (std::mem::replace(&mut self.posted, posted) != posted).then(|| self.entry(posted))
    }

    pub fn offer(&self) -> Option<Offer> {
        let cursor = self.sender.cursor();
        (cursor.entry != self.sender.tail()).then(|| self.packet(cursor.packet))
    }

    /// The header and payload length of the packet at `position`. Its address is the number of its message.
    pub fn write(&self, position: Position) -> (Write, u32) {
        let Offer { payload, last } = self.packet(position.packet);
        let write = Write {
            address: self.message(position.entry, self.retired),
            key: 0,
            length: self.flow.size,
            offset: position.packet * self.flow.settings.mtu.bytes(),
            immediate: (self.flow.immediate && last).then_some(Immediate { value: 0, entry: position.entry }),
        };
        (write, payload)
    }

    pub fn receive(&mut self, packet: &Packet, payload: u32, marked: bool) -> Verdict {
        let write = if let Body::Write(write) = packet.body { Some(write) } else { None };
        let Packet { psn, link, stamp, .. } = *packet;
        let arrival = Arrival { psn, link, resend: stamp.resend, marked, write, payload, permitted: true };
        let verdict = self.receiver.receive(&arrival);
        if let Some(write) = write.filter(|_| verdict.place) {
            let packet = u64::from(write.offset / self.flow.settings.mtu.bytes());
            self.place(write.address * self.packets_per_message() + packet);
        }
        if let Some(Completed { end, .. }) = verdict.completed {
            self.received = self.message(end, self.received);
            self.misbehaved |= !self.is_placed(self.received);
            self.post_receives();
        }
        verdict
    }

    pub fn complete(&mut self, now: Time, Completed { end, status }: Completed) {
        self.retired = self.message(end, self.retired);
        if status == Status::Ok {
            self.report.completed = self.retired;
            self.misbehaved |= !self.is_placed(self.retired) || self.retired > self.posted;
        } else {
            self.report.error.get_or_insert(status);
        }
        if self.retired == self.flow.count {
            self.report.finished = Some(now);
        }
    }

    pub fn report(&self) -> FlowReport {
        let receives = if self.flow.immediate { self.flow.count } else { 0 };
        let verified =
            !self.misbehaved && self.report.completed == self.flow.count && self.received == receives;
        FlowReport { verified, ..self.report }
    }

    fn post_receives(&mut self) {
        self.receiver.post(self.entry(self.received + RING));
    }

    fn place(&mut self, packet: u64) {
        self.misbehaved |= packet < self.placed || !self.placed_ahead.insert(packet);
        while self.placed_ahead.remove(&self.placed) {
            self.placed += 1;
        }
    }

    /// Whether all of the first `messages` are in memory.
    fn is_placed(&self, messages: u64) -> bool {
        self.placed >= messages * self.packets_per_message()
    }

    fn packets_per_message(&self) -> u64 {
        self.flow.size.div_ceil(self.flow.settings.mtu.bytes()).max(1).into()
    }

    fn packet(&self, number: u32) -> Offer {
        let mtu = self.flow.settings.mtu.bytes();
        let rest = self.flow.size - number * mtu;
        Offer { payload: rest.min(mtu), last: rest <= mtu }
    }

    /// The ring index of a message.
    fn entry(&self, message: u64) -> u16 {
        self.flow.first_psn.first_entry().wrapping_add(message as u16)
    }

    /// The first message from `from` on with this ring index.
    fn message(&self, entry: u16, from: u64) -> u64 {
        from + u64::from(entry.wrapping_sub(self.entry(from)))
    }
}
