//! The sender of a standard RC QP. It has the multipath sender's scoreboard and timers, with one path and no
//! window. It goes back by declaring everything lost.

use plait_wire::host::{Counter, CounterSet};
use plait_wire::{Stamp, Status, Timestamp, rnr_ticks};

use crate::queue::SendQueue;
use crate::timers::Timers;
use crate::{Actions, Answer, Event, Offer, Settings, Transmit, Urgency};

#[derive(Clone, Debug)]
pub(crate) struct RcSender {
    pub settings: Settings,
    pub queue: SendQueue,
    timers: Timers,
    /// Since the last progress or timeout.
    gone_back: bool,
}

impl RcSender {
    pub fn new(settings: Settings, queue: SendQueue) -> Self {
        Self { settings, queue, timers: Timers::default(), gone_back: false }
    }

    /// Takes one event, after [`SendQueue::elapse`]. A turn sends only if the rate limiter has `allowed` it.
    pub fn step(&mut self, now: Timestamp, elapsed: u32, event: &Event, allowed: bool) -> Actions {
        self.timers.elapse(elapsed);
        if let Some(actions) = self.queue.wind_up(event) {
            return actions;
        }
        let mut actions = Actions::default();
        match *event {
            Event::Turn(offer) => actions.transmit = self.turn(now, offer, allowed, &mut actions.counters),
            Event::Answer(ref answer) => self.answer(answer, &mut actions),
            Event::Timer => self.timer(&mut actions.counters),
            _ => self.queue.obey(event, &mut actions.counters),
        }
        // Nothing else would make it try again a packet that it could not send.
        if let Event::Fault(psn, _) = *event {
            self.queue.scoreboard.lose(psn, true);
        }
        if !self.queue.is_running() {
            return Actions { turn: Some(Urgency::Repair), ..actions };
        }
        let blocked = matches!(event, Event::Turn(_)) && actions.transmit.is_none();
        actions.turn = self.queue.urgency().filter(|_| !blocked && !self.timers.paused());
        actions.wake = self.timers.next(self.queue.scoreboard.outstanding() > 0, false);
        actions
    }

    fn turn(
        &mut self,
        now: Timestamp,
        offer: Option<Offer>,
        allowed: bool,
        counters: &mut CounterSet,
    ) -> Option<Transmit> {
        let scoreboard = &self.queue.scoreboard;
        let resend = self.queue.urgency()? == Urgency::Repair;
        let psn = scoreboard.first_lost().unwrap_or(scoreboard.next());
        let wait = if self.timers.waiting_for_receiver() {
            Counter::WaitRnr
        } else if psn.ahead_of(scoreboard.cumulative()) >= self.settings.span {
            Counter::WaitSpan
        } else if !resend && offer.is_none() {
            Counter::WaitFetch
        } else if !allowed {
            Counter::WaitLimiter
        } else {
            counters.insert(if resend { Counter::TxResends } else { Counter::TxData });
            if scoreboard.outstanding() == 0 {
                self.timers.progress(&self.settings);
            }
            let position = Some(self.queue.send(psn, offer.filter(|_| !resend)));
            return Some(Transmit {
                psn,
                stamp: Stamp { sent: now, resend, ..Stamp::default() },
                link: None,
                position,
            });
        };
        counters.insert(wait);
        None
    }

    fn answer(&mut self, answer: &Answer, actions: &mut Actions) {
        let (Answer { psn, feedback, .. }, scoreboard) = (*answer, &mut self.queue.scoreboard);
        let Some(advance) = scoreboard.advance_for(answer) else {
            return actions.counters.insert(Counter::StaleFeedback);
        };
        let (is_open, oldest) =
            (scoreboard.is_outstanding(psn), psn.ahead_of(scoreboard.cumulative()) == advance);
        let not_ready = is_open && feedback.status == Status::NotReady;
        // One loss can draw many NAKs and stray responses. Only the first is heeded.
        self.gone_back &= advance == 0;
        let gap = is_open && feedback.overflow && !std::mem::replace(&mut self.gone_back, true);
        scoreboard.slide(advance);
        if gap || not_ready {
            scoreboard.lose_all();
            actions.counters.insert(Counter::GoBacks);
        }
        if advance > 0 {
            self.timers.progress(&self.settings);
        }
        actions.completed = self.queue.complete(advance);
        if not_ready {
            let delay = rnr_ticks(feedback.lag as u8);
            if !self.timers.waiting_for_receiver() && !self.timers.refused(&self.settings, delay, oldest) {
                self.queue.fail(Status::NotReadyExceeded, &mut actions.counters);
            }
        } else if feedback.status != Status::Ok && is_open && oldest {
            self.queue.fail(feedback.status, &mut actions.counters);
        }
    }

    fn timer(&mut self, counters: &mut CounterSet) {
        if self.queue.scoreboard.outstanding() > 0
            && let Some(survives) = self.timers.take_timeout(&self.settings, false)
        {
            counters.insert(Counter::Timeouts);
            self.queue.scoreboard.lose_all();
            self.gone_back = false;
            if !survives {
                self.queue.fail(Status::RetryExceeded, counters);
            }
        }
    }
}
