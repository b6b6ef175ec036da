//! A packet-level NIC: whose turn it is, and the packets on their way to its link.

use std::collections::VecDeque;

use crate::units::Pace;
use crate::{Kind, Packet, Rate, Time};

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
        Self { read: Time::from_ns(1170), write: Time::from_ns(460), bus: Some(Rate::from_gbps(128)) };

    /// What two hosts add to the round trip of a packet.
    pub(super) fn round_trip(&self, payload: u32) -> Time {
        self.read + self.write + self.crossing(payload) * 3
    }

    #[inline]
    pub(super) fn crossing(&self, bytes: u32) -> Time {
        self.bus.map_or(Time::ZERO, |bus| bus.time_for(bytes as usize))
    }
}

/// A packet inside a NIC.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pending {
    pub packet: Packet,
    /// When it, or the packet that it answers, came in; and when its DMA will be done.
    pub since: Time,
    pub ready: Time,
}

#[derive(Debug)]
pub(super) struct Nic {
    pub rate: Rate,
    pace: Pace,
    /// Connections that want a turn, the urgent ones first.
    pub turns: [VecDeque<u32>; 2],
    /// The one that had the last turn, and is the likeliest to have the next.
    pub last_turn: u32,
    pub is_paused: bool,
    /// The earliest time at which the agenda will attend to it.
    pub appointment: Time,
    /// Turns are given no faster than the link carries their packets.
    next_turn: Time,
    /// Feedback, then the rest.
    pending: [VecDeque<Pending>; 2],
    idle_at: Time,
    /// When the last payload was read, and the last one written: each happens in order.
    read_until: Time,
    written_until: Time,
}

impl Nic {
    pub fn new(rate: Rate) -> Self {
        Self {
            rate,
            pace: Pace::new(rate),
            last_turn: 0,
            turns: Default::default(),
            is_paused: false,
            appointment: Time::NEVER,
            next_turn: Time::ZERO,
            pending: Default::default(),
            idle_at: Time::ZERO,
            read_until: Time::ZERO,
            written_until: Time::ZERO,
        }
    }

    /// The connection whose turn it is, and which kind of turn.
    #[inline]
    pub fn next_turn(&mut self, now: Time) -> Option<(u32, usize)> {
        if self.next_turn > now || self.is_paused {
            return None;
        }
        let urgency = usize::from(self.turns[0].is_empty());
        self.last_turn = self.turns[urgency].pop_front()?;
        Some((self.last_turn, urgency))
    }

    /// Takes the packet that a turn has made, and reads its payload.
    #[inline]
    pub fn fetch(&mut self, now: Time, packet: Packet, payload: u32, latencies: &Latencies) {
        let read = if payload > 0 { latencies.read } else { Time::ZERO };
        self.read_until = self.read_until.max(now + read) + latencies.crossing(payload);
        self.next_turn = self.next_turn.max(now) + self.pace.time_for(packet.size);
        self.pending[1].push_back(Pending { packet, since: now, ready: self.read_until });
    }

    /// Takes in a payload, which crosses the bus into the NIC and again on its way to memory.
    #[inline]
    pub fn store(&mut self, now: Time, payload: u32, is_placed: bool, latencies: &Latencies) {
        let write = if is_placed { latencies.write } else { Time::ZERO };
        self.written_until = self.written_until.max(now + latencies.crossing(payload) * 2 + write);
    }

    /// Takes feedback, which waits for everything stored so far.
    #[inline]
    pub fn answer(&mut self, now: Time, packet: Packet) {
        self.pending[0].push_back(Pending { packet, since: now, ready: self.written_until.max(now) });
    }

    /// Puts a packet on the link, if one may go. Returns it, and when its last bit leaves.
    #[inline]
    pub fn transmit(&mut self, now: Time) -> Option<(Pending, Time)> {
        if self.idle_at > now {
            return None;
        }
        let classes = &mut self.pending[..2 - usize::from(self.is_paused)];
        let queue = classes.iter_mut().find(|queue| queue.front().is_some_and(|next| next.ready <= now))?;
        let pending = queue.pop_front()?;
        let duration = self.pace.time_for(pending.packet.size);
        if pending.packet.kind == Kind::Feedback {
            self.next_turn = self.next_turn.max(now) + duration;
        }
        self.idle_at = now + duration;
        Some((pending, self.idle_at))
    }

    /// When it will next be able to transmit or to give a turn.
    #[inline]
    pub fn next_work(&self) -> Time {
        if self.is_paused {
            return self.ready(0).max(self.idle_at);
        }
        self.ready(0).min(self.ready(1)).max(self.idle_at).min(self.turn_due())
    }

    /// When it would next have data for its link, were it not paused.
    pub fn next_data(&self) -> Time {
        self.ready(1).min(self.turn_due()).max(self.idle_at)
    }

    #[inline]
    fn ready(&self, class: usize) -> Time {
        self.pending[class].front().map_or(Time::NEVER, |next| next.ready)
    }

    #[inline]
    fn turn_due(&self) -> Time {
        if self.turns.iter().all(VecDeque::is_empty) { Time::NEVER } else { self.next_turn }
    }
}
