//! Queues the sender's events, and picks one a cycle whose QP is not already in the pipeline.

use plait_wire::QpId;

use super::answers::Answers;
use super::patience::{Patience, Sources, each};
use super::turns::Turns;
use crate::Cycle;
use crate::common::{Fifo, Stages};
use crate::items::{Cause, Turn};
use crate::rx::ARRIVALS;

/// The fewest cycles from one turn to the next.
const TURN_SPACING: Cycle = 3;

/// The sources that are not queues of whole events.
const REPAIR: usize = 6;
const PULL: usize = 7;
const FRESH: usize = 8;
const TIMER: usize = 9;
const TURNS: Sources = 1 << REPAIR | 1 << PULL | 1 << FRESH;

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
    patience: Patience,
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
            patience: Patience::default(),
            stages: Stages::new(qps),
            was_crowded: false,
            next_turn: 0,
        }
    }

    /// It may be allowed feedback, turns, and among those pulls.
    pub fn pick(&mut self, now: Cycle, allowed: [bool; 3]) -> Option<(QpId, Cause)> {
        let able = self.able(now, allowed);
        let spaced = if self.next_turn <= now { able } else { able & !TURNS };
        let may_go = self.patience.judge(now, able) & spaced;
        let chosen = each(may_go).find_map(|source| Some((source, self.pop(now, source)?)));
        self.was_crowded = spaced != 0 && chosen.is_none();
        let (source, (qp, cause)) = chosen?;
        self.patience.has_gone(source);
        self.stages.enter(now, qp);
        if let Cause::Turn(_) = cause {
            self.next_turn = now + TURN_SPACING;
        }
        Some((qp, cause))
    }

    /// The sources that have a head, and are allowed.
    #[inline]
    fn able(&self, now: Cycle, [allow_answer, allow_turn, allow_pull]: [bool; 3]) -> Sources {
        let turn_waits = |turn: Turn| allow_turn && self.turns.queues[turn as usize].is_valid(now);
        let sources = [
            self.orders.is_valid(now),
            self.faults.is_valid(now),
            self.fetched.is_valid(now),
            self.notices.is_valid(now),
            self.queries.is_valid(now),
            allow_answer && self.answers.queue.is_valid(now),
            turn_waits(Turn::Repair),
            allow_pull && turn_waits(Turn::Pull),
            turn_waits(Turn::Fresh),
            self.timers.is_valid(now),
        ];
        sources.iter().rev().fold(0, |later, &is_able| later << 1 | Sources::from(is_able))
    }

    /// Takes a source's head, if its QP may enter.
    fn pop(&mut self, now: Cycle, source: usize) -> Option<(QpId, Cause)> {
        let is_free = |qp: &QpId| self.stages.may_enter(now, *qp);
        let turn = match source {
            REPAIR => Turn::Repair,
            PULL => Turn::Pull,
            FRESH => Turn::Fresh,
            TIMER => return self.timers.pop_if(now, is_free).map(|qp| (qp, Cause::Timer)),
            _ => {
                let Self { orders, faults, fetched, notices, queries, answers, .. } = self;
                let queues = [orders, faults, fetched, notices, queries, &mut answers.queue];
                return queues[source].pop_if(now, |(qp, _)| is_free(qp));
            }
        };
        self.turns.queues[turn as usize].pop_if(now, is_free).map(|qp| (qp, Cause::Turn(turn)))
    }
}
