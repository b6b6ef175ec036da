//! The sending half of a QP.

use plait_wire::host::{Counter, CounterSet};
use plait_wire::{Feedback, Psn, Stamp, Status, Ticks, Timestamp};

use crate::delay::Delay;
use crate::loss::{Evidence, Loss};
use crate::mechanism::Off;
use crate::paths::{Judgement, Paths, Route};
use crate::reach::Reach;
use crate::requests::Requests;
use crate::scoreboard::Scoreboard;
use crate::timers::Timers;
use crate::window::Window;
use crate::{Completed, Mechanism, Position, Settings};

/// A feedback packet, as the sender needs to know it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Answer {
    /// The PSN of the packet answered.
    pub psn: Psn,
    /// That packet's stamp.
    pub stamp: Stamp,
    /// The PSN before it on its path, if that never arrived.
    pub lost: Option<Psn>,
    /// The rest.
    pub feedback: Feedback,
}

impl Answer {
    /// The packet lagged by half the bitmap, which is bad whether or not it was marked.
    pub(crate) fn is_late(&self, settings: &Settings) -> bool {
        u32::from(self.feedback.lag) > settings.bitmap / 2
    }
}

/// The packet at [`Sender::cursor`], which is the next to be sent for the first time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Offer {
    /// Bytes of payload.
    pub payload: u32,
    /// It ends its message.
    pub last: bool,
}

/// Something that happens to a sender.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// The send entries before this index are posted.
    Posted(u16),
    /// It may send one packet. There is no offer if nothing is posted or the entry is not at hand.
    Turn(Option<Offer>),
    /// Feedback has arrived.
    Answer(Answer),
    /// The time given in [`Actions::wake`] may have passed.
    Timer,
    /// This NIC could not send a packet.
    Fault(Psn, Status),
    /// Software sets the fewest ticks per full packet on a slot.
    Cap(u8, u16),
    /// Software stops the QP and flushes its requests.
    Flush,
    /// Nothing has happened, but the caller wants [`Actions`].
    Poll,
}

/// A packet to send.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transmit {
    /// Its PSN.
    pub psn: Psn,
    /// Its stamp.
    pub stamp: Stamp,
    /// Its back-link.
    pub link: Option<Psn>,
    /// Where its payload comes from; `None` for a probe.
    pub position: Option<Position>,
}

/// Why a sender wants a turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Urgency {
    /// To repair a loss, to probe or to flush. This should not wait behind other QPs' new data.
    Repair = 0,
    /// For new data.
    Fresh = 1,
}

/// What a sender asks for after an event.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Actions {
    /// Send this.
    pub transmit: Option<Transmit>,
    /// Complete these requests.
    pub completed: Option<Completed>,
    /// Give it an [`Event::Turn`], unless one of this urgency is due already.
    pub turn: Option<Urgency>,
    /// Give it an [`Event::Timer`] after this long. This replaces any earlier wish.
    pub wake: Option<Ticks>,
    /// What happened.
    pub counters: CounterSet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Running,
    /// The oldest request is about to complete with this status.
    Failing(Status),
    Failed,
}

/// The state of a QP's sender.
#[derive(Clone, Debug)]
pub struct Sender {
    settings: Settings,
    state: State,
    last_event: Timestamp,
    cursor: Position,
    tail: u16,
    scoreboard: Scoreboard,
    requests: Requests,
    delay: Delay,
    loss: Loss,
    reach: Reach,
    window: Window,
    paths: Paths,
    timers: Timers,
    off: Off,
}

impl Sender {
    /// A sender with `slots` path slots (4, 8 or 16), whose first packet will have the PSN `first`.
    pub fn new(settings: Settings, slots: usize, first: Psn, now: Timestamp) -> Self {
        Self {
            settings,
            state: State::Running,
            last_event: now,
            cursor: Position { entry: first.first_entry(), packet: 0 },
            tail: first.first_entry(),
            scoreboard: Scoreboard::new(first),
            requests: Requests::new(first.first_entry()),
            delay: Delay::new(&settings),
            loss: Loss::new(&settings, now),
            reach: Reach::new(&settings),
            window: Window::new(&settings),
            paths: Paths::new(&settings, slots),
            timers: Timers::default(),
            off: Off::default(),
        }
    }

    /// Does without a mechanism from now on, which the RTL cannot. This is for measuring what it is worth.
    pub fn switch_off(&mut self, mechanism: Mechanism) {
        self.off.add(mechanism);
        self.paths.off = self.off;
    }

    /// Its settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The first packet that has never been sent.
    pub fn cursor(&self) -> Position {
        self.cursor
    }

    /// The index after the last posted request.
    pub fn tail(&self) -> u16 {
        self.tail
    }

    /// Whether it has neither failed nor been flushed.
    pub fn is_running(&self) -> bool {
        self.state == State::Running
    }

