//! Releases the feedback and the completions of packets whose writes have ended.
//!
//! The bitmap has already counted a packet whose write then fails. So each QP's earliest such PSN is
//! kept here, and nothing from it on is ever acknowledged or completed as good.

use plait_wire::{Body, Psn, Status};

use crate::Cycle;
use crate::common::{Conveyor, Fifo, Reorder};
use crate::items::{Completion, Outgoing, Reply, Sequel};

#[derive(Debug)]
pub(crate) struct Acknowledger {
    holes: Vec<Option<Psn>>,
    /// One sequel at a time.
    working: Conveyor<Sequel>,
}

impl Acknowledger {
    pub fn new(qps: usize) -> Self {
        Self { holes: vec![None; qps], working: Conveyor::new(2) }
    }

    pub fn tick(
        &mut self,
        now: Cycle,
        writes: &mut Reorder<Sequel>,
        feedback: &mut Fifo<Outgoing>,
        completions: &mut Fifo<Completion>,
    ) {
        if self.working.is_empty() {
            if feedback.has_room(now)
                && completions.has_room(now)
                && let Some((sequel, failed)) = writes.pop(now)
            {
                let sequel = self.amend(sequel, failed);
                self.working.put(now, sequel);
            }
        } else if let Some(Sequel { qp, psn, reply, completion, .. }) = self.working.take(now) {
            if let Some(Reply { stamp, lost, since, feedback: body }) = reply {
                let body = Body::Feedback(body);
                feedback.push(now, Outgoing { qp, psn, stamp, link: lost, body, since, status: Status::Ok });
            }
            if let Some(completion) = completion {
                completions.push(now, completion);
            }
        }
    }

    fn amend(&mut self, mut sequel: Sequel, failed: bool) -> Sequel {
        let hole = &mut self.holes[sequel.qp.index()];
        if sequel.connect {
            *hole = None;
        } else if failed && hole.is_none_or(|hole| sequel.psn.is_before(hole)) {
            *hole = Some(sequel.psn);
        }
        if let (Some(hole), Some(Reply { feedback, .. })) = (*hole, &mut sequel.reply) {
            feedback.received = 0;
            if hole == sequel.psn {
                feedback.status = Status::RemoteDma;
            }
            if hole.is_before(feedback.cumulative) {
                feedback.cumulative = hole;
                if let Some(Completion { completed, .. }) = &mut sequel.completion {
                    completed.status = Status::LocalDma;
                }
            }
        }
        sequel
    }
}
