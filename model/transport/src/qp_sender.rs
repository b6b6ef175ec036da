//! The sending half of a QP, for every verb and both modes.

use plait_wire::host::{Counter, CounterSet};
use plait_wire::{Feedback, Psn, RC_OVERHEAD, Timestamp};

use crate::dcqcn::Dcqcn;
use crate::ordering::Ordering;
use crate::queue::SendQueue;
use crate::rc_sender::RcSender;
use crate::signals::Signals;
use crate::{Actions, Answer, Event, Offer, Policy, Position, Sender, Settings, Sighting, Terms, Tuning};

/// Something that happens to a [`QpSender`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stimulus {
    /// Any event but a turn. An answer is the peer's: feedback, or an ACK or NAK in that form.
    Event(Event),
    /// It may send one packet. There is no offer if nothing is posted or the entry is not at hand.
    Turn(Option<(Offer, Terms)>),
    /// This NIC's own feedback on a response.
    Landed(Answer),
    /// A CNP has come.
    Cnp,
}

#[derive(Clone, Debug)]
enum Mode {
    Multipath(Box<Sender>),
    Rc(Box<RcSender>, Dcqcn),
}

/// The state of a QP's sender.
#[derive(Clone, Debug)]
pub struct QpSender {
    mode: Mode,
    ordering: Ordering,
    signals: Signals,
}

impl QpSender {
    /// A sender with `slots` path slots (4, 8 or 16), whose first packet will have the PSN `first`.
    pub fn new(settings: Settings, policy: &Policy, slots: usize, first: Psn, now: Timestamp) -> Self {
        let mode = if policy.rc {
            Mode::Rc(Box::new(RcSender::new(settings, SendQueue::new(first, now))), Dcqcn::default())
        } else {
            Mode::Multipath(Box::new(Sender::new(settings, slots, first, now)))
        };
        Self { mode, ordering: Ordering::new(policy.read_limit, policy.rc), signals: Signals::default() }
    }

    /// Its settings.
    pub fn settings(&self) -> &Settings {
        match &self.mode {
            Mode::Multipath(sender) => sender.settings(),
            Mode::Rc(sender, _) => &sender.settings,
        }
    }

    /// The first packet that has never been sent.
    pub fn cursor(&self) -> Position {
        self.mode.queue().cursor
    }

    /// The index after the last posted request.
    pub fn tail(&self) -> u16 {
        self.mode.queue().tail
    }

    /// Whether it has neither failed nor been flushed.
    pub fn is_running(&self) -> bool {
        self.mode.queue().is_running()
    }

    /// Whether it is in RC mode.
    pub fn is_rc(&self) -> bool {
        matches!(self.mode, Mode::Rc(..))
    }

    /// Whether the requests that it has sent last are READs or atomics.
    pub fn is_pulling(&self) -> bool {
        self.ordering.is_pulling()
    }

    /// Its DCQCN rate, while it runs below line rate.
    pub fn rate(&self) -> Option<u32> {
        match &self.mode {
            Mode::Rc(sender, dcqcn) if sender.queue.is_running() => dcqcn.rate(),
            _ => None,
        }
    }

    /// What it knows of a response, if it has asked for one. The position holds if it still waits for it.
    pub fn locate(&mut self, psn: Psn) -> Option<(Sighting, Position)> {
        let SendQueue { scoreboard, requests, .. } =
            Some(self.mode.queue()).filter(|queue| queue.is_running())?;
        let at = if scoreboard.is_outstanding(psn) { psn.ahead_of(scoreboard.cumulative()) } else { 0 };
        Some((self.ordering.sight(psn, scoreboard)?, requests.locate(at)))
    }

    /// Takes one event.
    pub fn step(&mut self, now: Timestamp, tuning: &Tuning, stimulus: &Stimulus) -> Actions {
        let (event, was_running) = (self.translate(stimulus), self.is_running());
        let mut actions = match &mut self.mode {
            Mode::Multipath(sender) => sender.step(now, &event),
            Mode::Rc(sender, dcqcn) => {
                let elapsed = sender.queue.elapse(now);
                sender.step(now, elapsed, &event, dcqcn.step(tuning, elapsed, *stimulus == Stimulus::Cnp))
            }
        };
        actions.completed = self.signals.filter(actions.completed, was_running && !self.is_running());
        if let Stimulus::Turn(offer) = *stimulus {
            self.after_turn(offer, &mut actions);
        }
        if let Mode::Rc(sender, dcqcn) = &self.mode
            && sender.queue.is_running()
        {
            actions.wake = if actions.counters.contains(Counter::WaitLimiter) {
                Some(sender.settings.packet_time)
            } else {
                actions.wake.into_iter().chain(dcqcn.wake()).min()
            };
        }
        actions
    }

    fn translate(&self, stimulus: &Stimulus) -> Event {
        let SendQueue { cursor, scoreboard, requests, .. } = self.mode.queue();
        match *stimulus {
            Stimulus::Turn(offer) => {
                let allows =
                    |terms| self.ordering.allows(terms, *cursor, requests.head(), scoreboard.outstanding());
                Event::Turn(offer.filter(|&(_, terms)| allows(terms)).map(|(offer, _)| offer))
            }
            // Only this NIC knows which responses have landed.
            Stimulus::Event(Event::Answer(answer)) if self.is_pulling() => {
                let feedback =
                    Feedback { cumulative: scoreboard.cumulative(), received: 0, ..answer.feedback };
                Event::Answer(Answer { feedback, ..answer })
            }
            Stimulus::Event(event) => event,
            Stimulus::Landed(answer) => Event::Answer(answer),
            Stimulus::Cnp => Event::Poll,
        }
    }

    fn after_turn(&mut self, offer: Option<(Offer, Terms)>, actions: &mut Actions) {
        if offer.is_some() && actions.counters.contains(Counter::WaitFetch) {
            actions.counters = CounterSet::from(Counter::WaitOrder);
        }
        // A resend's length is not known yet, and counts as full.
        let mut payload = self.settings().mtu.bytes();
        if let Some((offer, terms)) = offer.filter(|_| actions.counters.contains(Counter::TxData)) {
            payload = offer.payload;
            self.ordering.sent(terms);
            if offer.last && !terms.unsignalled {
                self.signals.sent(self.cursor().entry);
            }
        }
        if let (Mode::Rc(_, dcqcn), Some(_)) = (&mut self.mode, actions.transmit) {
            dcqcn.charge(RC_OVERHEAD as u32 + if self.ordering.is_pulling() { 0 } else { payload });
        }
    }
}

impl Mode {
    fn queue(&self) -> &SendQueue {
        match self {
            Self::Multipath(sender) => &sender.queue,
            Self::Rc(sender, _) => &sender.queue,
        }
    }
}
