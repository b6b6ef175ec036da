//! The lossless switch of a Dragonfly, and the switch with credits: each ingress has a buffer for each lane.
//!
//! A packet moves up a lane after each global link of a Dragonfly. No route then leads from a buffer back to
//! itself, so there is no deadlock. Other topologies have one lane.

use std::collections::VecDeque;

use rand::Rng;

use super::buffer::headroom;
use super::queue::Queue;
use super::{COMMITMENT, Event, Fabric, Fecn, News, Packet, Scar, Tags};
use crate::routes::Peer;
use crate::{Error, Time, Topology};

/// A route has at most two global links before its last.
const LANES: usize = 3;
/// The bytes of a credit.
const BLOCK: u32 = 64;

/// What the far end of a link tells a port about one lane.
#[derive(Clone, Copy, Debug)]
pub(super) enum Notice {
    Pause(bool),
    /// Bytes of its buffer that are free again.
    Credit(u32),
}

#[derive(Clone, Copy, Debug, Default)]
struct Lane {
    /// At the port: whether it must not send, and the credit that it has spent.
    is_closed: bool,
    spent: u32,
    /// At the far end, under PFC: what it holds, and whether it has sent a pause.
    held: u32,
    has_paused: bool,
}

#[derive(Debug)]
struct Outlet {
    /// In the order of their turns, and none is empty. Each is of a lane; with credits, also of an ingress.
    queues: VecDeque<((u32, u8), Queue)>,
    lanes: [Lane; LANES],
    /// What the far end has for each lane, less the headroom under PFC.
    room: u32,
    /// What its own switch has for each ingress.
    buffer: u64,
    is_global: bool,
    /// It sets FECN even as a victim.
    is_masked: bool,
    is_congested: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Tag {
    /// That of the link which it crossed last.
    lane: u8,
    /// It is in that lane's `held`.
    is_held: bool,
}

#[derive(Debug)]
pub(super) struct Lanes {
    has_credits: bool,
    count: u8,
    outlets: Vec<Outlet>,
    tags: Tags<Tag>,
}

impl Fabric {
    /// `None` for switches that need no lanes.
    pub(super) fn plan_lanes(&self, topology: &Topology) -> Result<Option<Box<Lanes>>, Error> {
        let (has_credits, has_groups) = (self.switches.credits, topology.groups() > 0);
        if !(has_credits || has_groups && self.switches.pfc) {
            return Ok(None);
        }
        let (count, frame) = (if has_groups { LANES as u64 } else { 1 }, u64::from(self.framing.full()));
        let mut links = vec![0u64; topology.nodes()];
        topology.hops().for_each(|hop| links[hop.from] += 1);
        let (mut numbered, mut outlets) = (vec![0; topology.nodes()], Vec::new());
        for (port, hop) in (0..).zip(topology.hops()) {
            let own = self.profile(port).limits.capacity as u64;
            let [near, buffer] = [hop.from, hop.to]
                .map(|node| self.switches.shared_buffer.map_or(own, |shared| shared / links[node]));
            let spare = if has_credits { 0 } else { headroom(&hop.link, frame) };
            let needed = count * (spare + 2 * frame + u64::from(2 * BLOCK));
            if buffer <= needed && !topology.is_host(hop.to) {
                let [buffer, needed] = [buffer, needed].map(|bytes| bytes * links[hop.to]);
                return Err(Error::Buffer { node: hop.to, buffer, needed });
            }
            numbered[hop.from] += 1;
            let mask = self.switches.fecn.map_or(0, |fecn| fecn.victim_mask);
            let groups = topology.group_of(hop.from).zip(topology.group_of(hop.to));
            outlets.push(Outlet {
                queues: VecDeque::new(),
                lanes: Default::default(),
                room: (buffer / count).saturating_sub(spare) as u32,
                buffer: near,
                is_global: groups.is_some_and(|(from, to)| from != to),
                is_masked: mask.checked_shr(numbered[hop.from]).is_some_and(|bits| bits & 1 != 0),
                is_congested: false,
            });
        }
        Ok(Some(Box::new(Lanes { has_credits, count: count as u8, outlets, tags: Tags::default() })))
    }

