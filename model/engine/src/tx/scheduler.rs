//! Queues the sender's events, and picks one a cycle whose QP is not already in the pipeline.

use plait_wire::QpId;

use super::turns::Turns;
use crate::Cycle;
use crate::common::{Fifo, Stages};
use crate::items::{Cause, Turn};
use crate::rx::ARRIVALS;

/// The fewest cycles from one turn to the next.
const TURN_SPACING: Cycle = 3;

/// The queues are in order of priority.
#[derive(Debug)]
pub(crate) struct Scheduler {
    pub orders: Fifo<(QpId, Cause)>,
    pub faults: Fifo<(QpId, Cause)>,
    pub fetched: Fifo<(QpId, Cause)>,
    pub notices: Fifo<(QpId, Cause)>,
    pub queries: Fifo<(QpId, Cause)>,
    pub answers: Fifo<(QpId, Cause)>,
    pub(super) turns: Turns,
    pub(super) timers: Fifo<QpId>,
    stages: Stages,
    next_turn: Cycle,
}

impl Scheduler {
    pub fn new(qps: usize) -> Self {
        Self {
            orders: Fifo::new(16),
            faults: Fifo::new(8),
            fetched: Fifo::with_slack(8, 1),
            notices: Fifo::new(8),
            queries: Fifo::new(ARRIVALS),
            answers: Fifo::new(128),
            turns: Turns::new(qps),
            timers: Fifo::new(4),
            stages: Stages::new(qps),
            next_turn: 0,
        }
    }

    /// It may be allowed feedback, turns, and among those pulls.
    pub fn pick(
        &mut self,
        now: Cycle,
        [allow_answer, allow_turn, allow_pull]: [bool; 3],
    ) -> Option<(QpId, Cause)> {
        let (qp, cause) =
            self.choose(now, [allow_answer, allow_turn && self.next_turn <= now, allow_pull])?;
        self.stages.enter(now, qp);
        if let Cause::Turn(_) = cause {
            self.next_turn = now + TURN_SPACING;
        }
        Some((qp, cause))
    }

    #[inline]
    fn choose(
        &mut self,
        now: Cycle,
        [allow_answer, allow_turn, allow_pull]: [bool; 3],
    ) -> Option<(QpId, Cause)> {
        let is_free = |qp: &QpId| self.stages.may_enter(now, *qp);
        let sources = [
            (&mut self.orders, true),
            (&mut self.faults, true),
            (&mut self.fetched, true),
            (&mut self.notices, true),
            (&mut self.queries, true),
            (&mut self.answers, allow_answer),
        ];
        for (source, allowed) in sources {
            if let Some(event) = source.pop_if(now, |(qp, _)| allowed && is_free(qp)) {
                return Some(event);
            }
        }
        for turn in [Turn::Repair, Turn::Pull, Turn::Fresh] {
            let allowed = allow_turn && (allow_pull || turn != Turn::Pull);
            if let Some(qp) = self.turns.queues[turn as usize].pop_if(now, |qp| allowed && is_free(qp)) {
                return Some((qp, Cause::Turn(turn)));
            }
        }
        self.timers.pop_if(now, is_free).map(|qp| (qp, Cause::Timer))
    }
}
