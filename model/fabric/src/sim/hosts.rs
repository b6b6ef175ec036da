//! The hosts' work on each packet: turns, arrivals, timers and the calls into the transport.

use super::nic::Pending;
use super::transport::Record;
use super::{Chore, Context, Fate, Incoming, Outgoing, Simulation, Transport};
use crate::switching::{COMMITMENT, News, Scar};
use crate::{Kind, Packet, Time};

/// The last entry of the histogram of reordering.
pub(super) const FARTHEST_REORDERING: usize = 4095;

/// A flow in progress.
pub(super) struct Connection<T> {
    pub transport: T,
    pub record: Record,
    /// The sender's and the receiver's.
    pub nics: [u32; 2],
    /// The time that its transport saw last. Within a cycle, the agenda's times are in no order.
    pub clock: Time,
    /// Its earliest alarm on the agenda.
    pub alarm: Time,
    /// Whether it is in its NIC's queue for each kind of turn.
    pub is_queued: [bool; 2],
    /// The packet after the highest sent.
    pub sent: u64,
}

/// What the hosts put in a packet.
#[derive(Clone, Copy, Debug)]
pub(super) struct Content<H> {
    /// The place of its connection, and the flow that had the place.
    pub slot: u32,
    pub flow: u32,
    pub number: u64,
    pub payload: u32,
    pub header: H,
}

impl<T: Transport> Simulation<T> {
    #[inline(always)]
    pub(super) fn handle(&mut self, at: Time, news: News) {
        match news {
            News::Arrival(packet) => self.arrive(at, &packet),
            News::Chore(Chore::Attend(index)) => {
                let nic = &mut self.nics[index as usize];
                if nic.appointment == at {
                    nic.appointment = Time::NEVER;
                    self.attend(at, index);
                }
            }
            News::Pause { nic, is_paused } => {
                self.nics[nic as usize].is_paused = is_paused;
                self.fabric.waits.end(self.fabric.routes.nics[nic as usize].up, at);
                self.attend(at, nic);
            }
            News::Chore(Chore::Alarm(slot)) => self.ring(at, slot),
            News::Chore(Chore::StartDue) => self.start_due(at),
            News::Chore(Chore::Open(flow)) => _ = self.open(at, flow),
            News::Chore(Chore::Watch) => self.watch(at),
        }
    }

    /// Lets a NIC transmit and give turns for as long as it can.
    #[inline]
    pub(super) fn attend(&mut self, mut at: Time, index: u32) {
        let horizon = at + COMMITMENT;
        loop {
            let nic = &mut self.nics[index as usize];
            if let Some((Pending { packet, since, .. }, gone)) = nic.transmit(at) {
                if since < at {
                    T::held(&mut self.contents.of(&packet).header, at - since);
                }
                self.fabric.send(gone, packet);
                nic.is_paused |= self.fabric.lacks_credit(index);
            } else if let Some((slot, urgency)) = nic.next_turn(at) {
                self.turn(at, slot, urgency);
            } else {
                let next = nic.next_work();
                if next <= horizon {
                    at = next;
                    continue;
                }
                if nic.is_paused {
                    self.fabric
                        .waits
                        .begin(self.fabric.routes.nics[index as usize].up, nic.next_data().max(at));
                }
                if next < nic.appointment {
                    nic.appointment = next;
                    self.fabric.schedule(next, Chore::Attend(index));
                }
                return;
            }
        }
    }

    #[inline]
    pub(super) fn arrive(&mut self, at: Time, packet: &Packet) {
        let Content { slot, flow, number, payload, header } = *self.contents.of(packet);
        let (has_payload, is_copy) = (packet.has_payload(), packet.has(Scar::Copy));
        if packet.has(Scar::Corrupt) {
            self.totals.dropped_by_links += u64::from(has_payload && !is_copy);
            return;
        }
        let payload = if has_payload { payload } else { 0 };
        self.totals.arrived_bytes += u64::from(payload);
        let connection = self.connections[slot as usize].as_ref();
        let Some(Connection { record, .. }) = connection.filter(|known| known.record.info.index == flow)
        else {
            let has_finished = self.results[flow as usize].fate == Fate::Finished;
            self.totals.spurious_retransmits += u64::from(has_payload && !is_copy && has_finished);
            return;
        };
        if packet.kind == Kind::Feedback {
            self.call(at, slot, None, |transport, context| transport.feedback(context, &header));
            return self.settle_and_attend(at, slot);
        }
        let before = record.ledger.cumulative();
        if has_payload && record.ledger.holds(number) {
            self.totals.spurious_retransmits += u64::from(!is_copy);
        } else if has_payload {
            self.reordering[((number - before) as usize).min(FARTHEST_REORDERING)] += 1;
        }
        let incoming = Incoming {
            number: (packet.kind == Kind::Data).then_some(number),
            port: packet.port,
            marked: packet.is_marked(),
            trimmed: packet.has(Scar::Trimmed),
            trimmed_at_last_hop: packet.has(Scar::TrimmedAtLastHop),
            header,
        };
        let outcome = self.call(at, slot, has_payload.then_some((number, payload)), |transport, context| {
            transport.receive(context, &incoming);
            let is_placed = has_payload && context.arrival.is_none();
            (is_placed, is_placed && context.placed() == context.flow().packets)
        });
        let (is_placed, is_complete) = outcome.unwrap_or_default();
        self.nics[packet.destination as usize].store(at, payload, is_placed, &self.latencies);
        if is_complete {
            self.activate(at + self.latencies.write, self.flows[flow as usize].on_received);
        }
        self.settle_and_attend(at, slot);
    }

