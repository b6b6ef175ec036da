//! The rules of standard RC for what a QP receives: requests and responses only in order, one NAK for a gap,
//! and duplicates answered but not carried out.

use plait_wire::host::Counter;
use plait_wire::{Aeth, Feedback, Headers, Operation, Psn, Status, Syndrome, Timestamp, Write};

use crate::admission::{Claim, Grant};
use crate::{Delivery, Reply, Ruling};

const MSNS: u32 = 1 << 24;

#[derive(Clone, Debug)]
pub(crate) struct RcReceiver {
    rnr_code: u8,
    expected: Psn,
    /// The latest PSN of a WRITE or a SEND.
    last_push: Psn,
    msn: u32,
    /// A NAK has been sent for `expected`.
    complained: bool,
    /// The message under way, with the offset of its next packet.
    under_way: Option<(Operation, Write)>,
    /// The next response.
    pub awaited: Psn,
    notified_at: Option<Timestamp>,
}

impl RcReceiver {
    pub fn new(first: Psn, rnr_code: u8) -> Self {
        Self {
            rnr_code,
            expected: first,
            last_push: first - 1,
            msn: 0,
            complained: false,
            under_way: None,
            awaited: Psn::default(),
            notified_at: None,
        }
    }

    /// Fills in the message of a packet, which only the first packet describes.
    pub fn recall(&self, claim: &mut Claim) {
        if let (Some([false, _]), Some((_, message))) = (claim.ends, self.under_way)
            && !claim.operation.is_response()
        {
            claim.message = Write { immediate: claim.message.immediate, ..message };
        }
    }

    pub fn rule(&mut self, delivery: &Delivery<'_>, claim: &Claim, grant: &Grant) -> Ruling {
        let mut ruling = match claim.operation {
            Operation::Cnp => {
                return Ruling { reply: Reply::Cnp, counter: Some(Counter::RxCnps), ..Ruling::default() };
            }
            Operation::Acknowledge => return translate(delivery.headers),
            operation if operation.is_response() => {
                self.on_response(delivery.headers.psn, claim.judge(grant))
            }
            _ => self.on_request(delivery.headers, claim, grant),
        };
        ruling.counter = ruling.counter.or(ruling.usual_counter(claim.operation));
        let has_rested = self.notified_at.is_none_or(|then| delivery.since.since(then) >= delivery.cnp_gap);
        if delivery.marked && has_rested {
            (ruling.notify, self.notified_at) = (true, Some(delivery.since));
        }
        ruling
    }

    fn on_request(&mut self, headers: &Headers, claim: &Claim, grant: &Grant) -> Ruling {
        let (psn, is_pull) = (headers.psn, claim.operation == Operation::Read || claim.operation.is_atomic());
        let feedback =
            Feedback { cumulative: psn, duplicate: psn.is_before(self.expected), ..Feedback::default() };
        let mut ruling = Ruling { reply: Reply::Acknowledge, feedback, ..Ruling::default() };
        let mut syndrome = Syndrome::Ack;
        if feedback.duplicate && !is_pull {
            ruling.feedback.cumulative = self.last_push;
        } else if !feedback.duplicate && psn != self.expected {
            (ruling.feedback.cumulative, syndrome) = (self.expected, Syndrome::OutOfSequence);
            ruling.counter = Some(Counter::RxOutOfOrder);
            if std::mem::replace(&mut self.complained, true) {
                ruling.reply = Reply::None;
            }
        } else {
            let follows = (!headers.opcode.is_first()).then_some(claim.operation);
            let in_sequence = feedback.duplicate || follows == self.under_way.map(|(operation, _)| operation);
            ruling.feedback.status = if in_sequence { claim.judge(grant) } else { Status::RemoteLength };
            match ruling.feedback.status {
                Status::Ok if feedback.duplicate => ruling.replay = true,
                Status::Ok => ruling.accept = true,
                Status::NotReady => syndrome = Syndrome::NotReady(self.rnr_code),
                status => (syndrome, ruling.fatal) = (Syndrome::Refused(status), !feedback.duplicate),
            }
            if syndrome == Syndrome::Ack && (is_pull || !headers.ack_request) {
                ruling.reply = if is_pull { Reply::Response } else { Reply::None };
            }
            if !feedback.duplicate {
                self.complained = !ruling.accept;
            }
            if ruling.accept {
                self.advance(headers, claim, grant.mtu.bytes());
            }
        }
        Ruling { aeth: Aeth::new(syndrome, self.msn), ..ruling }
    }

    fn advance(&mut self, headers: &Headers, claim: &Claim, mtu: u32) {
        let is_last = headers.opcode.is_last();
        self.msn = (self.msn + u32::from(is_last)) % MSNS;
        let rest = Write { offset: claim.message.offset + mtu, ..claim.message };
        self.under_way = (!is_last).then_some((claim.operation, rest));
        self.expected = self.expected + 1;
        match claim.operation {
            // A READ has one PSN for each packet of its response.
            Operation::Read => {
                self.expected = self.expected + (claim.message.length.saturating_sub(1) >> mtu.ilog2())
            }
            Operation::Write | Operation::Send => self.last_push = headers.psn,
            _ => {}
        }
    }

    fn on_response(&mut self, psn: Psn, status: Status) -> Ruling {
        let (due, duplicate) = (psn == self.awaited, psn.is_before(self.awaited));
        let (accept, overflow) = (due && status == Status::Ok, !due && !duplicate);
        self.awaited = self.awaited + accept.into();
        let status = if due { status } else { Status::Ok };
        Ruling {
            accept,
            reply: if duplicate { Reply::None } else { Reply::Landed },
            feedback: Feedback {
                cumulative: self.awaited,
                status,
                duplicate,
                overflow,
                ..Feedback::default()
            },
            counter: overflow.then_some(Counter::RxOutOfOrder),
            ..Ruling::default()
        }
    }
}

/// An ACK or a NAK, as feedback.
fn translate(headers: &Headers) -> Ruling {
    let mut feedback = Feedback { cumulative: headers.psn, ..Feedback::default() };
    match headers.aeth.meaning() {
        Syndrome::Ack => feedback.cumulative = headers.psn + 1,
        Syndrome::NotReady(code) => (feedback.status, feedback.lag) = (Status::NotReady, code.into()),
        Syndrome::OutOfSequence => feedback.overflow = true,
        Syndrome::Refused(status) => feedback.status = status,
    }
    Ruling { reply: Reply::Ack, feedback, ..Ruling::default() }
}
