//! The QPs that want a turn: a queue for each kind of turn, in which a QP stands at most once.

use plait_wire::QpId;

use crate::Cycle;
use crate::common::Fifo;
use crate::items::Turn;

#[derive(Debug)]
pub(super) struct Turns {
    /// By [`Turn`].
    pub queues: [Fifo<QpId>; 3],
    queued: Vec<[bool; 3]>,
}

impl Turns {
    pub fn new(qps: usize) -> Self {
        Self {
            queues: std::array::from_fn(|_| Fifo::new(qps).with_shortcut().previewed()),
            queued: vec![[false; 3]; qps],
        }
    }

    /// A turn has reached the end of the sender's pipeline.
    pub fn served(&mut self, qp: QpId, turn: Turn) {
        self.queued[qp.index()][turn as usize] = false;
    }

    pub fn any_waits(&self, now: Cycle) -> bool {
        self.queues.iter().any(|queue| queue.is_valid(now))
    }

    pub fn want(&mut self, now: Cycle, qp: QpId, turn: Turn) {
        if !std::mem::replace(&mut self.queued[qp.index()][turn as usize], true) {
            self.queues[turn as usize].push(now, qp);
        }
    }
}
