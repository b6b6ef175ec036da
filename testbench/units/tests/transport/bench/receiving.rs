//! Scripts for `plait_receiver`, and what the model makes of them.

use plait_transport::Delivery;
use plait_wire::host::{Counter, Rights};
use plait_wire::{Psn, Ticks, Timestamp, Write};
use proptest::collection::vec;
use proptest::prelude::*;

use super::connection::{Connection, Half};
use super::layout::{arrival, carried, message, ruling, sighting};
use super::listener::{Listener, Verdict};
use super::pipeline::{Passage, Pipeline};
use super::shapes::{Message, Shape};
use super::{BUILDS, Build, Kind};
use crate::harness::{Fields, fields, layout, magnitude};

#[derive(Clone, Copy, Debug)]
pub enum Action {
    /// Post this many more receive entries.
    Post(u16),
    /// A command, with the arguments of the script's connection.
    Connect,
    Reset,
    Flush,
    Cap,
    /// If the QP has stopped, connect it afresh and post this many entries.
    Revive(u16),
    /// This many packets alike, each `stride` PSNs after the one before.
    Packets {
        first: Shape,
        count: u32,
        stride: i32,
    },
    Message(Message),
}

/// Holds both builds of the receiver to the model, on scripts drawn from `action`.
pub fn agrees<C: Strategy<Value = Connection> + 'static, A: Strategy<Value = Action> + 'static>(
    connection: impl Fn(Build) -> C,
    action: impl Fn(Build) -> A,
    goals: &[Counter],
) {
    BUILDS
        .into_iter()
        .for_each(|build| check(build, connection(build).boxed(), action(build).boxed(), goals));
}

fn check(
    build: Build,
    connection: BoxedStrategy<Connection>,
    action: BoxedStrategy<Action>,
    goals: &[Counter],
) {
    let pipeline = Pipeline { design: format!("receiver_{}", build.bitmap), result: "s7_verdict_o" };
    let cnp_gap = prop_oneof![0..4u32, magnitude(20)];
    let script = (connection, cnp_gap, any::<u32>(), vec(action, 0..50));
    pipeline.check(24, script, goals, |qp, (connection, cnp_gap, start, actions)| {
        let (listener, now) = (Listener::new(connection), Timestamp::new(start));
        let mut story = Story { qp, listener, cnp_gap, now, passages: Vec::new() };
        story.act(Action::Connect);
        actions.into_iter().chain([Action::Reset]).for_each(|action| story.act(action));
        story.passages
    });
}

struct Story {
    qp: u16,
    listener: Listener,
    cnp_gap: Ticks,
    now: Timestamp,
    passages: Vec<Passage>,
}

impl Story {
    fn act(&mut self, action: Action) {
        match action {
            Action::Post(count) => {
                self.listener.tail = self.listener.tail.wrapping_add(count);
                self.order(Kind::Posted);
            }
            Action::Connect => self.order(Kind::Connect),
            Action::Reset => self.order(Kind::Reset),
            Action::Flush => self.order(Kind::Flush),
            Action::Cap => self.order(Kind::Cap),
            Action::Revive(_) if self.listener.is_running() => {}
            Action::Revive(count) => {
                [Action::Reset, Action::Connect, Action::Post(count)]
                    .into_iter()
                    .for_each(|step| self.act(step));
            }
            Action::Packets { first, count, stride } => {
                let psn = first.base(&self.listener) + first.ahead as u32;
                (0..count).for_each(|index| self.packet(psn + index.wrapping_mul(stride as u32), first));
            }
            Action::Message(message) => {
                let Connection { settings, policy, .. } = self.listener.connection;
                let packets = message.packets(policy.rc, settings.mtu);
                let Some(base) = packets.first().map(|first| first.base(&self.listener)) else { return };
                packets.into_iter().for_each(|shape| self.packet(base + shape.ahead as u32, shape));
            }
        }
    }

    fn order(&mut self, kind: Kind) {
        let event = self.event(kind).any("packet", 44 + 302 + 13);
        let arguments = self.listener.connection.fields(Half::Receiver, None).only_if(kind == Kind::Connect);
        let verdict = self.listener.order(kind);
        self.passages.push(Passage {
            cause: Box::new(kind),
            event,
            settings: (kind != Kind::Posted).then_some(arguments),
            inputs: vec![
                ("s2_rights_i", fields().any("rights", 5)),
                ("s2_domain_i", fields().any("domain", 16)),
            ],
            outputs: vec![("s7_verdict_o", verdict_fields(&verdict))],
            counters: verdict.counters(),
        });
    }

    fn packet(&mut self, psn: Psn, shape: Shape) {
        self.now = Timestamp::new(self.now.get() + shape.after);
        let (headers, allowed) = (&shape.headers(&self.listener, psn), Rights::all() - shape.forbidden);
        let delivery = Delivery {
            headers,
            payload: shape.payload(),
            marked: shape.marked || shape.trimmed,
            trimmed: shape.trimmed,
            rights: if shape.domain == 0 { allowed } else { Rights::empty() },
            sighting: shape.sighting(&self.listener, headers),
            busy: shape.busy,
            since: self.now,
            cnp_gap: self.cnp_gap,
        };
        let verdict = self.listener.packet(&delivery);

        // A response has been given its place in its request's list.
        let responds = headers.opcode.operation().is_response();
        let located = message(Write::of(headers)).ignoring("key").ignoring("length");
        let message = if responds { located } else { carried(headers) };
        let event =
            self.event(Kind::Packet).with("since", 24, self.now.get()).with("cnp_gap", 20, self.cnp_gap);
        let domain = fields().with("domain", 16, self.listener.connection.domain ^ shape.domain);
        self.passages.push(Passage {
            cause: Box::new((psn, shape)),
            event: event
                .and(arrival(headers, message, [delivery.marked, shape.trimmed], delivery.payload))
                .and(sighting(delivery.sighting, psn).only_if(responds)),
            settings: None,
            inputs: vec![
                ("s2_rights_i", layout::rights(allowed)),
                ("s2_domain_i", domain),
                ("s2_busy_i", fields().with("busy", 1, shape.busy)),
            ],
            outputs: vec![("s7_verdict_o", verdict_fields(&verdict))],
            counters: verdict.counters(),
        });
    }

    /// `receiver_event_t`, up to what only a packet has.
    fn event(&self, kind: Kind) -> Fields {
        let tail = (kind == Kind::Posted).then_some(self.listener.tail);
        fields().with("kind", 4, kind as u8).with("qp", 13, self.qp).maybe("tail", 16, tail)
    }
}

/// `verdict_t`.
fn verdict_fields(verdict: &Verdict) -> Fields {
    ruling(&verdict.ruling, verdict.heard.is_some())
        .with("cancel", 1, verdict.cancels)
        .and(verdict.mode())
        .and(verdict.context())
        .and(verdict.epilogue())
        .and(verdict.completed())
        .and(layout::counts(verdict.counters()))
}
