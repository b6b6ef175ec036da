//! The receiving half of a QP, for every verb and both modes.

use plait_wire::host::{ATOMIC_RESULTS, Counter, Rights};
use plait_wire::{Headers, Operation, Psn, Ticks, Timestamp, Write};

use crate::admission::{Claim, Grant};
use crate::multipath_receiver::{self, Label};
use crate::rc_receiver::RcReceiver;
use crate::receiver::Receiver;
use crate::rx_bitmap::RxBitmap;
use crate::{Completed, Policy, Ruling, Settings, Sighting};

/// A packet for a [`QpReceiver`].
#[derive(Clone, Copy, Debug)]
pub struct Delivery<'a> {
    /// Its headers. An atomic's length is 8 and its offset 0; a response has the offset that its sender found.
    pub headers: &'a Headers,
    /// Bytes of payload.
    pub payload: u32,
    /// It has an ECN mark.
    pub marked: bool,
    /// A switch has trimmed it, and the headers are those of a probe or a probe's response.
    pub trimmed: bool,
    /// What its key allows this QP over its whole message.
    pub rights: Rights,
    /// Of a response: what the sender knows of it, if it has asked for it.
    pub sighting: Option<Sighting>,
    /// There is no time for an atomic.
    pub busy: bool,
    /// When it arrived.
    pub since: Timestamp,
    /// The fewest ticks between two CNPs.
    pub cnp_gap: Ticks,
}

#[derive(Clone, Debug)]
enum Rules {
    /// With the bitmap of responses.
    Multipath(RxBitmap),
    Rc(RcReceiver),
}

/// The state of a QP's receiver.
#[derive(Clone, Debug)]
pub struct QpReceiver {
    /// The receive ring, and the bitmap of requests.
    requests: Receiver,
    rules: Rules,
    accepts: Rights,
    next_record: u8,
    flushed: bool,
}

impl QpReceiver {
    /// A receiver that expects `first` next.
    pub fn new(settings: &Settings, policy: &Policy, first: Psn) -> Self {
        let rules = if policy.rc {
            Rules::Rc(RcReceiver::new(first, policy.rnr_code))
        } else {
            Rules::Multipath(RxBitmap::new(first, settings.bitmap))
        };
        let requests = Receiver::new(settings, first);
        Self { requests, rules, accepts: policy.accepts, next_record: 0, flushed: false }
    }

    /// Whether it takes packets of this mode.
    pub fn hears(&self, rc: bool) -> bool {
        !self.flushed && rc == matches!(self.rules, Rules::Rc(_))
    }

    /// Notes that the receive entries before `tail` are posted. A flushed QP gives them up at once.
    pub fn post(&mut self, tail: u16) -> Option<Completed> {
        self.requests.post(tail);
        if self.flushed { self.requests.flush() } else { None }
    }

    /// Stops, and gives up every posted receive entry.
    pub fn flush(&mut self) -> Option<Completed> {
        self.flushed = true;
        self.requests.flush()
    }

    /// Judges a packet that it [hears](Self::hears), and records it if it is accepted.
    pub fn receive(&mut self, delivery: &Delivery<'_>) -> Ruling {
        let Delivery { headers, payload, marked, trimmed, rights, busy, .. } = *delivery;
        let (opcode, operation) = (headers.opcode, headers.opcode.operation());
        if operation.is_response() && !self.awaits(operation, delivery.sighting) {
            return Ruling { counter: Some(Counter::RxUnasked), ..Ruling::default() };
        }
        let ends = opcode.is_rc().then_some([opcode.is_first(), opcode.is_last()]);
        let mut claim = Claim { operation, ends, message: Write::of(headers), payload };
        let entry = if opcode.is_rc() { self.requests.head() } else { headers.entry };
        let grant = Grant { busy, strict: true, ..self.requests.grant(entry, self.accepts, rights) };
        let label =
            Label { psn: headers.psn, link: headers.link, resend: headers.stamp.resend, marked, trimmed };
        let (mut ruling, entries) = self.rule(delivery, label, &mut claim, &grant);

        ruling.completed = if ruling.fatal { self.flush() } else { self.requests.complete(entries) };
        (ruling.message, ruling.entry, ruling.next_record) = (claim.message, entry, self.next_record);
        ruling.fills_entry = ruling.accept && claim.fills_entry();
        if operation == Operation::Send {
            ruling.message.length = claim.end() as u32;
        }
        if ruling.accept && operation.is_atomic() {
            self.next_record = (self.next_record + 1) % ATOMIC_RESULTS as u8;
        }
        ruling
    }

    fn rule(
        &mut self,
        delivery: &Delivery<'_>,
        label: Label,
        claim: &mut Claim,
        grant: &Grant,
    ) -> (Ruling, u16) {
        match &mut self.rules {
            Rules::Multipath(responses) if claim.operation.is_response() => {
                multipath_receiver::rule(responses, label, claim, grant)
            }
            Rules::Multipath(_) => multipath_receiver::rule(&mut self.requests.bitmap, label, claim, grant),
            Rules::Rc(rc) => {
                rc.recall(claim);
                let ruling = rc.rule(delivery, claim, grant);
                (ruling, (ruling.accept && claim.fills_entry()).into())
            }
        }
    }

    /// Whether the sender waits for such a response. The first since it began to wait starts the count afresh.
    fn awaits(&mut self, operation: Operation, sighting: Option<Sighting>) -> bool {
        let Some(Sighting { atomic, restart }) = sighting else { return false };
        match (restart, &mut self.rules) {
            (Some(first), Rules::Multipath(responses)) => responses.restart(first),
            (Some(first), Rules::Rc(rc)) => rc.awaited = first,
            (None, _) => {}
        }
        operation != if atomic { Operation::ReadResponse } else { Operation::AtomicResponse }
    }
}
