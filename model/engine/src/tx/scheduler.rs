//! Queues the sender's events, and picks one a cycle whose QP is not already in the pipeline.

use plait_wire::QpId;

use super::answers::Answers;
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
    pub answers: Answers,
    pub(super) turns: Turns,
    pub(super) timers: Fifo<QpId>,
    /// At the last pick, all that was allowed to enter waited for its own QP.
    pub(super) was_crowded: bool,
    stages: Stages,
    next_turn: Cycle,
}

impl Scheduler {
    pub fn new(qps: usize) -> Self {
        Self {
            orders: Fifo::new(16).previewed(),
            faults: Fifo::new(8).previewed(),
            fetched: Fifo::with_slack(8, 1).previewed(),
            notices: Fifo::new(8).previewed(),
            queries: Fifo::new(ARRIVALS).previewed(),
            answers: Answers::new(),
            turns: Turns::new(qps),
            timers: Fifo::new(4).previewed(),
            stages: Stages::new(qps),
            was_crowded: false,
            next_turn: 0,
        }
    }

    /// It may be allowed feedback, turns, and among those pulls.
    pub fn pick(
        &mut self,
        now: Cycle,
        [allow_answer, allow_turn, allow_pull]: [bool; 3],
    ) -> Option<(QpId, Cause)> {
        let (allowed, mut is_crowded) =
            ([allow_answer, allow_turn && self.next_turn <= now, allow_pull], false);
        let chosen = self.choose(now, allowed, &mut is_crowded);
        self.was_crowded = is_crowded && chosen.is_none();
        let (qp, cause) = chosen?;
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
        any_waits: &mut bool,
    ) -> Option<(QpId, Cause)> {
        let mut is_free = |qp: &QpId| {
            *any_waits = true;
            self.stages.may_enter(now, *qp)
        };
        let sources = [
            (&mut self.orders, true),
            (&mut self.faults, true),
            (&mut self.fetched, true),
            (&mut self.notices, true),
            (&mut self.queries, true),
            (&mut self.answers.queue, allow_answer),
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
