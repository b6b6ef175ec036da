//! Takes arrivals and the host's orders through the region check and the receiver. Orders go first.
//! A response waits until the sender has found its request.

use plait_transport::{Delivery, QpReceiver, Ruling};
use plait_wire::host::{Counter, CounterSet, Queue, Register, Rights, Segment};
use plait_wire::{Mtu, Operation, QpId, Write};

use super::atomic_gate::{AtomicGate, Front, Welcome};
use super::{ARRIVALS, Placer};
use crate::Cycle;
use crate::common::{Conveyor, Fifo, STAGES, Stages};
use crate::host::{Regions, Registers, Step};
use crate::items::{Extent, Incoming, Located, Order, Place, Placement, Ring, Sequel};

/// The receiving half of a connected QP.
#[derive(Clone, Debug)]
struct Qp {
    receiver: QpReceiver,
    epoch: u8,
    mtu: Mtu,
    domain: u16,
    ring: Ring,
    cq: u16,
}

#[derive(Debug)]
pub(crate) struct Responder {
    pub orders: Fifo<(QpId, Order)>,
    /// RC QPs that have failed, and are flushed as if by an order.
    pub failures: Fifo<QpId>,
    /// The oldest of those.
    failure: Fifo<QpId>,
    pub arrivals: Fifo<Incoming>,
    /// For each arrival that is a response: its request, if the sender has asked for it.
    pub located: Fifo<Option<Located>>,
    gate: AtomicGate,
    front: Front,
    qps: Vec<Option<Box<Qp>>>,
    stages: Stages,
    pipeline: Conveyor<(Placement, Extent)>,
}

impl Responder {
    pub fn new(qps: usize) -> Self {
        Self {
            orders: Fifo::new(16),
            // Deeper than the packets that can be under way behind the receiver.
            failures: Fifo::new(256),
            failure: Fifo::mailbox(),
            arrivals: Fifo::new(ARRIVALS).registered(),
            located: Fifo::new(ARRIVALS),
            gate: AtomicGate::new(qps),
            front: Front::Clear,
            qps: vec![None; qps],
            stages: Stages::new(qps),
            pipeline: Conveyor::new(STAGES),
        }
    }

    /// Returns the QP that has connected in this cycle, if one has.
    pub fn tick(
        &mut self,
        now: Cycle,
        step: Step,
        (registers, regions): (&Registers, &Regions),
        placer: &mut Placer,
        counts: &mut CounterSet,
    ) -> Option<QpId> {
        let mut connected = None;
        counts.insert_if(!placer.has_room(now), Counter::StallPlacement);
        if let Some((placement, extent)) = self.pipeline.take(now) {
            *counts |= placement.sequel.ruling.counter.map(CounterSet::from).unwrap_or_default();
            connected = placement.sequel.connect.map(|_| placement.sequel.qp);
            placer.push(now, placement, extent);
        }
        let may_enter = |qp| step != Step::Wipe && placer.has_room(now) && self.stages.may_enter(now, qp);
        let is_ready = |next: &Incoming| match next.headers.opcode.operation() {
            operation if operation.is_atomic() => self.gate.welcome != Welcome::Hold,
            operation => !operation.is_response() || self.located.is_valid(now),
        };
        self.front = self.arrivals.head(now).map_or(Front::Clear, |next| Front::Waits(next.qp));
        if let Some((qp, order)) = self.orders.pop_if(now, |&(qp, _)| may_enter(qp)) {
            self.stages.enter(now, qp);
            let sequel = self.obey(qp, order, registers);
            if sequel.connect.is_some() || sequel.cancel || sequel.ruling.completed.is_some() {
                self.pipeline.put(now, (Placement::of(sequel), Extent::EMPTY));
            }
        } else if let Some(incoming) = self
            .arrivals
            .pop_if(now, |next| step != Step::DrainReceive && may_enter(next.qp) && is_ready(next))
        {
            self.stages.enter(now, incoming.qp);
            let is_atomic = incoming.headers.opcode.operation().is_atomic();
            self.front = if is_atomic { Front::AtomicEnters(incoming.qp) } else { Front::Clear };
            let located = self.located.pop_if(now, |_| incoming.is_response()).flatten();
            let result = self.judge(incoming, located, registers, regions);
            self.pipeline.put(now, result);
        }
        connected
    }

    /// Ends a cycle that began with this many rows of the ingress buffer claimed.
    pub fn watch_atomics(&mut self, now: Cycle, rows: usize, atomic_left: Option<bool>) {
        self.gate.tick(now, [self.arrivals.level(now), rows], self.front, atomic_left);
    }

    pub fn has_no_failures(&self, now: Cycle) -> bool {
        self.failures.is_empty(now) && self.failure.is_empty(now)
    }

