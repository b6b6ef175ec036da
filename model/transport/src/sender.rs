//! The sending half of a multipath QP.

use plait_wire::host::{Counter, CounterSet};
use plait_wire::{Feedback, Psn, Stamp, Status, Ticks, Timestamp};

use crate::delay::Delay;
use crate::loss::{Evidence, Loss};
use crate::mechanism::Off;
use crate::paths::{Judgement, Paths, Route};
use crate::queue::SendQueue;
use crate::reach::Reach;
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

/// The state of a QP's sender.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sender {
    settings: Settings,
    pub(crate) queue: SendQueue,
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
            queue: SendQueue::new(first, now),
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
        self.queue.cursor
    }

    /// The index after the last posted request.
    pub fn tail(&self) -> u16 {
        self.queue.tail
    }

    /// Whether it has neither failed nor been flushed.
    pub fn is_running(&self) -> bool {
        self.queue.is_running()
    }

    /// Takes one event.
    pub fn step(&mut self, now: Timestamp, event: &Event) -> Actions {
        let elapsed = self.queue.elapse(now);
        self.timers.elapse(elapsed);
        self.paths.elapse(elapsed);
        if let Some(actions) = self.queue.wind_up(event) {
            return actions;
        }
        let mut actions = Actions::default();
        match *event {
            Event::Turn(offer) => actions.transmit = self.turn(now, offer, &mut actions.counters),
            Event::Answer(ref answer) => self.answer(now, answer, &mut actions),
            Event::Timer => self.timer(&mut actions.counters),
            Event::Cap(slot, gap) => self.paths.cap(slot, gap.into()),
            _ => self.queue.obey(event, &mut actions.counters),
        }
        if !self.off.allows(Mechanism::Window) {
            self.window = Window::new(&self.settings);
        }
        if self.is_running() {
            self.plan(event, &mut actions);
        } else {
            actions.turn = Some(Urgency::Repair);
        }
        actions
    }

    /// Asks for the next turn and the next timer.
    fn plan(&self, event: &Event, actions: &mut Actions) {
        let (outstanding, flying) =
            (self.queue.scoreboard.outstanding() > 0, self.queue.scoreboard.flying() > 0);
        let blocked = matches!(event, Event::Turn(_)) && actions.transmit.is_none();
        let may_send = !blocked && !self.timers.paused();
        actions.turn =
            self.probe_slot().map(|_| Urgency::Repair).or(self.queue.urgency().filter(|_| may_send));
        actions.wake = if actions.counters.contains(Counter::WaitLimiter) {
            Some(self.settings.packet_time)
        } else {
            self.timers.next(outstanding, flying)
        };
    }

    fn probe_slot(&self) -> Option<u8> {
        self.paths.probe_slot().filter(|_| self.queue.scoreboard.outstanding() > 0)
    }

    fn turn(&mut self, now: Timestamp, offer: Option<Offer>, counters: &mut CounterSet) -> Option<Transmit> {
        if let Some(slot) = self.probe_slot() {
            counters.insert(Counter::TxProbes);
            return Some(self.send_probe(now, slot));
        }
        let (lost, flying) = (self.queue.scoreboard.first_lost(), self.queue.scoreboard.flying());
        let (psn, admitted) = (lost.unwrap_or(self.queue.scoreboard.next()), self.window.admits(flying));
        let wait = match self.paths.data_slot(lost.is_some()) {
            _ if lost.is_none() && self.queue.cursor.entry == self.queue.tail => return None,
            _ if self.timers.waiting_for_receiver() => Counter::WaitRnr,
            _ if self.timers.paused() || !admitted => Counter::WaitWindow,
            _ if !self.reach.covers(psn.ahead_of(self.queue.scoreboard.cumulative())) => Counter::WaitSpan,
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
        let link = link.filter(|&link| self.queue.scoreboard.is_outstanding(link));
        if link.is_none() {
            self.paths.settle(slot);
        }
        let psn = link.unwrap_or(self.queue.scoreboard.next() - 1);
        Transmit { psn, stamp: Stamp { slot, port, sent: now, held: 0, resend: false }, link, position: None }
    }

    /// Sends `psn`: for the first time if there is an offer, and otherwise again.
    fn send_data(&mut self, now: Timestamp, slot: u8, psn: Psn, offer: Option<Offer>) -> Transmit {
        let Route { port, link } =
            self.paths.send_data(&self.settings, slot, now, psn, offer.map(|offer| offer.payload));
        let link = link.filter(|&link| self.queue.scoreboard.is_outstanding(link));
        if self.queue.scoreboard.outstanding() == 0 {
            self.timers.progress(&self.settings);
        }
        self.timers.restart_probe(self.delay.smoothed());
        self.timers.pause(self.window.pause(self.delay.smoothed()));
        let position = self.queue.send(psn, offer);
        if let Some(offer) = offer {
            self.window.sent(&self.settings, offer.payload);
        }
        let stamp = Stamp { slot, port, sent: now, held: 0, resend: offer.is_none() };
        Transmit { psn, stamp, link, position: Some(position) }
    }

    fn answer(&mut self, now: Timestamp, answer: &Answer, actions: &mut Actions) {
        let Answer { psn, ref stamp, lost, ref feedback } = *answer;
        let (settings, counters) = (&self.settings, &mut actions.counters);
        let cumulative = self.queue.scoreboard.cumulative();
        let Some(advance) = self.queue.scoreboard.advance_for(answer) else {
            return counters.insert(Counter::StaleFeedback);
        };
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
        let refused = feedback.status != Status::Ok && self.queue.scoreboard.is_outstanding(psn);
        let oldest = psn.ahead_of(cumulative) == advance;

        self.queue.scoreboard.acknowledge(psn, feedback.received);
        self.queue.scoreboard.slide(advance);
        if feedback.overflow || feedback.status == Status::NotReady {
            self.queue.scoreboard.lose(psn, true);
        }
        let lost = lost.filter(|_| self.off.allows(Mechanism::BackLinks));
        let by_link = lost
            .is_some_and(|lost| evidence.links_trusted && self.queue.scoreboard.lose(lost, evidence.current));
        let by_sweep = evidence.round_over && self.queue.scoreboard.sweep();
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
        actions.completed = self.queue.complete(advance);
        // An error for a later packet comes up again when loss detection resends it.
        match feedback.status {
            Status::NotReady if refused => {
                let survives = self.timers.refused(settings, settings.rnr_delay, oldest);
                if !survives {
                    self.queue.fail(Status::NotReadyExceeded, counters);
                }
            }
            status if refused && oldest => self.queue.fail(status, counters),
            _ => {}
        }
    }

    fn timer(&mut self, counters: &mut CounterSet) {
        if self.queue.scoreboard.outstanding() == 0 {
            return;
        }
        let congested = self.window.is_congested();
        if let Some(survives) = self.timers.take_timeout(&self.settings, congested) {
            counters.insert(Counter::Timeouts);
            self.queue.scoreboard.lose_all();
            // Full queues are no fault of the ports, and probing new ones would only add to them.
            if congested {
                self.window.collapse();
            } else {
                self.paths.redraw_all();
            }
            if !survives {
                self.queue.fail(Status::RetryExceeded, counters);
            }
        } else if self.queue.scoreboard.flying() > 0
            && self.timers.take_probe(self.delay.smoothed())
            && self.off.allows(Mechanism::Probes)
        {
            self.paths.request_probes();
        }
    }
}
