//! A port's work: to admit, mark, trim or drop a packet, to queue it and to carry it over the link.

use rand::Rng;

use super::queue::Queue;
use super::{Event, Fabric, Packet, Scar};
use crate::routes::Peer;
use crate::{Faults, Link, Queues, Time};

/// Byte times in a pause frame.
const PAUSE_FRAME: usize = 64;
const URGENT: usize = 0;
const DATA: usize = 1;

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
#[derive(Clone, Debug)]
#[repr(align(64))]
pub(super) struct Port {
    pub queues: [Queue; 2],
    pub profile: u32,
    /// When the last packet will have left.
    idle_at: Time,
    /// An [`Event::Idle`] is on the agenda. There is one only while packets wait.
    is_draining: bool,
    is_paused: bool,
    /// Data packets routed to it, and the bytes of those that it has sent.
    pub packets: u64,
    pub carried: u64,
}

impl Port {
    pub fn new(profile: u32) -> Self {
        let (queues, idle_at) = ([Queue::EMPTY; 2], Time::ZERO);
        Self { queues, profile, idle_at, is_draining: false, is_paused: false, packets: 0, carried: 0 }
    }

    fn has_work(&self) -> bool {
        !self.queues[URGENT].is_empty() || !(self.is_paused || self.queues[DATA].is_empty())
    }
}

impl Fabric {
    #[inline]
    pub(super) fn enqueue(&mut self, at: Time, switch: u32, index: u32, mut packet: Packet) {
        let port = &mut self.ports[index as usize];
        let class = if packet.is_urgent() { URGENT } else { DATA };
        let (queued, limits) = (port.queues[class].bytes, &self.profiles[port.profile as usize].limits);
        let is_free = port.idle_at <= at && !port.is_draining && !(port.is_paused && class == DATA);
        port.packets += u64::from(packet.has_payload());
        let fits = match &self.buffers {
            Some(buffers) if class == DATA => buffers.admits(switch, queued, packet.size),
            _ => queued as usize + packet.size as usize <= limits.capacity,
        };
        if !fits {
            return self.overflow(at, switch, index, packet);
        } else if is_free {
            return self.transmit(at, index, packet);
        }
        if class == DATA {
            if !self.switches.mark_on_departure {
                self.mark(index, &mut packet);
            }
            if self.buffers.as_mut().is_some_and(|buffers| buffers.hold(switch, packet.via, packet.size)) {
                self.signal(at, packet.via, true);
            }
        }
        self.cells.push(&mut self.ports[index as usize].queues[class], packet);
        self.drain_later(at, index);
    }

    /// Sends a port's next packet.
    #[inline]
    pub(super) fn dequeue(&mut self, at: Time, index: u32) {
        let port = &mut self.ports[index as usize];
        port.is_draining = false;
        let class = if port.queues[URGENT].is_empty() && !port.is_paused { DATA } else { URGENT };
        let Some(mut packet) = self.cells.pop(&mut port.queues[class]) else { return };
        if class == DATA {
            if self.switches.mark_on_departure {
                self.mark(index, &mut packet);
            }
            if let Some(buffers) = &mut self.buffers
                && let Peer::Switch(switch) = self.routes.peers[index as usize ^ 1]
                && buffers.release(switch, packet.via, packet.size)
            {
                self.signal(at, packet.via, false);
            }
        }
        self.transmit(at, index, packet);
        self.drain_later(at, index);
    }

    pub(super) fn pause(&mut self, at: Time, index: u32, is_paused: bool) {
        self.ports[index as usize].is_paused = is_paused;
        self.drain_later(at, index);
    }

    /// Carries a packet whose last bit leaves a port at `at` to the other end of the link.
    #[inline]
    pub(super) fn propagate(&mut self, mut at: Time, index: u32, mut packet: Packet) {
        let port = &mut self.ports[index as usize];
        port.carried += if packet.has_payload() { packet.size.into() } else { 0 };
        let Profile { link: Link { delay, .. }, is_faulty, .. } = self.profiles[port.profile as usize];
        if is_faulty {
            let Some(jitter) = self.afflict(at, index, &mut packet) else { return };
            at += jitter;
        }
        self.agenda.push(at + delay, Event::Arrival(Packet { via: index, ..packet }));
    }

