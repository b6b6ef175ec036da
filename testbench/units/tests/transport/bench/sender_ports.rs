//! The model of one QP's sender, as the ports of `plait_sender` should show it.

use plait_transport::{
    Actions, Answer, Event, Offer, Position, QpSender, Sighting, Stimulus, Terms, Transmit, Tuning, Urgency,
};
use plait_wire::host::{Action, Counter, WorkEntry};
use plait_wire::{Feedback, Psn, Timestamp};

use super::Kind;
use super::connection::{Connection, Half};
use super::layout::sighting;
use super::pipeline::Passage;
use crate::harness::{Fields, fields, layout};

/// An event of the RTL, which has some that the model leaves to its caller.
#[derive(Clone, Copy, Debug)]
pub enum Cause {
    Connect,
    Reset,
    /// Feedback with another epoch, or for an RC QP.
    Misdirected(Answer),
    /// In RC an answer is an ACK or a NAK.
    Model(Event),
    Landed(Answer),
    Cnp,
    /// A response has come. Its place matters if it is `outstanding`.
    Locate {
        psn: Psn,
        outstanding: bool,
        misdirected: bool,
    },
}

pub struct SenderPorts {
    pub qp: u16,
    pub slots: usize,
    pub connection: Connection,
    pub tuning: Tuning,
    pub sender: Option<QpSender>,
}

/// What the model knows of a response.
type Located = Option<(Sighting, Position)>;

impl SenderPorts {
    /// `request` is the one at the cursor.
    pub fn step(&mut self, now: Timestamp, cause: Cause, request: &WorkEntry) -> (Actions, Passage) {
        let cursor = self.sender.as_ref().map(QpSender::cursor);
        let located = match (&mut self.sender, cause) {
            (Some(sender), Cause::Locate { psn, misdirected: false, .. }) => sender.locate(psn),
            _ => None,
        };
        let actions = self.act(now, cause, request);
        let (turn, offer) = match cause {
            Cause::Model(Event::Turn(offer)) => (true, offer),
            _ => (false, None),
        };
        let Offer { payload, last } = offer.unwrap_or(Offer { payload: 0, last: false });
        let offered = fields().with("payload", 13, payload).with("last", 1, last);
        let wake = fields().with("valid", 1, actions.wake.is_some()).maybe("ticks", 23, actions.wake);
        let Tuning { line_rate, period, step } = self.tuning;
        let tuning =
            fields().with("line_rate", 16, line_rate).with("period", 20, period).with("step", 8, step);
        let rate = self.sender.as_ref().and_then(QpSender::rate);
        let passage = Passage {
            cause: Box::new((now, cause, self.connection.policy, self.tuning, Terms::of(request))),
            event: self.event(now, cause),
            settings: self.settings(cause, cursor.is_some()),
            inputs: vec![
                ("tuning_i", tuning),
                ("s4_at_hand_i", fields().with("at_hand", 1, offer.is_some()).only_if(turn)),
                ("s4_terms_i", terms(request).only_if(offer.is_some())),
                ("s5_offer_i", offered.only_if(offer.is_some())),
            ],
            outputs: vec![
                ("s2_progress_o", self.progress(cursor)),
                ("s6_outcome_o", self.outcome(cursor.is_some(), cause, actions.transmit, located)),
                ("s7_actions_o", self.actions(actions, cause, located)),
                ("s7_wake_o", wake),
                ("s7_now_o", fields().with("now", 24, now.get())),
                ("s7_rate_o", fields().with("limited", 1, rate.is_some()).maybe("rate", 16, rate)),
            ],
            counters: actions.counters,
        };
        (actions, passage)
    }

    fn act(&mut self, now: Timestamp, cause: Cause, request: &WorkEntry) -> Actions {
        let Connection { settings, policy, first, .. } = self.connection;
        let stimulus = match cause {
            Cause::Model(Event::Turn(offer)) => {
                Stimulus::Turn(offer.map(|offer| (offer, Terms::of(request))))
            }
            Cause::Model(event) => Stimulus::Event(event),
            Cause::Landed(answer) => Stimulus::Landed(answer),
            Cause::Cnp => Stimulus::Cnp,
            _ => Stimulus::Event(Event::Poll),
        };
        let mut actions = Actions::default();
        match (&mut self.sender, cause) {
            (None, Cause::Connect) => {
                self.sender = Some(QpSender::new(settings, &policy, self.slots, first, now))
            }
            (None, Cause::Model(Event::Answer(_)) | Cause::Landed(_)) => {
                actions.counters.insert(Counter::StaleFeedback);
            }
            (None, _) | (_, Cause::Reset) => self.sender = None,
            (Some(sender), _) => actions = sender.step(now, &self.tuning, &stimulus),
        }
        actions.counters.insert_if(matches!(cause, Cause::Misdirected(_)), Counter::StaleFeedback);
        actions
    }