    /// Whether a NIC has run out of credit.
    #[inline]
    pub fn lacks_credit(&self, nic: u32) -> bool {
        let lacks =
            |lanes: &Lanes| lanes.outlets[self.routes.nics[nic as usize].up as usize].lanes[0].is_closed;
        self.lanes.as_deref().is_some_and(|lanes| lanes.has_credits && lacks(lanes))
    }

    /// Data leaves a port in this lane. A NIC takes all that comes, so nothing is charged for it.
    #[inline(never)]
    pub(super) fn charge(&mut self, port: u32, lane: u8, packet: &Packet) {
        let Some(lanes) = self.lanes.as_deref_mut() else { return };
        lanes.tags.set(packet, Tag { lane, is_held: false });
        if lanes.has_credits && matches!(self.routes.peers[port as usize], Peer::Switch(_)) {
            let Outlet { lanes, room, .. } = &mut lanes.outlets[port as usize];
            let lane = &mut lanes[usize::from(lane)];
            lane.spent += packet.size.next_multiple_of(BLOCK);
            lane.is_closed = lane.spent + self.framing.full().next_multiple_of(BLOCK) > *room;
        }
    }

    /// Counts data into the buffer of its ingress, unless that is done. With credits, its sender has.
    pub(super) fn hold(&mut self, at: Time, packet: &Packet) {
        let Some(lanes) = self.lanes.as_deref_mut().filter(|lanes| !lanes.has_credits) else { return };
        let tag = lanes.tags.of(packet);
        if std::mem::replace(&mut tag.is_held, true) {
            return;
        }
        let (number, outlet) = (tag.lane, &mut lanes.outlets[packet.via as usize]);
        let lane = &mut outlet.lanes[usize::from(number)];
        lane.held += packet.size;
        if lane.held > outlet.room && !std::mem::replace(&mut lane.has_paused, true) {
            self.pauses += 1;
            self.give_notice(at, packet.via, number, Notice::Pause(true));
        }
    }

    /// Data has left the switch that it was sent to, or never will.
    pub(super) fn release(&mut self, at: Time, packet: &Packet) {
        let is_for_a_switch = matches!(self.routes.peers[packet.via as usize], Peer::Switch(_));
        let Some(lanes) = self.lanes.as_deref_mut().filter(|_| is_for_a_switch && !packet.is_urgent()) else {
            return;
        };
        let (Tag { lane: number, is_held }, outlet) =
            (*lanes.tags.of(packet), &mut lanes.outlets[packet.via as usize]);
        let lane = &mut outlet.lanes[usize::from(number)];
        if lanes.has_credits {
            self.give_notice(at, packet.via, number, Notice::Credit(packet.size.next_multiple_of(BLOCK)));
        } else if is_held {
            lane.held -= packet.size;
            if lane.held + 2 * self.framing.full() <= outlet.room && std::mem::take(&mut lane.has_paused) {
                self.give_notice(at, packet.via, number, Notice::Pause(false));
            }
        }
    }

    #[inline(never)]
    pub(super) fn enqueue_in_lane(&mut self, at: Time, index: u32, mut packet: Packet) {
        self.hold(at, &packet);
        let marks_now = self.switches.fecn.is_none() && !self.switches.mark_on_departure;
        if marks_now && self.marks(index, packet.has_payload()) {
            packet.add(Scar::Marked);
        }
        let Some(lanes) = self.lanes.as_deref_mut() else { return };
        let lane = match self.routes.peers[index as usize] {
            Peer::Nic(_) => 0,
            Peer::Switch(_) => {
                let rise = lanes.outlets[packet.via as usize].is_global;
                (lanes.tags.of(&packet).lane + u8::from(rise)).min(lanes.count - 1)
            }
        };
        let key = (if lanes.has_credits { packet.via } else { 0 }, lane);
        let queues = &mut lanes.outlets[index as usize].queues;
        let place = queues.iter().position(|(other, _)| *other == key).unwrap_or_else(|| {
            queues.push_back((key, Queue::EMPTY));
            queues.len() - 1
        });
        self.cells.push(&mut queues[place].1, packet);
        let port = &mut self.ports[index as usize];
        port.queue.bytes += packet.size;
        if !port.is_draining {
            self.serve_lanes(at, index);
        }
    }