    #[inline]
    fn transmit(&mut self, at: Time, index: u32, packet: Packet) {
        let idle_at = at + self.profile(index).link.rate.time_for(packet.size as usize);
        self.ports[index as usize].idle_at = idle_at;
        self.propagate(idle_at, index, packet);
    }

    #[inline]
    fn drain_later(&mut self, at: Time, index: u32) {
        let port = &mut self.ports[index as usize];
        if !port.is_draining && port.has_work() {
            port.is_draining = true;
            self.agenda.push(port.idle_at.max(at), Event::Idle(index));
        }
    }

    #[inline]
    fn mark(&mut self, index: u32, packet: &mut Packet) {
        let Queues { mark_from, mark_all, .. } = self.profile(index).limits;
        let queued = self.ports[index as usize].queues[DATA].bytes as usize;
        if queued <= mark_from {
            return;
        }
        let chance = self.switches.mark_ramp * (queued - mark_from) as f64;
        if queued > mark_all || self.rng.random::<f64>() * ((mark_all - mark_from) as f64) < chance {
            packet.add(Scar::Marked);
            self.stats[index as usize].marked += u64::from(packet.has_payload());
        }
    }

    /// Trims or drops a packet that does not fit, or else one of the same size that it evicts.
    #[cold]
    fn overflow(&mut self, at: Time, switch: u32, index: u32, mut packet: Packet) {
        if self.switches.evict
            && !self.switches.pfc
            && packet.has_payload()
            && let Some(newest) = self.cells.last(&self.ports[index as usize].queues[DATA])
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

    /// Sends a pause or a resume to the port at the other end of a link. It waits for no other frame.
    #[cold]
    fn signal(&mut self, at: Time, port: u32, is_paused: bool) {
        let Link { rate, delay, .. } = self.profile(port).link;
        self.pauses += u64::from(is_paused);
        // Times within a nanosecond are in no order. Leaving at its end, no signal overtakes an earlier one.
        let at = at.max(self.agenda.reached());
        self.agenda.push(at + rate.time_for(PAUSE_FRAME) + delay, Event::Pause { port, is_paused });
    }

    /// Applies a link's faults. Returns the jitter, or `None` if the packet is lost.
    fn afflict(&mut self, at: Time, index: u32, packet: &mut Packet) -> Option<Time> {
        let Faults { loss, corrupt, duplicate, jitter, fails_at } = self.profile(index).link.faults;
        let mut happens = |probability: f64| probability > 0.0 && self.rng.random::<f64>() < probability;
        if fails_at.is_some_and(|failure| at >= failure) || happens(loss) {
            self.stats[index as usize].lost += u64::from(packet.has_payload());
            self.retire(packet);
            return None;
        }
        if happens(duplicate) {
            packet.add(Scar::Doubled);
        }
        if happens(corrupt) {
            packet.add(Scar::Corrupt);
        }
        Some(if jitter > Time::ZERO { Time(self.rng.random_range(0..=jitter.0)) } else { jitter })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sim::Chore;
    use crate::switching::News;
    use crate::{Framing, Switches, Topology};

    #[test]
    fn a_resume_never_overtakes_a_pause_of_the_same_nanosecond() {
        let topology = Topology::parallel_paths(&[Link::EDGE]);
        let mut fabric = Fabric::new(&topology, Switches::default(), Framing::PLAIT, 1).unwrap();
        [10_900, 10_200].into_iter().for_each(|at| fabric.schedule(Time(at), Chore::Watch));
        let mut heard = Vec::new();
        while let Some((at, news)) = fabric.run(Time::NEVER, &mut None) {
            match news {
                News::Pause { is_paused, .. } => heard.push(is_paused),
                _ => fabric.signal(at, 0, at == Time(10_900)),
            }
        }
        assert_eq!(heard, [true, false]);
    }
}