    fn event(&self, now: Timestamp, cause: Cause) -> Fields {
        let (epoch, rc) = (self.connection.epoch, self.connection.policy.rc);
        let other_epoch = epoch ^ 1 << (now.get() % 8);
        let from_receiver = |answer| layout::answer(0, answer).ignoring("epoch").ignoring("rc");
        let (mut tail, mut answer) = (None, layout::answer(0, Answer::default()).only_if(false));
        match cause {
            Cause::Misdirected(stray) => answer = layout::answer(if rc { epoch } else { other_epoch }, stray),
            Cause::Model(Event::Answer(heard)) if !rc => answer = layout::answer(epoch, heard),
            Cause::Model(Event::Answer(heard)) | Cause::Landed(heard) => answer = from_receiver(heard),
            Cause::Model(Event::Fault(psn, status)) => {
                let feedback = Feedback { status, ..Feedback::default() };
                answer = layout::answer(0, Answer { psn, feedback, ..Answer::default() });
            }
            Cause::Locate { psn, misdirected, .. } => {
                let [by_epoch, by_mode] = [0, 1].map(|parity| misdirected && psn.get() % 2 == parity);
                let name = fields().with("epoch", 8, if by_epoch { other_epoch } else { epoch });
                answer = name.with("rc", 1, rc != by_mode).with("psn", 24, psn.get()).any("rest", 198);
            }
            Cause::Model(Event::Posted(index)) => tail = Some(index),
            _ => {}
        }
        fields()
            .with("kind", 4, kind(cause, rc) as u8)
            .with("qp", 13, self.qp)
            .with("now", 24, now.get())
            .maybe("tail", 16, tail)
            .and(answer)
    }

    fn settings(&self, cause: Cause, was_connected: bool) -> Option<Fields> {
        match cause {
            Cause::Connect => Some(self.connection.fields(Half::Sender, None).only_if(!was_connected)),
            Cause::Model(Event::Cap(slot, gap)) => {
                Some(self.connection.fields(Half::Sender, Some((slot, gap))))
            }
            _ => None,
        }
    }

    /// `cursor` is from before the event.
    fn progress(&self, cursor: Option<Position>) -> Fields {
        position(cursor).maybe("tail", 16, cursor.and(self.sender.as_ref()).map(QpSender::tail)).maybe(
            "mtu",
            3,
            cursor.map(|_| self.connection.settings.mtu.code()),
        )
    }

    fn outcome(
        &self,
        was_connected: bool,
        cause: Cause,
        transmit: Option<Transmit>,
        located: Located,
    ) -> Fields {
        let found = located.filter(|_| matches!(cause, Cause::Locate { outstanding: true, .. }));
        let sender = self.sender.as_ref().filter(|_| was_connected);
        fields()
            .with("connected", 1, was_connected)
            .with("running", 1, sender.is_some_and(QpSender::is_running))
            .with("resend", 1, transmit.is_some_and(|transmit| transmit.stamp.resend))
            .with("locate", 1, matches!(cause, Cause::Locate { .. }))
            .and(position(transmit.and_then(|transmit| transmit.position).or(found.map(|(_, at)| at))))
            .maybe("cursor.entry", 16, sender.map(|sender| sender.cursor().entry))
    }

    fn actions(&self, actions: Actions, cause: Cause, located: Located) -> Fields {
        let Actions { transmit, completed, turn, counters, .. } = actions;
        let label = transmit.map(|Transmit { psn, stamp, link, .. }| (psn, stamp, link));
        let (psn, stamp, link) = label.unwrap_or_default();
        let has_data = transmit.map(|transmit| transmit.position.is_some());
        let Connection { policy, domain, .. } = self.connection;
        let mut sent = layout::label(psn, stamp, link);
        if policy.rc {
            sent = sent.ignoring("slot").ignoring("port");
        }
        let pulling = self.sender.as_ref().is_some_and(QpSender::is_pulling);
        let sent = sent.with("rc", 1, policy.rc).with("pulling", 1, pulling).with("domain", 16, domain);
        let asked = if let Cause::Locate { psn, .. } = cause { Some(psn) } else { None };
        let seen = sighting(located.map(|(sighting, _)| sighting), asked.unwrap_or_default());
        fields()
            .with("send.probe", 1, has_data == Some(false))
            .with("send.resend", 1, stamp.resend)
            .with("send.fresh", 1, has_data == Some(true) && !stamp.resend)
            .and(sent.only_if(transmit.is_some()))
            .with("located", 1, asked.is_some())
            .and(seen.only_if(asked.is_some()))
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

/// `terms_t`.
fn terms(request: &WorkEntry) -> Fields {
    let kind: u8 = match request.action {
        Some(Action::Read) => 1,
        Some(action) if action.is_atomic() => 2,
        _ => 0,
    };
    fields().with("kind", 2, kind).with("fenced", 1, request.fenced).with(
        "unsignalled",
        1,
        request.unsignalled,
    )
}

fn kind(cause: Cause, rc: bool) -> Kind {
    match cause {
        Cause::Connect => Kind::Connect,
        Cause::Reset => Kind::Reset,
        Cause::Model(Event::Answer(_)) if rc => Kind::Ack,
        Cause::Misdirected(_) | Cause::Model(Event::Answer(_)) => Kind::Packet,
        Cause::Landed(_) => Kind::Landed,
        Cause::Cnp => Kind::Cnp,
        Cause::Locate { .. } => Kind::Locate,
        Cause::Model(Event::Posted(_)) => Kind::Posted,
        Cause::Model(Event::Turn(_)) => Kind::Turn,
        Cause::Model(Event::Timer) => Kind::Timer,
        Cause::Model(Event::Fault(..)) => Kind::Fault,
        Cause::Model(Event::Cap(..)) => Kind::Cap,
        Cause::Model(Event::Flush) => Kind::Flush,
        Cause::Model(Event::Poll) => Kind::Fetched,
    }
}
