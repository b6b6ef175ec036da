//! A port's work: to admit, mark, trim or drop a packet, to queue it and to carry it over the link.

use rand::Rng;

use super::queue::Queue;
use super::{COMMITMENT, Event, Fabric, Packet, Scar};
use crate::routes::Peer;
use crate::units::Pace;
use crate::{Faults, Link, Queues, Rate, Time};

/// Byte times in a pause frame.
const PAUSE_FRAME: usize = 64;

/// What one direction of a link has seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LinkStats {
    /// Data packets routed to it.
    pub packets: u64,
    /// Those dropped by its full queue.
    pub overflowed: u64,
    /// Those lost on the link itself.
    pub lost: u64,
    /// Those it marked.
    pub marked: u64,
}

/// What ports with equal links have in common.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Profile {
    pub link: Link,
    pub limits: Queues,
    pub is_faulty: bool,
}

/// All that a packet touches on its way through a port, in one cache line.
///
/// Only data waits in the queue. Nothing can overtake an urgent packet, so it books the link as it arrives.
#[derive(Clone, Debug)]
#[repr(align(64))]
pub(super) struct Port {
    pub queue: Queue,
    pub profile: u32,
    pace: Pace,
    /// When the last packet booked will have left.
    pub idle_at: Time,
    /// An [`Event::Idle`] is on the agenda. There is one only while data waits.
    pub is_draining: bool,
    is_paused: bool,
    /// Data packets routed to it, and the bytes of those that it has sent.
    pub packets: u64,
    pub carried: u64,
}

impl Port {
    pub fn new(profile: u32, rate: Rate) -> Self {
        let (queue, pace, idle_at) = (Queue::EMPTY, Pace::new(rate), Time::ZERO);
        Self { queue, profile, pace, idle_at, is_draining: false, is_paused: false, packets: 0, carried: 0 }
    }
}

impl Fabric {
    #[inline(always)]
    pub(super) fn enqueue(&mut self, at: Time, switch: u32, index: u32, mut packet: Packet) {
        let port = &mut self.ports[index as usize];
        let capacity = self.profiles[port.profile as usize].limits.capacity;
        if packet.is_urgent() {
            if port.idle_at > at + port.pace.time_for(capacity as u32) {
                return self.retire(&packet);
            }
            return self.transmit(at, index, packet);
        }
        port.packets += u64::from(packet.has_payload());
        if self.lanes.is_some() {
            return self.enqueue_in_lane(at, index, packet);
        }
        let fits = match &self.buffers {
            Some(buffers) => buffers.admits(switch, port.queue.bytes, packet.size),
            None => port.queue.bytes as usize + packet.size as usize <= capacity,
        };
        if !fits {
            return self.overflow(at, switch, index, packet);
        } else if port.idle_at <= at + COMMITMENT && !port.is_draining && !port.is_paused {
            return self.transmit(at, index, packet);
        } else if port.is_paused {
            self.waits.begin(index, at.max(port.idle_at));
        }
        if !self.switches.mark_on_departure && self.marks(index, packet.has_payload()) {
            packet.add(Scar::Marked);
        }
        if self.buffers.as_mut().is_some_and(|buffers| buffers.hold(switch, packet.via, packet.size)) {
            self.signal(at, packet.via, true);
        }
        self.cells.push(&mut self.ports[index as usize].queue, packet);
        self.drain_later(at, index);
    }

    /// Sends a port's next data, unless it is paused or urgent packets have booked it for long.
    #[inline(always)]
    pub(super) fn dequeue(&mut self, at: Time, index: u32) {
        let port = &mut self.ports[index as usize];
        port.is_draining = false;
        if !port.is_paused
            && port.idle_at <= at + COMMITMENT
            && let Some(mut packet) = self.cells.pop(&mut port.queue)
        {
            if self.switches.mark_on_departure && self.marks(index, packet.has_payload()) {
                packet.add(Scar::Marked);
            }
            if let Some(buffers) = &mut self.buffers
                && let Peer::Switch(switch) = self.routes.peers[index as usize ^ 1]
                && buffers.release(switch, packet.via, packet.size)
            {
                self.signal(at, packet.via, false);
            }
            self.transmit(at, index, packet);
        }
        self.drain_later(at, index);
    }

    pub(super) fn pause(&mut self, at: Time, index: u32, is_paused: bool) {
        let port = &mut self.ports[index as usize];
        port.is_paused = is_paused;
        match is_paused && !port.queue.is_empty() {
            true => self.waits.begin(index, at.max(port.idle_at)),
            false => self.waits.end(index, at),
        }
        self.drain_later(at, index);
    }

