//! The QPs that want a turn: a queue for each urgency, in which a QP stands at most once.

use plait_transport::Urgency;
use plait_wire::QpId;

use crate::Cycle;
use crate::common::Fifo;

#[derive(Debug)]
pub(super) struct Turns {
    /// By [`Urgency`].
    pub queues: [Fifo<QpId>; 2],
    queued: Vec<[bool; 2]>,
}

impl Turns {
    pub fn new(qps: usize) -> Self {
        Self { queues: [Fifo::new(qps), Fifo::new(qps)], queued: vec![[false; 2]; qps] }
    }

    /// A turn has reached the end of the sender's pipeline.
    pub fn served(&mut self, qp: QpId, urgency: Urgency) {
        self.queued[qp.index()][urgency as usize] = false;
    }

    pub fn want(&mut self, now: Cycle, qp: QpId, urgency: Urgency) {
        if !std::mem::replace(&mut self.queued[qp.index()][urgency as usize], true) {
            self.queues[urgency as usize].push(now, qp);
        }
    }
}