    pub(super) fn ring(&mut self, at: Time, slot: u32) {
        let Some(connection) = self.connections[slot as usize].as_mut().filter(|known| known.alarm == at)
        else {
            return;
        };
        connection.alarm = Time::NEVER;
        if connection.record.deadline.take_if(|&mut deadline| deadline <= at).is_some() {
            self.call(at, slot, None, T::timer);
        }
        self.settle_and_attend(at, slot);
    }

    /// Carries out what a transport has asked for, and lets the NICs act on it at once.
    #[inline]
    pub(super) fn settle_and_attend(&mut self, at: Time, slot: u32) {
        for nic in self.settle(at, slot).into_iter().flatten() {
            self.attend(at, nic);
        }
    }

    #[inline]
    fn turn(&mut self, at: Time, slot: u32, urgency: usize) {
        let outgoing = self.call(at, slot, None, T::turn).flatten();
        let Some(connection) = &mut self.connections[slot as usize] else { return };
        connection.is_queued[urgency] = false;
        if let Some(Outgoing { number, payload, size, port, header }) = outgoing {
            if let Some(number) = number {
                self.totals.data_packets += u64::from(number >= connection.sent);
                self.totals.retransmits += u64::from(number < connection.sent);
                connection.sent = connection.sent.max(number + 1);
            }
            let ([source, destination], flow) = (connection.nics, connection.record.info.index);
            let kind = if number.is_some() { Kind::Data } else { Kind::Probe };
            let packet = self.fabric.packet(source, destination, port, kind, size);
            self.contents.set(&packet, Content { slot, flow, number: number.unwrap_or(0), payload, header });
            self.nics[source as usize].fetch(at, packet, payload, &self.latencies);
        }
        if let [_, Some(receiver)] = self.settle(at, slot) {
            self.attend(at, receiver);
        }
    }

    #[inline]
    fn call<R>(
        &mut self,
        at: Time,
        slot: u32,
        arrival: Option<(u64, u32)>,
        method: impl FnOnce(&mut T, &mut Context<'_, T>) -> R,
    ) -> Option<R> {
        let Self { connections, shared, rng, totals, answers, .. } = self;
        let Connection { transport, record, clock, .. } = connections[slot as usize].as_mut()?;
        *clock = at.max(*clock);
        Some(method(transport, &mut Context { shared, rng, now: *clock, record, totals, arrival, answers }))
    }

    /// Returns the sender's and the receiver's NIC, each if it has new work.
    #[inline]
    fn settle(&mut self, at: Time, slot: u32) -> [Option<u32>; 2] {
        let Some(Connection { record, nics: [sender, receiver], alarm, is_queued, .. }) =
            &mut self.connections[slot as usize]
        else {
            return [None; 2];
        };
        let mut busy = [None, (!self.answers.is_empty()).then_some(*receiver)];
        for (port, header) in self.answers.drain(..) {
            let packet =
                self.fabric.packet(*receiver, *sender, port, Kind::Feedback, record.info.framing.feedback);
            self.contents
                .set(&packet, Content { slot, flow: record.info.index, number: 0, payload: 0, header });
            self.nics[*receiver as usize].answer(at, packet);
        }
        if record.fate != Fate::Running {
            self.close(at, slot);
            return busy;
        }
        for (urgency, is_queued) in is_queued.iter_mut().enumerate() {
            if std::mem::take(&mut record.wants[urgency]) && !std::mem::replace(is_queued, true) {
                self.nics[*sender as usize].turns[urgency].push_back(slot);
                busy[0] = Some(*sender);
            }
        }
        if let Some(deadline) = record.deadline.filter(|deadline| deadline < alarm) {
            *alarm = deadline.max(at);
            self.fabric.schedule(*alarm, Chore::Alarm(slot));
        }
        busy
    }
}
