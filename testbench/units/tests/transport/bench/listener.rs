//! The model of one QP's receiver, as the ports of `plait_receiver` and `plait_responder` should show it.

use plait_transport::{Delivery, QpReceiver, Reply, Ruling};
use plait_wire::host::{Counter, CounterSet};
use plait_wire::{Headers, Operation, Psn, Write};

use super::connection::Connection;
use super::{Kind, layout};
use crate::harness::memory::{entry_address, list_address};
use crate::harness::{Fields, fields};

pub struct Listener {
    pub connection: Connection,
    receiver: Option<QpReceiver>,
    /// The request and the response that are next in order. There is no response until one is sighted.
    pub next_request: Psn,
    pub next_response: Option<Psn>,
    pub head: u16,
    pub tail: u16,
}

/// What an event has led to.
#[derive(Clone, Copy)]
pub struct Verdict {
    pub connection: Connection,
    pub ruling: Ruling,
    /// Of a packet that was neither stale nor unasked.
    pub heard: Option<Operation>,
    pub connects: bool,
    pub cancels: bool,
}

impl Listener {
    pub fn new(connection: Connection) -> Self {
        let next_request = connection.first;
        Self { connection, receiver: None, next_request, next_response: None, head: 0, tail: 0 }
    }

    pub fn is_connected(&self) -> bool {
        self.receiver.is_some()
    }

    pub fn is_running(&self) -> bool {
        self.receiver.as_ref().is_some_and(|receiver| receiver.hears(self.connection.policy.rc))
    }

    /// A doorbell rings for `tail`.
    pub fn order(&mut self, kind: Kind) -> Verdict {
        let Connection { settings, policy, first, .. } = self.connection;
        let mut verdict = self.verdict(Ruling::default());
        match (&mut self.receiver, kind) {
            (None, Kind::Connect) => {
                *self = Self {
                    head: first.first_entry(),
                    tail: first.first_entry(),
                    ..Self::new(self.connection)
                };
                (self.receiver, verdict.connects) = (Some(QpReceiver::new(&settings, &policy, first)), true);
            }
            (Some(receiver), Kind::Posted) => verdict.ruling.completed = receiver.post(self.tail),
            (Some(receiver), Kind::Flush) => verdict.ruling.completed = receiver.flush(),
            (_, Kind::Reset) => verdict.cancels = self.receiver.take().is_some(),
            _ => {}
        }
        verdict
    }

    /// Whether a packet is of the QP's epoch and mode.
    pub fn is_named(&self, headers: &Headers) -> bool {
        (headers.epoch, headers.opcode.is_rc()) == (self.connection.epoch, self.connection.policy.rc)
    }

    pub fn packet(&mut self, delivery: &Delivery<'_>) -> Verdict {
        let Headers { opcode, psn, length, .. } = *delivery.headers;
        let (is_current, operation) =
            (self.is_running() && self.is_named(delivery.headers), opcode.operation());
        let Some(receiver) = self.receiver.as_mut().filter(|_| is_current) else {
            return self.verdict(Ruling { counter: Some(Counter::RxStale), ..Ruling::default() });
        };
        let ruling = receiver.receive(delivery);
        self.head = ruling.completed.map_or(self.head, |completed| completed.end);
        self.next_response = delivery.sighting.and_then(|sighting| sighting.restart).or(self.next_response);
        match ruling.reply {
            Reply::Landed => self.next_response = Some(ruling.feedback.cumulative),
            _ if operation.is_response() => {}
            _ if !opcode.is_rc() => self.next_request = ruling.feedback.cumulative,
            _ if ruling.accept && operation == Operation::Read => {
                self.next_request = psn + length.div_ceil(self.connection.settings.mtu.bytes()).max(1);
            }
            _ => self.next_request = self.next_request + ruling.accept.into(),
        }
        let heard = (ruling.counter != Some(Counter::RxUnasked)).then_some(operation);
        Verdict { heard, ..self.verdict(ruling) }
    }

    fn verdict(&self, ruling: Ruling) -> Verdict {
        Verdict { connection: self.connection, ruling, heard: None, connects: false, cancels: false }
    }
}

impl Verdict {
    /// The operation that is carried out, for the first time or again.
    pub fn done(&self) -> Option<Operation> {
        self.heard.filter(|_| self.ruling.accept || self.ruling.replay)
    }

    pub fn counters(&self) -> CounterSet {
        self.ruling.counter.map(CounterSet::from).unwrap_or_default()
    }

    pub fn mode(&self) -> Fields {
        fields().with("rc", 1, self.connection.policy.rc).only_if(self.heard.is_some())
    }

    /// A SEND has the address of its list, as a response has.
    pub fn message(&self) -> Write {
        let Connection { ring_base, ring_log_size, .. } = self.connection;
        let list = list_address(ring_base, ring_log_size, self.ruling.entry);
        let is_send = self.heard == Some(Operation::Send);
        Write { address: if is_send { list } else { self.ruling.message.address }, ..self.ruling.message }
    }

    /// The MTU, the domain, the message and its receive entry; or the first entry of a QP that connects.
    pub fn context(&self) -> Fields {
        let message = match self.done() {
            Some(Operation::Send) => layout::message(self.message()).ignoring("key"),
            Some(operation) if operation.is_response() => {
                layout::message(self.message()).ignoring("key").ignoring("length")
            }
            done => layout::message(self.message()).only_if(done.is_some()),
        };
        let qp = fields().with("mtu", 3, self.connection.settings.mtu.code());
        let first = self.connects.then(|| self.connection.first.first_entry());
        let entry = (self.done() == Some(Operation::Send)).then_some(self.ruling.entry).or(first);
        let qp = qp.with("domain", 16, self.connection.domain).only_if(self.heard.is_some());
        qp.and(message).maybe("entry", 16, entry)
    }

    /// What is written after the payload: a receive entry, or a record in the log that follows the lists.
    pub fn epilogue(&self) -> Fields {
        let Connection { ring_base, ring_log_size, .. } = self.connection;
        let Ruling { fills_entry, entry, next_record, replay, .. } = self.ruling;
        let is_atomic = self.done().is_some_and(Operation::is_atomic);
        let log = ring_base.wrapping_add(2 * (64 << ring_log_size));
        let record =
            is_atomic.then(|| log.wrapping_add(if replay { 0 } else { 64 * u64::from(next_record) }));
        let entry = fills_entry.then(|| entry_address(ring_base, ring_log_size, entry));
        let fills = fields().with("fills_entry", 1, fills_entry).maybe("entry_address", 64, entry.or(record));
        fills.maybe("next_record", 4, is_atomic.then_some(next_record))
    }

    /// The acknowledger needs the queue of any packet, whose receive it may have to fail.
    pub fn completed(&self) -> Fields {
        let (cq, completed) = (self.connection.cq, self.ruling.completed);
        fields()
            .with("completed", 1, completed.is_some())
            .maybe("cq", 16, (completed.is_some() || self.heard.is_some()).then_some(cq))
            .maybe("end_index", 16, completed.map(|completed| completed.end))
            .maybe("completed.status", 4, completed.map(|completed| completed.status as u8))
    }
}