    /// Takes one event.
    pub fn step(&mut self, now: Timestamp, event: &Event) -> Actions {
        let elapsed = now.since(std::mem::replace(&mut self.last_event, now));
        self.timers.elapse(elapsed);
        self.paths.elapse(elapsed);
        if let Event::Posted(tail) = *event {
            self.tail = tail;
        }
        let (mut actions, flushed) = (Actions::default(), self.state == State::Failed);
        if self.is_running() {
            self.run(now, event, &mut actions);
        } else {
            actions.completed = self.wind_up();
            actions.counters.insert_if(matches!(event, Event::Answer(_)), Counter::StaleFeedback);
        }
        if !self.off.allows(Mechanism::Window) {
            self.window = Window::new(&self.settings);
        }
        if self.is_running() {
            self.plan(event, &mut actions);
        } else {
            actions.turn = (!flushed).then_some(Urgency::Repair);
        }
        actions
    }

    fn run(&mut self, now: Timestamp, event: &Event, actions: &mut Actions) {
        match *event {
            Event::Turn(offer) => actions.transmit = self.turn(now, offer, &mut actions.counters),
            Event::Answer(ref answer) => self.answer(now, answer, actions),
            Event::Timer => self.timer(&mut actions.counters),
            // A later packet's fault comes up again when loss detection resends it.
            Event::Fault(psn, status) => {
                if psn == self.scoreboard.cumulative() && self.scoreboard.is_outstanding(psn) {
                    self.fail(status, &mut actions.counters);
                }
            }
            Event::Cap(slot, gap) => self.paths.cap(slot, gap.into()),
            Event::Flush => self.state = State::Failed,
            Event::Posted(_) | Event::Poll => {}
        }
    }

    /// Asks for the next turn and the next timer.
    fn plan(&self, event: &Event, actions: &mut Actions) {
        let (outstanding, flying) = (self.scoreboard.outstanding() > 0, self.scoreboard.flying() > 0);
        let blocked = matches!(event, Event::Turn(_)) && actions.transmit.is_none();
        let may_send = !blocked && !self.timers.paused();
        actions.turn = if self.probe_slot().is_some() || (may_send && self.scoreboard.first_lost().is_some())
        {
            Some(Urgency::Repair)
        } else {
            (may_send && self.cursor.entry != self.tail).then_some(Urgency::Fresh)
        };
        actions.wake = if actions.counters.contains(Counter::WaitLimiter) {
            Some(self.settings.packet_time)
        } else {
            self.timers.next(outstanding, flying)
        };
    }

    fn probe_slot(&self) -> Option<u8> {
        self.paths.probe_slot().filter(|_| self.scoreboard.outstanding() > 0)
    }

    fn turn(&mut self, now: Timestamp, offer: Option<Offer>, counters: &mut CounterSet) -> Option<Transmit> {
        if let Some(slot) = self.probe_slot() {
            counters.insert(Counter::TxProbes);
            return Some(self.send_probe(now, slot));
        }
        let (lost, flying) = (self.scoreboard.first_lost(), self.scoreboard.flying());
        let (psn, admitted) = (lost.unwrap_or(self.scoreboard.next()), self.window.admits(flying));
        let wait = match self.paths.data_slot(lost.is_some()) {
            _ if lost.is_none() && self.cursor.entry == self.tail => return None,
            _ if self.timers.waiting_for_receiver() => Counter::WaitRnr,
            _ if self.timers.paused() || !admitted => Counter::WaitWindow,
            _ if !self.reach.covers(psn.ahead_of(self.scoreboard.cumulative())) => Counter::WaitSpan,
            _ if lost.is_none() && offer.is_none() => Counter::WaitFetch,
            None => Counter::WaitLimiter,
            Some(slot) => {
                counters.insert(if lost.is_some() { Counter::TxResends } else { Counter::TxData });
                let transmit = self.send_data(now, slot, psn, offer.filter(|_| lost.is_none()));
                counters.insert_if(lost.is_some() && self.window.resent(&self.settings), Counter::WindowCuts);
                return Some(transmit);
            }
        };
        counters.insert(wait);
        None
    }

    fn send_probe(&mut self, now: Timestamp, slot: u8) -> Transmit {
        let Route { port, link } = self.paths.send_probe(slot, now);
        let link = link.filter(|&link| self.scoreboard.is_outstanding(link));
        if link.is_none() {
            self.paths.settle(slot);
        }
        let psn = link.unwrap_or(self.scoreboard.next() - 1);
        Transmit { psn, stamp: Stamp { slot, port, sent: now, held: 0, resend: false }, link, position: None }
    }

    /// Sends `psn`: for the first time if there is an offer, and otherwise again.
    fn send_data(&mut self, now: Timestamp, slot: u8, psn: Psn, offer: Option<Offer>) -> Transmit {
        let at = psn.ahead_of(self.scoreboard.cumulative());
        let Route { port, link } =
            self.paths.send_data(&self.settings, slot, now, psn, offer.map(|offer| offer.payload));
        let link = link.filter(|&link| self.scoreboard.is_outstanding(link));
        let position = self.requests.locate(at);
        if self.scoreboard.outstanding() == 0 {
            self.timers.progress(&self.settings);
        }
        self.timers.restart_probe(self.delay.smoothed());
        self.timers.pause(self.window.pause(self.delay.smoothed()));
        self.scoreboard.send(psn);
        if let Some(Offer { payload, last }) = offer {
            self.window.sent(&self.settings, payload);
            self.cursor.packet += 1;
            if last {
                self.requests.mark_end(at);
                self.cursor = Position { entry: self.cursor.entry.wrapping_add(1), packet: 0 };
            }
        }
        let stamp = Stamp { slot, port, sent: now, held: 0, resend: offer.is_none() };
        Transmit { psn, stamp, link, position: Some(position) }
    }