    /// Sends from the first queue whose lane is open, if the link is free.
    #[inline(never)]
    pub(super) fn serve_lanes(&mut self, at: Time, index: u32) {
        let idle_at = self.ports[index as usize].idle_at;
        if idle_at <= at + COMMITMENT {
            let Some((lane, mut packet)) = self.take_turn(index) else {
                self.ports[index as usize].is_draining = false;
                return self.waits.begin(index, at.max(idle_at));
            };
            self.waits.end(index, at);
            self.ports[index as usize].queue.bytes -= packet.size;
            self.release(at, &packet);
            self.charge(index, lane, &packet);
            let is_marked = match self.switches.fecn {
                Some(fecn) => self.sets_fecn(fecn, index, lane, &packet),
                None => self.switches.mark_on_departure && self.marks(index, packet.has_payload()),
            };
            if is_marked {
                packet.add(Scar::Marked);
            }
            self.transmit(at, index, packet);
        }
        let port = &mut self.ports[index as usize];
        port.is_draining = port.queue.bytes > 0;
        if port.is_draining {
            self.agenda.push(port.idle_at, Event::Idle(index));
        }
    }

    /// Returns what a NIC must be told.
    #[inline(never)]
    pub(super) fn take_notice(&mut self, at: Time, port: u32, lane: u8, notice: Notice) -> Option<News> {
        let Outlet { lanes, room, .. } = &mut self.lanes.as_deref_mut()?.outlets[port as usize];
        let lane = &mut lanes[usize::from(lane)];
        let is_paused = match notice {
            Notice::Pause(is_paused) => is_paused,
            Notice::Credit(bytes) => {
                lane.spent -= bytes;
                lane.spent + self.framing.full().next_multiple_of(BLOCK) > *room
            }
        };
        if std::mem::replace(&mut lane.is_closed, is_paused) == is_paused {
            return None;
        } else if let Peer::Nic(nic) = self.routes.peers[port as usize ^ 1] {
            return Some(News::Pause { nic, is_paused });
        }
        let state = &self.ports[port as usize];
        if !state.is_draining && state.queue.bytes > 0 {
            self.serve_lanes(at, port);
        }
        None
    }

    fn take_turn(&mut self, index: u32) -> Option<(u8, Packet)> {
        let Outlet { queues, lanes, .. } = &mut self.lanes.as_deref_mut()?.outlets[index as usize];
        let place = queues.iter().position(|((_, lane), _)| !lanes[usize::from(*lane)].is_closed)?;
        let (key, mut queue) = queues.remove(place)?;
        let packet = self.cells.pop(&mut queue)?;
        queues.extend((!queue.is_empty()).then_some((key, queue)));
        Some((key.1, packet))
    }

    /// A port that this packet leaves with no credit for another is a victim of congestion, and not its root.
    fn sets_fecn(&mut self, fecn: Fecn, index: u32, lane: u8, packet: &Packet) -> bool {
        let Some(outlet) = self.lanes.as_deref_mut().map(|lanes| &mut lanes.outlets[index as usize]) else {
            return false;
        };
        let sixteenths = 16 * u64::from(self.ports[index as usize].queue.bytes);
        let threshold = outlet.buffer * u64::from(16u8.saturating_sub(fecn.threshold));
        // With one threshold the queue hovers at it, and the marks fall on the slow flows that tip it over.
        outlet.is_congested = sixteenths > threshold || outlet.is_congested && sixteenths > threshold / 4;
        let may_mark = outlet.is_masked || !outlet.lanes[usize::from(lane)].is_closed;
        if fecn.threshold == 0
            || !outlet.is_congested
            || !may_mark
            || packet.size.div_ceil(BLOCK) < fecn.packet_size
        {
            return false;
        }
        let marks = self.rng.random_range(0..=fecn.marking_rate) == 0;
        self.stats[index as usize].marked += u64::from(marks && packet.has_payload());
        marks
    }

    fn give_notice(&mut self, at: Time, port: u32, lane: u8, notice: Notice) {
        self.agenda.push(self.signal_time(at, port), Event::Notice { port, lane, notice });
    }
}