    /// Carries a packet whose last bit leaves a port at `at` to the other end of the link.
    #[inline(always)]
    pub(super) fn propagate(&mut self, at: Time, index: u32, packet: Packet) {
        let port = &mut self.ports[index as usize];
        port.carried += u64::from(packet.size) * u64::from(packet.has_payload());
        let Profile { link: Link { delay, .. }, is_faulty, .. } = self.profiles[port.profile as usize];
        let packet = Packet { via: index, ..packet };
        if is_faulty {
            self.afflict(at, packet);
        } else {
            self.agenda.push(at + delay, Event::Arrival(packet));
        }
    }

    #[inline(always)]
    pub(super) fn transmit(&mut self, at: Time, index: u32, packet: Packet) {
        let port = &mut self.ports[index as usize];
        let gone = at.max(port.idle_at) + port.pace.time_for(packet.size);
        port.idle_at = gone;
        self.propagate(gone, index, packet);
    }

    #[inline(always)]
    fn drain_later(&mut self, at: Time, index: u32) {
        let port = &mut self.ports[index as usize];
        if !(port.is_draining | port.is_paused | port.queue.is_empty()) {
            port.is_draining = true;
            self.agenda.push(port.idle_at.max(at), Event::Idle(index));
        }
    }

    /// Whether a port's queue marks a packet now.
    #[inline(always)]
    pub(super) fn marks(&mut self, index: u32, is_data: bool) -> bool {
        let Queues { mark_from, mark_all, .. } = self.profile(index).limits;
        let queued = self.ports[index as usize].queue.bytes as usize;
        if queued <= mark_from {
            return false;
        }
        let chance = self.switches.mark_ramp * (queued - mark_from) as f64;
        let marks = queued > mark_all || self.rng.random::<f64>() * ((mark_all - mark_from) as f64) < chance;
        if marks {
            self.stats[index as usize].marked += u64::from(is_data);
        }
        marks
    }

    /// Trims or drops a packet that does not fit, or else one of the same size that it evicts.
    #[cold]
    fn overflow(&mut self, at: Time, switch: u32, index: u32, mut packet: Packet) {
        if self.switches.evict
            && !self.switches.pfc
            && packet.has_payload()
            && let Some(newest) = self.cells.last(&self.ports[index as usize].queue)
            && newest.size == packet.size
            && self.rng.random()
        {
            std::mem::swap(newest, &mut packet);
        }
        if !self.switches.trim || !packet.has_payload() {
            self.stats[index as usize].overflowed += u64::from(packet.has_payload());
            return self.retire(&packet);
        }
        self.trimmed += 1;
        packet.size = self.framing.header;
        packet.add(Scar::Trimmed);
        if let Peer::Nic(_) = self.routes.peers[index as usize] {
            packet.add(Scar::TrimmedAtLastHop);
        }
        self.enqueue(at, switch, index, packet);
    }

    /// Sends a pause or a resume to the port at the other end of a link.
    #[cold]
    fn signal(&mut self, at: Time, port: u32, is_paused: bool) {
        self.pauses += u64::from(is_paused);
        self.agenda.push(self.signal_time(at, port), Event::Pause { port, is_paused });
    }

    /// When a signal reaches that port. It waits for no other frame.
    pub(super) fn signal_time(&self, at: Time, port: u32) -> Time {
        let Link { rate, delay, .. } = self.profile(port).link;
        // Times within a cycle are in no order. Leaving at its end, no signal overtakes an earlier one.
        at.max(self.agenda.reached()) + rate.time_for(PAUSE_FRAME) + delay
    }

    /// Carries a packet over a link with faults.
    #[inline(never)]
    fn afflict(&mut self, mut at: Time, mut packet: Packet) {
        let Link { delay, faults, .. } = self.profile(packet.via).link;
        let Faults { loss, corrupt, duplicate, jitter, fails_at } = faults;
        let mut happens = |probability: f64| probability > 0.0 && self.rng.random::<f64>() < probability;
        if fails_at.is_some_and(|failure| at >= failure) || happens(loss) {
            self.stats[packet.via as usize].lost += u64::from(packet.has_payload());
            return self.discard(at + delay, &packet);
        }
        if happens(duplicate) {
            packet.add(Scar::Doubled);
        }
        if happens(corrupt) {
            packet.add(Scar::Corrupt);
        }
        if jitter > Time::ZERO {
            at += Time(self.rng.random_range(0..=jitter.0));
        }
        self.agenda.push(at + delay, Event::Arrival(packet));
    }
}
