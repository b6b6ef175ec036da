//! Scripts for `plait_sender`, turned into events by running the model beside a network.

use plait_transport::{Answer, Event, QpSender, Settings, Tuning};
use plait_wire::host::Counter;
use plait_wire::{Feedback, Psn, Stamp, Status, Timestamp};
use proptest::collection::vec;
use proptest::prelude::*;

use super::connection::Connection;
use super::network::Network;
use super::pipeline::{Passage, Pipeline};
pub use super::script::{Action, Forgery, Place};
use super::sender_ports::{Cause, SenderPorts};
use super::work::{Load, Work};
use super::{BUILDS, Build};

/// 100 Gb/s, and a period of 55 µs.
const USUAL_TUNING: Tuning = Tuning { line_rate: 12_800, period: 13_750, step: 5 };

/// Holds both builds of the multipath sender to the model, on scripts drawn from `action`.
pub fn agrees<S: Strategy<Value = Settings> + 'static, A: Strategy<Value = Action> + 'static>(
    settings: impl Fn(Build) -> S,
    action: impl Fn() -> A,
    goals: &[Counter],
) {
    agrees_on(|build| Connection::any(settings(build)), action, goals);
}

/// The same, in any mode.
pub fn agrees_on<C: Strategy<Value = Connection> + 'static, A: Strategy<Value = Action> + 'static>(
    connection: impl Fn(Build) -> C,
    action: impl Fn() -> A,
    goals: &[Counter],
) {
    BUILDS.into_iter().for_each(|build| check(build, connection(build).boxed(), action().boxed(), goals));
}

fn check(
    build: Build,
    connection: BoxedStrategy<Connection>,
    action: BoxedStrategy<Action>,
    goals: &[Counter],
) {
    let pipeline = Pipeline { design: format!("sender_{}", build.bitmap), result: "s7_actions_o" };
    let posted = prop_oneof![1 => 0..4u16, 4 => 0..4000u16];
    let script = (connection, 0..Timestamp::PERIOD, posted, vec(action, 0..24));
    pipeline.check(16, script, goals, |qp, (connection, start, posted, actions)| {
        let ports = SenderPorts { qp, slots: build.slots, connection, tuning: USUAL_TUNING, sender: None };
        let mut story = Story::new(ports, start.into());
        let opening = [Action::Just(Cause::Connect), Action::Post(posted)];
        opening.into_iter().chain(actions).for_each(|action| story.act(action));
        story.step(Cause::Reset);
        story.passages
    });
}

/// One QP's script, as it unfolds.
struct Story {
    ports: SenderPorts,
    network: Network,
    work: Work,
    now: u64,
    wake: Option<u64>,
    wants_turn: bool,
    last_turn: u64,
    cumulative: Psn,
    next: Psn,
    slot_ports: [u16; 16],
    passages: Vec<Passage>,
}

impl Story {
    fn new(ports: SenderPorts, now: u64) -> Self {
        let Connection { settings, policy, first, .. } = ports.connection;
        Self {
            ports,
            network: Network::new(settings, policy.rc, first),
            work: Work::new(settings.seed),
            now,
            wake: None,
            wants_turn: false,
            last_turn: now,
            cumulative: first,
            next: first,
            slot_ports: [0; 16],
            passages: Vec::new(),
        }
    }

    fn act(&mut self, action: Action) {
        match action {
            Action::Post(count) => {
                let tail = self.ports.sender.as_ref().map_or(0, QpSender::tail).wrapping_add(count);
                self.step(Cause::Model(Event::Posted(tail)));
            }
            Action::Run { events, load, weather } => {
                self.network.weather = weather;
                (0..events).for_each(|_| self.advance(load));
            }
            Action::Sleep(ticks) => self.now += u64::from(ticks),
            Action::Wake(late) => {
                self.now = self.now.max(self.wake.unwrap_or(0).saturating_add_signed(late.into()));
                self.step(Cause::Model(Event::Timer));
            }
            Action::Forge(forgery) => self.step(self.forge(forgery)),
            Action::Fault(ahead, status) => {
                self.step(Cause::Model(Event::Fault(self.cumulative + ahead as u32, status)));
            }
            Action::Query(place, misdirected) => self.step(self.query(self.psn_at(place), misdirected)),
            Action::Tune(tuning) => self.ports.tuning = tuning,
            Action::Revive if self.ports.sender.as_ref().is_some_and(QpSender::is_running) => {}
            Action::Revive => {
                let causes =
                    [Cause::Model(Event::Poll), Cause::Model(Event::Poll), Cause::Reset, Cause::Connect];
                causes.into_iter().for_each(|cause| self.step(cause));
                self.act(Action::Post(1000));
            }
            Action::Just(cause) => self.step(cause),
        }
    }

