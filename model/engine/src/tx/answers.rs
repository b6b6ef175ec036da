//! The feedback that waits for the sender.
//!
//! While feedback on short messages comes thick and fast, and has nothing to tell but that the next PSN has
//! arrived, each waits for the next and is replaced by it.

use plait_transport::Answer;
use plait_wire::{QpId, SizeClass, Status};

use crate::Cycle;
use crate::common::Fifo;
use crate::items::Cause;

/// Feedback comes thick and fast if it is at most this many cycles apart.
const PATIENCE: Cycle = 31;
/// A run ends before every multiple of this PSN.
const RUN: u32 = 8;

/// Feedback, with the QP and the epoch that it names.
pub(crate) type Named = (QpId, u8, Answer);

#[derive(Debug)]
pub(crate) struct Answers {
    pub(super) queue: Fifo<(QpId, Cause)>,
    /// What is in the input register.
    coming: Option<Named>,
    /// The last to leave that, and the cycle in which it did.
    last: Option<(Cycle, Named)>,
    /// That one has not gone into the queue; and it waits for its successor.
    holding: bool,
    waits: bool,
}

impl Answers {
    pub(super) fn new() -> Self {
        Self {
            queue: Fifo::with_slack(128, 2).registered().previewed(),
            coming: None,
            last: None,
            holding: false,
            waits: false,
        }
    }

    pub fn has_room(&self, now: Cycle) -> bool {
        self.queue.has_room(now)
    }

    /// Ends a cycle in which feedback may have come. Returns whether that of the last cycle replaced the one before.
    #[inline]
    pub fn tick(&mut self, now: Cycle, coming: Option<Named>) -> bool {
        if !self.holding && self.coming.is_none() && coming.is_none() {
            return false;
        }
        let next = std::mem::replace(&mut self.coming, coming);
        let is_recent = self.last.is_some_and(|(came, _)| now - came <= PATIENCE);
        let last = self.last.map(|(_, last)| last);
        let merges =
            self.holding && self.waits && last.zip(next).is_some_and(|(last, next)| follows(last, next));
        let stays = if next.is_some() { merges } else { self.waits && is_recent };
        if let Some((qp, epoch, answer)) = last.filter(|_| self.holding && !stays) {
            self.queue.push(now, (qp, Cause::Answer(answer, epoch)));
            self.holding = false;
        }
        if let Some(next @ (qp, _, answer)) = next {
            let is_run = is_recent && last.is_some_and(|(last_qp, ..)| last_qp == qp);
            self.waits = is_run && is_plain(&answer) && answer.psn.get() % RUN != RUN - 1;
            (self.last, self.holding) = (Some((now, next)), true);
        }
        merges
    }
}

fn is_plain(Answer { stamp, lost, feedback, .. }: &Answer) -> bool {
    (feedback.status, feedback.size, feedback.lag) == (Status::Ok, SizeClass::Short, 0)
        && !(feedback.marked || feedback.duplicate || feedback.overflow || lost.is_some() || stamp.resend)
}

fn follows(last: Named, next: Named) -> bool {
    let path = |(qp, epoch, answer): Named| (qp, epoch, answer.stamp.slot, answer.stamp.port);
    is_plain(&next.2) && path(last) == path(next) && last.2.psn + 1 == next.2.psn
}
