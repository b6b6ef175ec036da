//! Scripts for `plait_receiver`, and what the model makes of them.

use plait_transport::{Arrival, Completed, Receiver, Settings, Verdict};
use plait_wire::host::{Counter, CounterSet};
use plait_wire::{Immediate, Psn, Stamp, Write};
use proptest::collection::vec;
use proptest::prelude::*;

use super::connection::{Connection, Half};
use super::pipeline::{Passage, Pipeline};
use super::{BUILDS, Build, Kind};
use crate::harness::{Fields, fields, layout};

#[derive(Clone, Copy, Debug)]
pub enum Action {
    /// Post this many more receive entries.
    Post(u16),
    /// A command, with the arguments of the script's connection.
    Connect,
    Reset,
    Flush,
    Cap,
    /// This many packets alike, each `stride` PSNs after the one before.
    Packets {
        first: Shape,
        count: u32,
        stride: i32,
    },
}

/// A packet, described from where its QP stands.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shape {
    /// From the cumulative PSN to its own.
    pub ahead: i32,
    /// From its back-link to its own PSN.
    pub link: Option<i16>,
    /// From the QP's epoch to its own.
    pub epoch: u8,
    pub resend: bool,
    pub marked: bool,
    pub forbidden: bool,
    /// A switch has trimmed it, and only its PSN and epoch count.
    pub trimmed: bool,
    /// `None` for a probe.
    pub data: Option<Data>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Data {
    pub offset: u32,
    pub payload: u32,
    pub length: u32,
    /// From the oldest receive entry to that of its immediate.
    pub entry: Option<i16>,
}

/// Holds both builds of the receiver to the model, on scripts drawn from `action`.
pub fn agrees<A: Strategy<Value = Action>>(
    settings: fn(Build) -> BoxedStrategy<Settings>,
    action: fn(Build) -> A,
    goals: &[Counter],
) {
    for build in BUILDS {
        let pipeline = Pipeline { design: format!("receiver_{}", build.bitmap), result: "s7_verdict_o" };
        let script = (Connection::any(settings(build)), vec(action(build), 0..50));
        pipeline.check(24, script, goals, |qp, (connection, actions)| {
            let mut oracle = Oracle::new(qp, connection);
            oracle.act(Action::Connect);
            actions.into_iter().chain([Action::Reset]).for_each(|action| oracle.act(action));
            oracle.passages
        });
    }
}

struct Oracle {
    qp: u16,
    connection: Connection,
    receiver: Option<Receiver>,
    flushed: bool,
    cumulative: Psn,
    head: u16,
    tail: u16,
    passages: Vec<Passage>,
}

impl Oracle {
    fn new(qp: u16, connection: Connection) -> Self {
        let (cumulative, passages) = (connection.first, Vec::new());
        Self { qp, connection, receiver: None, flushed: false, cumulative, head: 0, tail: 0, passages }
    }

    fn act(&mut self, action: Action) {
        match action {
            Action::Post(count) => {
                self.tail = self.tail.wrapping_add(count);
                self.order(Kind::Posted);
            }
            Action::Connect => self.order(Kind::Connect),
            Action::Reset => self.order(Kind::Reset),
            Action::Flush => self.order(Kind::Flush),
            Action::Cap => self.order(Kind::Cap),
            Action::Packets { first, count, stride } => {
                let psn = self.cumulative + first.ahead as u32;
                (0..count).for_each(|index| self.packet(psn + index.wrapping_mul(stride as u32), first));
            }
        }
    }

    fn order(&mut self, kind: Kind) {
        let Connection { settings, first, .. } = self.connection;
        match (&mut self.receiver, kind) {
            (None, Kind::Connect) => {
                (self.receiver, self.flushed) = (Some(Receiver::new(&settings, first)), false);
                (self.cumulative, self.head, self.tail) = (first, first.first_entry(), first.first_entry());
            }
            (Some(receiver), Kind::Posted) => receiver.post(self.tail),
            (Some(_), Kind::Flush) => self.flushed = true,
            (_, Kind::Reset) => self.receiver = None,
            _ => {}
        }
        let completed = self.receiver.as_mut().filter(|_| self.flushed).and_then(Receiver::flush);
        let arrival = layout::arrival(0, layout::label(first, Stamp::default(), None), false, None, 0);
        let arguments = || self.connection.fields(Half::Receiver).any("cap", 20);
        self.passages.push(Passage {
            cause: Box::new(kind),
            event: self.event(kind).and(arrival.only_if(false)),
            settings: (kind != Kind::Posted).then(|| arguments().only_if(kind == Kind::Connect)),
            inputs: vec![("s2_permitted_i", fields().any("permitted", 1))],
            outputs: vec![("s7_verdict_o", self.verdict(None, None, completed, CounterSet::default()))],
            counters: CounterSet::default(),
        });
    }

