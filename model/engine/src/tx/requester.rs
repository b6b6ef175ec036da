//! Decides what every QP sends, and when: the sender with its scheduler, its timers and its send entries.

use plait_wire::host::{Counter, CounterSet};
use plait_wire::{QpId, Timestamp};

use super::alarms::Alarms;
use super::scheduler::Scheduler;
use super::sending::{Asked, Outcome, Qp};
use super::{Replier, Resolver, overhead};
use crate::common::{Conveyor, Fifo, Pacer, STAGES};
use crate::host::{Fetcher, Registers, Shelves, Step};
use crate::items::{Cause, Completion, Located, Now, Order, Turn};
use crate::{Config, Cycle};

/// An atomic counts as what could have come in the time that it takes its responder.
const ATOMIC_BYTES: usize = 20_480;

#[derive(Debug)]
pub(crate) struct Requester {
    pub scheduler: Scheduler,
    pub fetcher: Fetcher,
    /// Turns are given no faster than the link carries their packets and this NIC's answers.
    pub pacer: Pacer,
    /// READs are asked for, a piece at a time, no faster than the link can bring their responses. Its burst
    /// waits at the responders, and keeps the link full between two pieces.
    pub inbound: Pacer,
    /// Requests for responses are small, and need not wait behind this NIC's own responses. So turns go on
    /// until one has pushed, and then again when the pacer opens.
    pushed: bool,
    was_paid: bool,
    qps: Vec<Option<Box<Qp>>>,
    slots: usize,
    shelves: Shelves,
    alarms: Alarms,
    pipeline: Conveyor<Outcome>,
}

impl Requester {
    pub fn new(config: Config) -> Self {
        Self {
            scheduler: Scheduler::new(config.qps),
            fetcher: Fetcher::new(),
            pacer: Pacer::new(2048),
            inbound: Pacer::new(32_768),
            pushed: true,
            was_paid: true,
            qps: vec![None; config.qps],
            slots: config.slots,
            shelves: Shelves::new(config.qps),
            alarms: Alarms::new(config.qps),
            pipeline: Conveyor::new(STAGES),
        }
    }

    pub fn is_idle(&self, now: Cycle) -> bool {
        self.scheduler.faults.is_empty(now)
            && self.scheduler.fetched.is_empty(now)
            && self.fetcher.is_idle(now)
    }

    /// Takes an event into the pipeline, if there is room for all that it could do.
    pub fn admit(
        &mut self,
        now: Now,
        step: Step,
        registers: &Registers,
        resolver: &mut Resolver,
        room: bool,
        counts: &mut CounterSet,
    ) {
        self.fetcher.deliver(
            now.cycle,
            &mut self.shelves,
            &mut self.scheduler.fetched,
            &mut resolver.refetched,
        );
        if step == Step::Wipe {
            return;
        }
        if let Some(qp) = self.alarms.scan(now.clock).filter(|_| self.scheduler.timers.has_room(now.cycle)) {
            self.scheduler.timers.push(now.cycle, qp);
        }
        let may_fetch = step != Step::DrainTransmit && self.fetcher.fetches.has_room(now.cycle);
        let paid = self.pacer.is_open();
        let (link_free, path_free) = (paid || !self.pushed, may_fetch && resolver.jobs.has_room(now.cycle));
        self.pushed &= std::mem::replace(&mut self.was_paid, paid) || !paid;
        if !(link_free && path_free) && self.scheduler.turns.any_waits(now.cycle) {
            counts.insert(if link_free { Counter::StallTransmit } else { Counter::StallPacer });
        }
        let allowed = [step != Step::DrainReceive, link_free && path_free, self.inbound.is_open()];
        counts.insert_if(std::mem::take(&mut self.scheduler.was_crowded), Counter::StallSameQp);
        if !room {
            counts.insert(Counter::StallCompletion);
        } else if let Some((qp, cause)) = self.scheduler.pick(now.cycle, allowed) {
            let outcome = self.process(now.clock, qp, cause, may_fetch, registers);
            self.pipeline.put(now.cycle, outcome);
        }
    }

    /// Carries out the event that leaves the pipeline.
    pub fn retire(
        &mut self,
        now: Cycle,
        registers: &Registers,
        (resolver, replier): (&mut Resolver, &mut Replier),
        (completions, located): (&mut Fifo<Completion>, &mut Fifo<Option<Located>>),
        counts: &mut CounterSet,
    ) {
        let Some(outcome) = self.pipeline.take(now) else { return };
        let qp = outcome.qp;
        self.alarms.set(qp, outcome.deadline);
        if outcome.connected {
            self.alarms.include(qp);
        }
        replier.set_rate(qp, outcome.rate);
        if outcome.is_query {
            located.push(now, outcome.located);
        }
        if let Some(turn) = outcome.served {
            self.scheduler.turns.served(qp, turn);
        }
        for turn in outcome.turn.into_iter().chain(outcome.retry.then_some(Turn::Fresh)) {
            self.scheduler.turns.want(now, qp, turn);
        }
        if let Some(fetch) = outcome.fetch {
            self.fetcher.fetches.push(now, fetch);
        }
        if let Some((job, bytes)) = outcome.job {
            resolver.jobs.push(now, job);
            self.pacer.charge(bytes + overhead(job.rc, registers));
            self.inbound.charge(match outcome.asked {
                Some(Asked::Atomic) => ATOMIC_BYTES,
                Some(Asked::Bytes(bytes)) => bytes + overhead(job.rc, registers),
                None => 0,
            });
            self.pushed |= !outcome.pulls;
        }
        if let Some(completion) = outcome.completion {
            completions.push(now, completion);
        }
        *counts |= outcome.counts;
    }

    fn process(
        &mut self,
        clock: Timestamp,
        qp: QpId,
        cause: Cause,
        may_fetch: bool,
        registers: &Registers,
    ) -> Outcome {
        let served = if let Cause::Turn(turn) = cause { Some(turn) } else { None };
        let mut outcome =
            Outcome { qp, served, is_query: matches!(cause, Cause::Query { .. }), ..Outcome::default() };
        let entry = &mut self.qps[qp.index()];
        match (entry.as_deref_mut(), cause) {
            (Some(state), Cause::Order(Order::Reset)) => {
                state.prefetch.release(&mut self.shelves);
                *entry = None;
            }
            (Some(state), _) => {
                state.process(clock, cause, may_fetch, registers, &mut self.shelves, &mut outcome)
            }
            (None, Cause::Order(Order::Connect)) => {
                *entry = Some(Box::new(Qp::new(qp, self.slots, clock, registers)));
                outcome.connected = true;
            }
            (None, Cause::Answer(..) | Cause::Landed(_) | Cause::Ack(_)) => {
                outcome.counts.insert(Counter::StaleFeedback)
            }
            (None, _) => {}
        }
        outcome
    }
}
