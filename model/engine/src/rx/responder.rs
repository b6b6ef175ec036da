//! Takes arrivals and the host's orders through the region check and the receiver. Orders go first.

use plait_transport::{Arrival, Receiver};
use plait_wire::host::{Counter, CounterSet, Queue, ReceiveEntry, Register};
use plait_wire::{Body, Packet, QpId};

use crate::Cycle;
use crate::common::{Conveyor, Fifo, STAGES, Stages};
use crate::host::{Regions, Registers, Step};
use crate::items::{Completion, Incoming, Order, Placement, Reply, Ring, Sequel};

/// The receiving half of a connected QP.
#[derive(Clone, Debug)]
struct Qp {
    receiver: Receiver,
    flushed: bool,
    epoch: u8,
    ring: Ring,
    cq: u16,
}

#[derive(Debug)]
pub(crate) struct Responder {
    pub orders: Fifo<(QpId, Order)>,
    pub arrivals: Fifo<Incoming>,
    qps: Vec<Option<Qp>>,
    stages: Stages,
    pipeline: Conveyor<(Placement, Option<Counter>)>,
}

impl Responder {
    pub fn new(qps: usize) -> Self {
        Self {
            orders: Fifo::new(16),
            arrivals: Fifo::new(128),
            qps: vec![None; qps],
            stages: Stages::new(qps),
            pipeline: Conveyor::new(STAGES),
        }
    }

    pub fn tick(
        &mut self,
        now: Cycle,
        step: Step,
        (registers, regions): (&Registers, &Regions),
        placements: &mut Fifo<Placement>,
        counts: &mut CounterSet,
    ) {
        if let Some((placement, counter)) = self.pipeline.take(now) {
            placements.push(now, placement);
            *counts |= counter.map(CounterSet::from).unwrap_or_default();
        }
        let may_enter = |qp| step != Step::Wipe && placements.has_room(now) && self.stages.may_enter(now, qp);
        if let Some((qp, order)) = self.orders.pop_if(now, |&(qp, _)| may_enter(qp)) {
            self.stages.enter(now, qp);
            let sequel = self.obey(qp, order, registers);
            if sequel.connect || sequel.completion.is_some() {
                self.pipeline.put(now, (Placement { sequel, ..Placement::default() }, None));
            }
        } else if let Some(incoming) =
            self.arrivals.pop_if(now, |incoming| step != Step::DrainReceive && may_enter(incoming.packet.qp))
        {
            self.stages.enter(now, incoming.packet.qp);
            let result = self.judge(incoming, regions);
            self.pipeline.put(now, result);
        }
    }

    fn obey(&mut self, qp: QpId, order: Order, registers: &Registers) -> Sequel {
        let (entry, mut sequel) = (&mut self.qps[qp.index()], Sequel { qp, ..Sequel::default() });
        match (entry.as_mut(), order) {
            (None, Order::Connect) => {
                let (first, ring, cq) = registers.queue(Queue::Receive);
                let (receiver, epoch) =
                    (Receiver::new(&registers.settings(), first), registers.get(Register::QpEpoch));
                *entry = Some(Qp { receiver, flushed: false, epoch: epoch as u8, ring, cq });
                sequel.connect = true;
            }
            (Some(state), Order::Posted(tail)) => state.receiver.post(tail),
            (Some(state), Order::Flush) => state.flushed = true,
            (_, Order::Reset) => *entry = None,
            _ => {}
        }
        if let Some(Qp { receiver, flushed: true, cq, .. }) = entry {
            sequel.completion = receiver.flush().map(|completed| Completion { qp, cq: *cq, completed });
        }
        sequel
    }

    fn judge(&mut self, incoming: Incoming, regions: &Regions) -> (Placement, Option<Counter>) {
        let Incoming {
            packet: Packet { qp, epoch, psn, stamp, link, body },
            marked,
            trimmed,
            since,
            payload,
            rows,
        } = incoming;
        let mut placement =
            Placement { rows, sequel: Sequel { qp, psn, ..Sequel::default() }, ..Placement::default() };
        let Some(state) =
            self.qps[qp.index()].as_mut().filter(|state| !state.flushed && state.epoch == epoch)
        else {
            return (placement, Some(Counter::RxStale));
        };

        let write = if let Body::Write(write) = body { Some(write) } else { None };
        let start = write.and_then(|write| {
            regions.translate(write.key, write.address, write.length, |access| access.remote_write)
        });
        let (resend, permitted) = (stamp.resend, start.is_some());
        let arrival = Arrival { psn, link, resend, marked, write, payload: payload.len() as u32, permitted };
        let verdict =
            if trimmed { state.receiver.receive_trimmed(psn) } else { state.receiver.receive(&arrival) };

        if let Some(write) = write.filter(|_| verdict.place) {
            placement.address = start.unwrap_or(0).wrapping_add(write.offset.into());
            placement.payload = payload;
            placement.entry = write.immediate.map(|immediate| {
                let entry = ReceiveEntry { length: write.length, immediate: immediate.value };
                (state.ring.address_of(immediate.entry), entry.to_bytes())
            });
        }
        placement.sequel.reply = Some(Reply { stamp, lost: verdict.lost, since, feedback: verdict.feedback });
        placement.sequel.completion =
            verdict.completed.map(|completed| Completion { qp, cq: state.cq, completed });
        (placement, verdict.counter)
    }
}