    /// Moves on to whatever is due first.
    fn advance(&mut self, load: Load) {
        let pace = self.ports.connection.settings.packet_time * load.pace / 100;
        let turn = self.wants_turn.then_some(self.now.max(self.last_turn + u64::from(pace)));
        let arrival = self.network.next_arrival();
        let Some(first) = [arrival, turn, self.wake].into_iter().flatten().min() else { return };
        self.now = self.now.max(first);
        if arrival == Some(first) {
            self.network.deliver().into_iter().for_each(|answer| self.hear(answer));
        } else if turn == Some(first) {
            (self.wants_turn, self.last_turn) = (false, self.now);
            let offer = self.ports.sender.as_ref().map(|sender| self.work.offer(sender, load));
            self.step(Cause::Model(Event::Turn(offer)));
        } else {
            self.step(Cause::Model(Event::Timer));
        }
    }

    /// The answer to a READ or an atomic is a response, which is located before it lands.
    fn hear(&mut self, mut answer: Answer) {
        if self.ports.connection.policy.rc && std::mem::take(&mut answer.feedback.marked) {
            self.step(Cause::Cnp);
        }
        if self.is_pulling() && answer.feedback.status == Status::Ok {
            self.step(self.query(answer.psn, false));
            self.step(Cause::Landed(answer));
        } else {
            self.step(Cause::Model(Event::Answer(answer)));
        }
    }

    fn is_pulling(&self) -> bool {
        self.ports.sender.as_ref().is_some_and(QpSender::is_pulling)
    }

    fn query(&self, psn: Psn, misdirected: bool) -> Cause {
        let outstanding = psn.ahead_of(self.cumulative) < self.next.ahead_of(self.cumulative);
        Cause::Locate { psn, outstanding, misdirected }
    }

    fn psn_at(&self, place: Place) -> Psn {
        match place {
            Place::Cumulative(ahead) => self.cumulative + ahead as u32,
            Place::Next(ahead) => self.next + ahead as u32,
        }
    }

    fn forge(&self, forgery: Forgery) -> Cause {
        let Forgery { slot, held, resend, .. } = forgery;
        let (psn, port) =
            (self.psn_at(forgery.psn), forgery.port.unwrap_or(self.slot_ports[usize::from(slot)]));
        let sent = Timestamp::new((self.now as u32).wrapping_sub(forgery.age));
        // An RC receiver reports no PSNs past the cumulative one.
        let received = if self.ports.connection.policy.rc { 0 } else { forgery.rest.received };
        let answer = Answer {
            psn,
            stamp: Stamp { slot, port, sent, held, resend },
            lost: forgery.lost.map(|back| psn - back as u32),
            feedback: Feedback { cumulative: self.psn_at(forgery.cumulative), received, ..forgery.rest },
        };
        match forgery {
            Forgery { misdirected: true, .. } => Cause::Misdirected(answer),
            Forgery { landed: true, .. } if self.is_pulling() => Cause::Landed(answer),
            _ => Cause::Model(Event::Answer(answer)),
        }
    }

    fn step(&mut self, cause: Cause) {
        let (actions, passage) = self.ports.step(Timestamp::new(self.now as u32), cause, &self.work.request);
        self.passages.push(passage);
        self.wake = actions.wake.map(|ticks| self.now + u64::from(ticks));
        self.wants_turn |= actions.turn.is_some();

        let Connection { settings, policy, first, .. } = self.ports.connection;
        match (cause, actions.transmit) {
            (Cause::Model(Event::Turn(offer)), Some(transmit)) => {
                let fresh = offer.filter(|_| actions.counters.contains(Counter::TxData));
                self.next = self.next + u32::from(fresh.is_some());
                self.slot_ports[usize::from(transmit.stamp.slot)] = transmit.stamp.port;
                self.network.send(
                    self.now,
                    transmit,
                    fresh.map_or(settings.mtu.bytes(), |offer| offer.payload),
                );
            }
            (Cause::Model(Event::Answer(_)), _) if self.is_pulling() => {}
            (
                Cause::Model(Event::Answer(Answer { feedback, .. })) | Cause::Landed(Answer { feedback, .. }),
                _,
            ) => {
                let accepted = !actions.counters.contains(Counter::StaleFeedback);
                if accepted && !feedback.cumulative.is_before(self.cumulative) {
                    self.cumulative = feedback.cumulative;
                    self.network.catch_up(self.cumulative);
                }
            }
            (Cause::Reset, _) => {
                (self.cumulative, self.next) = (first, first);
                self.network = Network::new(settings, policy.rc, first);
            }
            _ => {}
        }
    }
}