    /// Passes on the host's order, or else one for a QP that has failed.
    #[inline]
    pub fn take_order(&mut self, now: Cycle, order: Option<(QpId, Order)>) {
        if let Some(qp) = self.failures.pop_if(now, |_| self.failure.has_room(now)) {
            self.failure.push(now, qp);
        }
        let failure = || Some((self.failure.pop_if(now, |_| self.orders.has_room(now))?, Order::Flush));
        if let Some(order) = order.or_else(failure) {
            self.orders.push(now, order);
        }
    }

    fn obey(&mut self, qp: QpId, order: Order, registers: &Registers) -> Sequel {
        let entry = &mut self.qps[qp.index()];
        let mut sequel = Sequel { cq: entry.as_ref().map_or(0, |state| state.cq), ..Sequel::of(qp) };
        match (entry.as_mut(), order) {
            (None, Order::Connect) => {
                let ((first, ring, cq), settings) = (registers.queue(Queue::Receive), registers.settings());
                *entry = Some(Box::new(Qp {
                    receiver: QpReceiver::new(&settings, &registers.policy(), first),
                    epoch: registers.get(Register::QpEpoch) as u8,
                    mtu: settings.mtu,
                    domain: registers.get(Register::QpDomain) as u16,
                    ring,
                    cq,
                }));
                sequel.connect = Some(first.first_entry());
            }
            (Some(state), Order::Posted(tail)) => sequel.ruling.completed = state.receiver.post(tail),
            (Some(state), Order::Flush) => sequel.ruling.completed = state.receiver.flush(),
            (_, Order::Reset) => sequel.cancel = entry.take().is_some(),
            _ => {}
        }
        sequel
    }

    fn judge(
        &mut self,
        incoming: Incoming,
        located: Option<Located>,
        registers: &Registers,
        regions: &Regions,
    ) -> (Placement, Extent) {
        let Incoming { qp, mut headers, marked, trimmed, since, payload, rows } = incoming;
        let (rc, operation) = (headers.opcode.is_rc(), headers.opcode.operation());
        let Some(state) = self.qps[qp.index()]
            .as_mut()
            .filter(|state| state.epoch == headers.epoch && state.receiver.hears(rc))
        else {
            let ruling = Ruling { counter: Some(Counter::RxStale), ..Ruling::default() };
            return (
                Placement { rows, ..Placement::of(Sequel { operation, ruling, ..Sequel::of(qp) }) },
                Extent::EMPTY,
            );
        };

        if let Some(located) = located {
            (headers.offset, headers.address) = (located.offset, located.list);
        }
        let region = regions.find(&segment_of(&Write::of(&headers)), state.domain);
        let ruling = state.receiver.receive(&Delivery {
            headers: &headers,
            payload: payload.len() as u32,
            marked,
            trimmed,
            rights: region.map(|region| region.rights).unwrap_or_default(),
            sighting: located.map(|located| located.sighting),
            busy: self.gate.welcome == Welcome::Refuse,
            since,
            cnp_gap: registers.get(Register::CnpGap),
        });
        let Qp { mtu, domain, ring, cq, .. } = **state;
        let (psn, stamp) = (headers.psn, headers.stamp);
        let sequel = Sequel { rc, operation, psn, stamp, since, mtu, domain, cq, ruling, ..Sequel::of(qp) };
        let extent =
            if ruling.accept { extent_of(&sequel, payload.len() as u32, ring) } else { Extent::EMPTY };
        let entry_address = match operation.is_atomic() {
            true => ring.record_of(if ruling.replay { 0 } else { ruling.next_record }),
            false => ring.address_of(ruling.entry),
        };
        let compare = if operation.is_response() { headers.original } else { headers.compare };
        (Placement { payload, rows, entry_address, operand: headers.operand, compare, sequel }, extent)
    }
}

fn segment_of(message: &Write) -> Segment {
    Segment { address: message.address, length: message.length, key: message.key }
}

/// Where the bytes of an accepted packet go.
fn extent_of(sequel: &Sequel, payload: u32, ring: Ring) -> Extent {
    let message = &sequel.ruling.message;
    let (place, right) = match sequel.operation {
        Operation::Write => (Place::Segment(segment_of(message)), Rights::REMOTE_WRITE),
        Operation::Send if payload > 0 => {
            (Place::List(ring.list_of(sequel.ruling.entry)), Rights::LOCAL_WRITE)
        }
        operation if operation.is_atomic() => (Place::Segment(segment_of(message)), Rights::REMOTE_ATOMIC),
        // A response that is short must end its message, so even an empty one needs the list.
        operation if operation.is_response() => (Place::List(message.address), Rights::LOCAL_WRITE),
        _ => return Extent::EMPTY,
    };
    let is_word = sequel.operation.is_atomic() || sequel.operation == Operation::AtomicResponse;
    let exact = sequel.operation.is_response() && payload != sequel.mtu.bytes();
    Extent {
        place,
        offset: message.offset,
        len: if is_word { 8 } else { payload },
        exact,
        right,
        domain: sequel.domain,
    }
}