    fn answer(&mut self, now: Timestamp, answer: &Answer, actions: &mut Actions) {
        let Answer { psn, ref stamp, lost, ref feedback } = *answer;
        let (settings, counters) = (&self.settings, &mut actions.counters);
        let cumulative = self.scoreboard.cumulative();
        let advance = if feedback.cumulative.is_before(cumulative) {
            0
        } else {
            feedback.cumulative.ahead_of(cumulative)
        };
        if advance > self.scoreboard.outstanding() || !self.scoreboard.was_sent(psn) {
            return counters.insert(Counter::StaleFeedback);
        }
        let smoothed = self.delay.smoothed();
        let sample = self.delay.measure(settings, now, stamp, feedback.size, feedback.marked);
        // A trimmed packet has jumped the queues, so its time says nothing about its path or about others.
        let trimmed = sample.probe && feedback.overflow;
        let evidence = if trimmed {
            self.loss.restart_round(now);
            Evidence::default()
        } else {
            self.loss.weigh(settings, now, &sample, smoothed, feedback.duplicate && stamp.resend)
        };
        let refused = feedback.status != Status::Ok && self.scoreboard.is_outstanding(psn);
        let oldest = psn.ahead_of(cumulative) == advance;

        self.scoreboard.acknowledge(psn, feedback.received);
        self.scoreboard.slide(advance);
        if feedback.overflow || feedback.status == Status::NotReady {
            self.scoreboard.lose(psn, true);
        }
        let lost = lost.filter(|_| self.off.allows(Mechanism::BackLinks));
        let by_link =
            lost.is_some_and(|lost| evidence.links_trusted && self.scoreboard.lose(lost, evidence.current));
        let by_sweep = evidence.round_over && self.scoreboard.sweep();
        counters.insert_if(by_link, Counter::LinkLosses);
        counters.insert_if(by_sweep, Counter::SweepLosses);

        if !sample.probe && self.off.allows(Mechanism::Reach) {
            self.reach.answer(settings, feedback.overflow || answer.is_late(settings));
        }
        let judgement = if trimmed {
            Judgement::default()
        } else {
            self.paths.answer(settings, now, answer, &sample, evidence.round_over)
        };
        let dead_paths = evidence.round_over && self.paths.end_round();
        counters.insert_if(judgement.cut, Counter::LimiterCuts);
        counters.insert_if(judgement.replaced || dead_paths, Counter::PathChanges);
        counters.insert_if(self.window.answer(settings, &sample), Counter::WindowCuts);

        if !feedback.marked {
            self.timers.heard();
        }
        if advance > 0 {
            self.timers.progress(settings);
        }
        if self.requests.slide(advance) {
            actions.completed = Some(Completed { end: self.requests.head(), status: Status::Ok });
        }
        // An error for a later packet comes up again when loss detection resends it.
        match feedback.status {
            Status::NotReady if refused => {
                let survives = self.timers.refused(settings, oldest);
                if !survives {
                    self.fail(Status::NotReadyExceeded, counters);
                }
            }
            status if refused && oldest => self.fail(status, counters),
            _ => {}
        }
    }

    fn timer(&mut self, counters: &mut CounterSet) {
        if self.scoreboard.outstanding() == 0 {
            return;
        }
        let congested = self.window.is_congested();
        if let Some(survives) = self.timers.take_timeout(&self.settings, congested) {
            counters.insert(Counter::Timeouts);
            self.scoreboard.lose_all();
            // Full queues are no fault of the ports, and probing new ones would only add to them.
            if congested {
                self.window.collapse();
            } else {
                self.paths.redraw_all();
            }
            if !survives {
                self.fail(Status::RetryExceeded, counters);
            }
        } else if self.scoreboard.flying() > 0
            && self.timers.take_probe(self.delay.smoothed())
            && self.off.allows(Mechanism::Probes)
        {
            self.paths.request_probes();
        }
    }

    fn fail(&mut self, status: Status, counters: &mut CounterSet) {
        self.state = State::Failing(status);
        counters.insert(Counter::QpFailures);
    }

    /// Completes the request that failed, or else all that follow it.
    fn wind_up(&mut self) -> Option<Completed> {
        let head = self.requests.head();
        let completed = match std::mem::replace(&mut self.state, State::Failed) {
            State::Failing(status) => Completed { end: head.wrapping_add(1), status },
            _ => Completed { end: self.tail, status: Status::Flushed },
        };
        (head != self.tail).then(|| {
            self.requests.abandon(completed.end);
            completed
        })
    }
}
