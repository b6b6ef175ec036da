//! Decides what every QP sends, and when: the sender with its scheduler, its timers and its send entries.

use plait_transport::{Actions, Event, Offer, Sender, Transmit, Urgency};
use plait_wire::host::{Counter, CounterSet, Queue, Register, Verb};
use plait_wire::{DATA_OVERHEAD, IMMEDIATE_OVERHEAD, Mtu, QpId, Timestamp};

use super::alarms::Alarms;
use super::scheduler::Scheduler;
use super::{Framer, Resolver};
use crate::common::{Conveyor, Fifo, Pacer, STAGES};
use crate::host::{Fetcher, Prefetch, Registers, Shelves, Step};
use crate::items::{Cause, Completion, Fetch, Job, Now, Order, Request};
use crate::{Config, Cycle};

/// The sending half of a connected QP.
#[derive(Clone, Debug)]
struct Qp {
    sender: Sender,
    prefetch: Prefetch,
    epoch: u8,
    cq: u16,
}

/// What an event does when it leaves the pipeline.
#[derive(Debug, Default)]
struct Outcome {
    qp: QpId,
    connected: bool,
    served: Option<Urgency>,
    turn: Option<Urgency>,
    /// A fetch had to be put off, so the QP needs another event.
    retry: bool,
    deadline: Option<Timestamp>,
    fetch: Option<Fetch>,
    /// With its time on the link, in bytes.
    job: Option<(Job, usize)>,
    completion: Option<Completion>,
    counts: CounterSet,
}

#[derive(Debug)]
pub(crate) struct Requester {
    pub scheduler: Scheduler,
    pub fetcher: Fetcher,
    /// Turns are given no faster than the link carries their packets and this NIC's feedback.
    pub pacer: Pacer,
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
        let allow_turn = self.pacer.is_open() && may_fetch && resolver.jobs.has_room(now.cycle);
        if room
            && let Some((qp, cause)) = self.scheduler.pick(now.cycle, step != Step::DrainReceive, allow_turn)
        {
            let outcome = self.process(now.clock, qp, cause, may_fetch, registers);
            self.pipeline.put(now.cycle, outcome);
        }
    }

    /// Carries out the event that leaves the pipeline.
    pub fn retire(
        &mut self,
        now: Cycle,
        registers: &Registers,
        (resolver, framer): (&mut Resolver, &mut Framer),
        completions: &mut Fifo<Completion>,
        counts: &mut CounterSet,
    ) {
        let Some(outcome) = self.pipeline.take(now) else { return };
        let qp = outcome.qp;
        self.alarms.set(qp, outcome.deadline);
        if outcome.connected {
            self.alarms.include(qp);
            framer.connect(qp, registers.peer());
        }
        if let Some(urgency) = outcome.served {
            self.scheduler.turns.served(qp, urgency);
        }
        for urgency in outcome.turn.into_iter().chain(outcome.retry.then_some(Urgency::Fresh)) {
            self.scheduler.turns.want(now, qp, urgency);
        }
        if let Some(fetch) = outcome.fetch {
            self.fetcher.fetches.push(now, fetch);
        }
        if let Some((job, bytes)) = outcome.job {
            resolver.jobs.push(now, job);
            self.pacer.charge(bytes);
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
        let served = if let Cause::Turn(urgency) = cause { Some(urgency) } else { None };
        let mut outcome = Outcome { qp, served, ..Outcome::default() };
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
            (None, _) => outcome.counts.insert_if(matches!(cause, Cause::Answer(..)), Counter::StaleFeedback),
        }
        outcome
    }
}

impl Qp {
    fn new(qp: QpId, slots: usize, clock: Timestamp, registers: &Registers) -> Self {
        let (first, ring, cq) = registers.queue(Queue::Send);
        Self {
            sender: Sender::new(registers.settings(), slots, first, clock),
            prefetch: Prefetch::new(qp, ring, first.first_entry()),
            epoch: registers.get(Register::QpEpoch) as u8,
            cq,
        }
    }

    fn process(
        &mut self,
        clock: Timestamp,
        cause: Cause,
        may_fetch: bool,
        registers: &Registers,
        shelves: &mut Shelves,
        outcome: &mut Outcome,
    ) {
        let request = self.prefetch.current(&self.sender, shelves);
        let offer = request.map(|request| self.offer(&request));
        let event = match cause {
            Cause::Order(Order::Posted(tail)) => Event::Posted(tail),
            Cause::Order(Order::Flush) => Event::Flush,
            Cause::Order(Order::Cap) => {
                Event::Cap(registers.get(Register::CapSlot) as u8, registers.get(Register::CapGap) as u16)
            }
            Cause::Order(_) => Event::Poll,
            Cause::Fault(psn, status) => Event::Fault(psn, status),
            Cause::Fetched(count) => {
                self.prefetch.arrive(count);
                Event::Poll
            }
            Cause::Answer(answer, epoch) if epoch == self.epoch => Event::Answer(answer),
            Cause::Answer(..) => {
                outcome.counts.insert(Counter::StaleFeedback);
                Event::Poll
            }
            Cause::Turn(_) => Event::Turn(offer),
            Cause::Timer => Event::Timer,
        };
        let Actions { transmit, completed, turn, wake, counters } = self.sender.step(clock, &event);
        outcome.turn = turn;
        outcome.deadline = wake.map(|ticks| clock + ticks);
        outcome.completion = completed.map(|completed| Completion { qp: outcome.qp, cq: self.cq, completed });
        outcome.counts |= counters;
        if let Some(transmit) = transmit {
            self.dispatch(transmit, request.zip(offer), outcome);
        }

        // An event makes one fetch at most, and a resend may need it.
        if !self.prefetch.is_due(&self.sender) {
            self.prefetch.tidy(&self.sender, shelves);
        } else if may_fetch && !transmit.is_some_and(|transmit| transmit.stamp.resend) {
            outcome.fetch = Some(self.prefetch.fetch(&self.sender, shelves));
        } else {
            outcome.retry = true;
        }
    }

    fn mtu(&self) -> Mtu {
        self.sender.settings().mtu
    }

    fn offer(&self, request: &Request) -> Offer {
        let rest = request.entry.length - self.sender.cursor().packet * self.mtu().bytes();
        Offer { payload: rest.min(self.mtu().bytes()), last: rest <= self.mtu().bytes() }
    }

    /// Makes the job for a packet, given what was at the cursor before it was sent.
    fn dispatch(&self, transmit: Transmit, at_cursor: Option<(Request, Offer)>, outcome: &mut Outcome) {
        let (request, offer) = at_cursor.unwrap_or((Request::default(), Offer { payload: 0, last: false }));
        let mut job = Job { qp: outcome.qp, transmit, mtu: self.mtu(), request: Some(request) };
        let bytes = match transmit.position {
            None => 0,
            // A resend's length is not known yet, and counts as full.
            Some(position) if transmit.stamp.resend => {
                if position.entry != self.sender.cursor().entry {
                    (job.request, outcome.fetch) = (None, Some(self.prefetch.refetch(position.entry)));
                }
                self.mtu().bytes() as usize
            }
            Some(_) => {
                let has_immediate = offer.last && request.entry.verb == Some(Verb::WriteImmediate);
                offer.payload.next_multiple_of(4) as usize
                    + if has_immediate { IMMEDIATE_OVERHEAD } else { 0 }
            }
        };
        outcome.job = Some((job, bytes + DATA_OVERHEAD));
    }
}
