//! Scripts for `plait_sender`, turned into events by running the model beside a network.

use plait_transport::{Answer, Event, Offer, Sender, Settings};
use plait_wire::host::Counter;
use plait_wire::{Feedback, Psn, Stamp, Status, Ticks, Timestamp};
use proptest::collection::vec;
use proptest::prelude::*;

use super::connection::Connection;
use super::network::{Network, Weather};
use super::pipeline::{Passage, Pipeline};
use super::sender_ports::{Cause, SenderPorts};
use super::{BUILDS, Build};

#[derive(Clone, Copy, Debug)]
pub enum Action {
    /// Post this many more requests.
    Post(u16),
    /// This many of the turns, timers and feedback that the sender is due, in order of time.
    Run {
        events: u32,
        load: Load,
        weather: Weather,
    },
    /// Let time pass with no event.
    Sleep(Ticks),
    /// A timer event, this long after the sender wants it.
    Wake(i8),
    Forge(Forgery),
    /// Of the PSN this far past the cumulative one.
    Fault(i8, Status),
    Just(Cause),
}

#[derive(Clone, Copy, Debug)]
pub struct Load {
    /// In each message.
    pub packets: u32,
    /// Of a message's last packet, in 4,096ths of the MTU.
    pub last_payload: u32,
    /// From one turn to the next, in percent of the packet time.
    pub pace: u32,
}

/// Feedback that no receiver gave, described from where the sender stands.
#[derive(Clone, Copy, Debug)]
pub struct Forgery {
    pub psn: Place,
    pub cumulative: Place,
    /// From the PSN reported lost to the one answered.
    pub lost: Option<i16>,
    pub age: Ticks,
    /// Without a port, it takes the slot's true one.
    pub slot: u8,
    pub port: Option<u16>,
    pub held: u16,
    pub resend: bool,
    pub misdirected: bool,
    pub rest: Feedback,
}

/// A PSN, by its distance from one end of those outstanding.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Cumulative(i32),
    Next(i32),
}

/// Holds both builds of the sender to the model, on scripts drawn from `action`.
pub fn agrees<S: Strategy<Value = Settings>, A: Strategy<Value = Action>>(
    settings: impl Fn(Build) -> S,
    action: impl Fn() -> A,
    goals: &[Counter],
) {
    for build in BUILDS {
        let pipeline = Pipeline { design: format!("sender_{}", build.bitmap), result: "s7_actions_o" };
        let posted = prop_oneof![1 => 0..4u16, 4 => 0..4000u16];
        let script = (Connection::any(settings(build)), 0..Timestamp::PERIOD, posted, vec(action(), 0..24));
        pipeline.check(16, script, goals, |qp, (connection, start, posted, actions)| {
            let ports = SenderPorts { qp, slots: build.slots, connection, sender: None };
            let mut story = Story::new(ports, start.into());
            let opening = [Action::Just(Cause::Connect), Action::Post(posted)];
            opening.into_iter().chain(actions).for_each(|action| story.act(action));
            story.step(Cause::Reset);
            story.passages
        });
    }
}

/// One QP's script, as it unfolds.
struct Story {
    ports: SenderPorts,
    network: Network,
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
        let Connection { settings, first, .. } = ports.connection;
        Self {
            ports,
            network: Network::new(settings, first),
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
                let tail = self.ports.sender.as_ref().map_or(0, Sender::tail).wrapping_add(count);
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
            let Some(answer) = self.network.deliver() else { return };
            self.step(Cause::Model(Event::Answer(answer)));
        } else if turn == Some(first) {
            (self.wants_turn, self.last_turn) = (false, self.now);
            self.step(Cause::Model(Event::Turn(self.offer(load))));
        } else {
            self.step(Cause::Model(Event::Timer));
        }
    }

    fn offer(&self, load: Load) -> Option<Offer> {
        let sender = self.ports.sender.as_ref()?;
        let (last, mtu) = (sender.cursor().packet + 1 >= load.packets, sender.settings().mtu.bytes());
        Some(Offer { payload: if last { mtu * load.last_payload / 4096 } else { mtu }, last })
    }

    fn forge(&self, forgery: Forgery) -> Cause {
        let Forgery { slot, held, resend, .. } = forgery;
        let locate = |place| match place {
            Place::Cumulative(ahead) => self.cumulative + ahead as u32,
            Place::Next(ahead) => self.next + ahead as u32,
        };
        let (psn, port) = (locate(forgery.psn), forgery.port.unwrap_or(self.slot_ports[usize::from(slot)]));
        let sent = Timestamp::new((self.now as u32).wrapping_sub(forgery.age));
        let answer = Answer {
            psn,
            stamp: Stamp { slot, port, sent, held, resend },
            lost: forgery.lost.map(|back| psn - back as u32),
            feedback: Feedback { cumulative: locate(forgery.cumulative), ..forgery.rest },
        };
        if forgery.misdirected { Cause::Misdirected(answer) } else { Cause::Model(Event::Answer(answer)) }
    }

    fn step(&mut self, cause: Cause) {
        let (actions, passage) = self.ports.step(Timestamp::new(self.now as u32), cause);
        self.passages.push(passage);
        self.wake = actions.wake.map(|ticks| self.now + u64::from(ticks));
        self.wants_turn |= actions.turn.is_some();

        let Connection { settings, first, .. } = self.ports.connection;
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
            (Cause::Model(Event::Answer(Answer { feedback, .. })), _) => {
                let accepted = !actions.counters.contains(Counter::StaleFeedback);
                if accepted && !feedback.cumulative.is_before(self.cumulative) {
                    self.cumulative = feedback.cumulative;
                    self.network.catch_up(self.cumulative);
                }
            }
            (Cause::Reset, _) => {
                (self.cumulative, self.next, self.network) = (first, first, Network::new(settings, first));
            }
            _ => {}
        }
    }
}
