//! The model of one QP's sender, as the ports of `plait_sender` should show it.

use plait_transport::{Actions, Answer, Event, Offer, Position, Sender, Transmit, Urgency};
use plait_wire::host::Counter;
use plait_wire::{Feedback, Timestamp};

use super::Kind;
use super::connection::{Connection, Half};
use super::pipeline::Passage;
use crate::harness::{Fields, fields, layout};

/// An event of the RTL, which has some that the model leaves to its caller.
#[derive(Clone, Copy, Debug)]
pub enum Cause {
    Connect,
    Reset,
    /// Feedback with another epoch.
    Misdirected(Answer),
    Model(Event),
}

pub struct SenderPorts {
    pub qp: u16,
    pub slots: usize,
    pub connection: Connection,
    pub sender: Option<Sender>,
}

impl SenderPorts {
    pub fn step(&mut self, now: Timestamp, cause: Cause) -> (Actions, Passage) {
        let cursor = self.sender.as_ref().map(Sender::cursor);
        let actions = self.act(now, cause);
        let (turn, offer) = match cause {
            Cause::Model(Event::Turn(offer)) => (true, offer),
            _ => (false, None),
        };
        let Offer { payload, last } = offer.unwrap_or(Offer { payload: 0, last: false });
        let offered = fields().with("payload", 13, payload).with("last", 1, last);
        let wake = fields().with("valid", 1, actions.wake.is_some()).maybe("ticks", 23, actions.wake);
        let passage = Passage {
            cause: Box::new((now, cause)),
            event: self.event(now, cause),
            settings: self.settings(cause, cursor.is_some()),
            inputs: vec![
                ("s4_at_hand_i", fields().with("at_hand", 1, offer.is_some()).only_if(turn)),
                ("s5_offer_i", offered.only_if(offer.is_some())),
            ],
            outputs: vec![
                ("s2_progress_o", self.progress(cursor)),
                ("s6_outcome_o", self.outcome(cursor.is_some(), actions.transmit)),
                ("s7_actions_o", self.actions(actions)),
                ("s7_wake_o", wake),
                ("s7_now_o", fields().with("now", 24, now.get())),
            ],
            counters: actions.counters,
        };
        (actions, passage)
    }

    fn act(&mut self, now: Timestamp, cause: Cause) -> Actions {
        let Connection { settings, first, .. } = self.connection;
        let mut actions = Actions::default();
        match (&mut self.sender, cause) {
            (None, Cause::Connect) => self.sender = Some(Sender::new(settings, self.slots, first, now)),
            (None, Cause::Model(Event::Answer(_))) => actions.counters.insert(Counter::StaleFeedback),
            (None, _) | (_, Cause::Reset) => self.sender = None,
            (Some(sender), Cause::Model(event)) => actions = sender.step(now, &event),
            (Some(sender), _) => actions = sender.step(now, &Event::Poll),
        }
        actions.counters.insert_if(matches!(cause, Cause::Misdirected(_)), Counter::StaleFeedback);
        actions
    }

    fn event(&self, now: Timestamp, cause: Cause) -> Fields {
        let epoch = self.connection.epoch;
        let (mut tail, mut answer) = (None, layout::answer(0, Answer::default()).only_if(false));
        match cause {
            Cause::Misdirected(stray) => answer = layout::answer(epoch ^ 1 << (now.get() % 8), stray),
            Cause::Model(Event::Answer(heard)) => answer = layout::answer(epoch, heard),
            Cause::Model(Event::Fault(psn, status)) => {
                let feedback = Feedback { status, ..Feedback::default() };
                answer = layout::answer(0, Answer { psn, feedback, ..Answer::default() });
            }
            Cause::Model(Event::Posted(index)) => tail = Some(index),
            _ => {}
        }
        fields()
            .with("kind", 4, kind(cause) as u8)
            .with("qp", 13, self.qp)
            .with("now", 24, now.get())
            .maybe("tail", 16, tail)
            .and(answer)
    }

    fn settings(&self, cause: Cause, was_connected: bool) -> Option<Fields> {
        let connection = |matters| self.connection.fields(Half::Sender).only_if(matters);
        match cause {
            Cause::Connect => Some(connection(!was_connected).any("cap", 20)),
            Cause::Model(Event::Cap(slot, gap)) => {
                Some(connection(false).with("slot", 4, slot).with("gap", 16, gap))
            }
            _ => None,
        }
    }

    /// `cursor` is from before the event.
    fn progress(&self, cursor: Option<Position>) -> Fields {
        position(cursor).maybe("tail", 16, cursor.and(self.sender.as_ref()).map(Sender::tail)).maybe(
            "mtu",
            3,
            cursor.map(|_| self.connection.settings.mtu.code()),
        )
    }

    fn outcome(&self, was_connected: bool, transmit: Option<Transmit>) -> Fields {
        let sender = self.sender.as_ref().filter(|_| was_connected);
        fields()
            .with("connected", 1, was_connected)
            .with("running", 1, sender.is_some_and(Sender::is_running))
            .with("resend", 1, transmit.is_some_and(|transmit| transmit.stamp.resend))
            .and(position(transmit.and_then(|transmit| transmit.position)))
            .maybe("cursor.entry", 16, sender.map(|sender| sender.cursor().entry))
    }

    fn actions(&self, Actions { transmit, completed, turn, counters, .. }: Actions) -> Fields {
        let label = transmit.map(|Transmit { psn, stamp, link, .. }| (psn, stamp, link));
        let (psn, stamp, link) = label.unwrap_or_default();
        let has_data = transmit.map(|transmit| transmit.position.is_some());
        fields()
            .with("send.probe", 1, has_data == Some(false))
            .with("send.resend", 1, stamp.resend)
            .with("send.fresh", 1, has_data == Some(true) && !stamp.resend)
            .and(layout::label(psn, stamp, link).only_if(transmit.is_some()))
            .and(layout::completed(completed, self.connection.cq))
            .with("turns.repair", 1, turn == Some(Urgency::Repair))
            .with("turns.fresh", 1, turn == Some(Urgency::Fresh))
            .and(layout::counts(counters))
    }
}

fn position(position: Option<Position>) -> Fields {
    let Position { entry, packet } = position.unwrap_or_default();
    fields().with("entry", 16, entry).with("packet", 24, packet).only_if(position.is_some())
}

fn kind(cause: Cause) -> Kind {
    match cause {
        Cause::Connect => Kind::Connect,
        Cause::Reset => Kind::Reset,
        Cause::Misdirected(_) | Cause::Model(Event::Answer(_)) => Kind::Packet,
        Cause::Model(Event::Posted(_)) => Kind::Posted,
        Cause::Model(Event::Turn(_)) => Kind::Turn,
        Cause::Model(Event::Timer) => Kind::Timer,
        Cause::Model(Event::Fault(..)) => Kind::Fault,
        Cause::Model(Event::Cap(..)) => Kind::Cap,
        Cause::Model(Event::Flush) => Kind::Flush,
        Cause::Model(Event::Poll) => Kind::Fetched,
    }
}
