//! Releases the answers and the completions of packets whose writes have ended.

use plait_transport::{Answer, Completed, Reply};
use plait_wire::{Headers, Opcode, Operation, QpId, Ticks};

use super::holes::Holes;
use crate::common::{Fifo, Reorder};
use crate::items::{Cause, Completion, Mishap, Now, Order, Outgoing, Owed, Sequel};

/// The queues that it feeds.
pub(crate) struct Outlets<'a> {
    pub feedback: &'a mut Fifo<Outgoing>,
    pub owed: &'a mut Fifo<(QpId, Option<Owed>)>,
    pub notices: &'a mut Fifo<(QpId, Cause)>,
    pub completions: &'a mut Fifo<Completion>,
    pub failures: &'a mut Fifo<QpId>,
}

#[derive(Debug)]
pub(crate) struct Acknowledger {
    holes: Vec<Holes>,
    /// One sequel at a time; from its second cycle, with how long this NIC has held its packet.
    working: Option<(Sequel, Option<Ticks>)>,
    /// The QP that has failed as a whole in the last cycle.
    failed: Option<QpId>,
}

impl Acknowledger {
    pub fn new(qps: usize) -> Self {
        Self { holes: vec![Holes::default(); qps], working: None, failed: None }
    }

    #[inline]
    pub fn tick(&mut self, now: Now, writes: &mut Reorder<Sequel>, outlets: Outlets<'_>) {
        let cycle = now.cycle;
        if let Some(qp) = self.failed.take().filter(|_| outlets.failures.has_room(cycle)) {
            outlets.failures.push(cycle, qp);
        }
        let Outlets { feedback, owed, notices, completions, .. } = &outlets;
        match &mut self.working {
            None => {
                if writes.head(cycle).is_some()
                    && feedback.has_room(cycle)
                    && owed.has_room(cycle)
                    && notices.has_room(cycle)
                    && completions.has_room(cycle)
                    && let Some((sequel, failed)) = writes.pop(cycle)
                {
                    let mishap = if failed { Some(Mishap::Dma) } else { sequel.mishap };
                    self.working = Some((Sequel { mishap, ..sequel }, None));
                }
            }
            Some((sequel, waited @ None)) => {
                *waited = Some(now.clock.since(sequel.since));
                self.holes[sequel.qp.index()].note(sequel);
            }
            Some((sequel, Some(waited))) => {
                let holes = &mut self.holes[sequel.qp.index()];
                let has_ended = !holes.owes_completion(sequel);
                let completed = if has_ended { holes.amend(sequel) } else { holes.fail_receive() };
                release_completion(now, sequel, completed, outlets.completions);
                if has_ended {
                    if sequel.closing {
                        release(now, sequel, *waited, outlets);
                        self.failed = sequel.ruling.fatal.then_some(sequel.qp);
                    }
                    self.working = None;
                }
            }
        }
    }
}

fn release_completion(now: Now, sequel: &Sequel, completed: Option<Completed>, queue: &mut Fifo<Completion>) {
    if let Some(completed) = completed {
        queue.push(now.cycle, Completion { qp: sequel.qp, cq: sequel.cq, completed });
    }
}

fn release(now: Now, sequel: &Sequel, waited: Ticks, outlets: Outlets<'_>) {
    let (Sequel { qp, rc, psn, stamp, since, mtu, domain, ref ruling, .. }, now) = (*sequel, now.cycle);
    let (link, feedback) = (ruling.lost, ruling.feedback);
    let send = |opcode: Option<Opcode>, headers| {
        Outgoing::new(qp, Headers { opcode: opcode.unwrap_or_default(), ..headers }, since)
    };
    let (message, aeth) = (ruling.message, ruling.aeth);
    let owe =
        |operation, psn| Some(Owed { rc, operation, psn, stamp, link, since, mtu, domain, message, aeth });
    let mut answer = Answer { psn, stamp, lost: link, feedback };
    answer.stamp.hold(waited);

    match ruling.reply {
        Reply::None if sequel.cancel => outlets.owed.push(now, (qp, None)),
        Reply::None => {}
        Reply::Feedback => {
            let headers = Headers { psn, stamp, link, feedback, ..Headers::default() };
            outlets.feedback.push(now, send(Opcode::multipath(Operation::Feedback, false), headers));
        }
        Reply::Response => outlets.owed.push(now, (qp, owe(response_to(sequel.operation), psn))),
        Reply::Acknowledge => outlets.owed.push(now, (qp, owe(Operation::Acknowledge, feedback.cumulative))),
        Reply::Landed => outlets.notices.push(now, (qp, Cause::Landed(answer))),
        Reply::Ack => outlets.notices.push(now, (qp, Cause::Ack(answer))),
        Reply::Cnp => outlets.notices.push(now, (qp, Cause::Cnp)),
    }
    if ruling.notify {
        outlets.feedback.push(now, send(Opcode::rc(Operation::Cnp, true, true, false), Headers::default()));
    }
    if ruling.fatal {
        outlets.notices.push(now, (qp, Cause::Order(Order::Flush)));
    }
}

fn response_to(request: Operation) -> Operation {
    match request {
        Operation::Read => Operation::ReadResponse,
        Operation::PullProbe => Operation::ProbeResponse,
        _ => Operation::AtomicResponse,
    }
}