    fn packet(&mut self, psn: Psn, shape: Shape) {
        let arrival = self.arrival(psn, shape);
        let receiver = self.receiver.as_mut().filter(|_| !self.flushed && shape.epoch == 0);
        let verdict = receiver.map(|receiver| {
            if shape.trimmed { receiver.receive_trimmed(psn) } else { receiver.receive(&arrival) }
        });
        let completed = verdict.and_then(|verdict| verdict.completed);
        let counter = verdict.map_or(Some(Counter::RxStale), |verdict| verdict.counter);
        let counters = counter.map(CounterSet::from).unwrap_or_default();
        self.cumulative = verdict.map_or(self.cumulative, |verdict| verdict.feedback.cumulative);
        self.head = completed.map_or(self.head, |completed| completed.end);

        let Arrival { link, resend, marked, write, payload, permitted, .. } = arrival;
        let label = layout::label(psn, Stamp { resend, ..Stamp::default() }, link);
        let epoch = self.connection.epoch.wrapping_add(shape.epoch);
        let entry = write.and_then(|write| write.immediate).map(|immediate| immediate.entry);
        let fields_of_arrival = match shape.trimmed {
            true => layout::trimmed(epoch, psn, Stamp::default()),
            false => layout::arrival(epoch, label, marked, write, payload),
        };
        self.passages.push(Passage {
            cause: Box::new(arrival),
            event: self.event(Kind::Packet).and(fields_of_arrival),
            settings: None,
            inputs: vec![("s2_permitted_i", fields().with("permitted", 1, permitted))],
            outputs: vec![("s7_verdict_o", self.verdict(verdict, entry, completed, counters))],
            counters,
        });
    }

    fn arrival(&self, psn: Psn, Shape { link, resend, marked, forbidden, data, .. }: Shape) -> Arrival {
        let immediate = |entry| Immediate { value: 0, entry: self.head.wrapping_add_signed(entry) };
        let write = data.map(|Data { offset, length, entry, .. }| Write {
            offset,
            length,
            immediate: entry.map(immediate),
            ..Write::default()
        });
        let (link, payload) = (link.map(|back| psn - back as u32), data.map_or(0, |data| data.payload));
        Arrival { psn, link, resend, marked, write, payload, permitted: !forbidden }
    }

    /// `receiver_event_t`, up to its arrival.
    fn event(&self, kind: Kind) -> Fields {
        let tail = (kind == Kind::Posted).then_some(self.tail);
        fields().with("kind", 4, kind as u8).with("qp", 13, self.qp).maybe("tail", 16, tail)
    }

    fn verdict(
        &self,
        verdict: Option<Verdict>,
        entry: Option<u16>,
        completed: Option<Completed>,
        counters: CounterSet,
    ) -> Fields {
        let Connection { ring_base, ring_log_size, cq, .. } = self.connection;
        let place = verdict.is_some_and(|verdict| verdict.place);
        let address = |entry| ring_base.wrapping_add(64 * (u64::from(entry) % (1 << ring_log_size)));
        let feedback = verdict.map(|verdict| verdict.feedback).unwrap_or_default();
        fields()
            .with("reply", 1, verdict.is_some())
            .with("place", 1, place)
            .maybe("lost", 1, verdict.map(|verdict| verdict.lost.is_some()))
            .and(layout::feedback(feedback).only_if(verdict.is_some()))
            .maybe("entry_address", 64, entry.filter(|_| place).map(address))
            .and(layout::completed(completed, cq))
            .and(layout::counts(counters))
    }
}
