//! What a receiver makes of a packet, in either mode.

use plait_wire::host::Counter;
use plait_wire::{Aeth, Feedback, Operation, Psn, Status, Write};

use crate::Completed;

/// Who hears of a packet, once its writes have ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reply {
    /// Nobody.
    #[default]
    None,
    /// The peer, by multipath feedback.
    Feedback,
    /// The peer, by the response that it asked for.
    Response,
    /// The peer, by an ACK or a NAK for the PSN in `feedback.cumulative`.
    Acknowledge,
    /// This QP's sender, by feedback on a response.
    Landed,
    /// This QP's sender: the packet was an ACK or a NAK, and the feedback says the same.
    Ack,
    /// This QP's sender: the packet was a CNP.
    Cnp,
}

/// What to do about a packet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ruling {
    /// Place it, or carry it out.
    pub accept: bool,
    /// It is a READ or an atomic that has been carried out before.
    pub replay: bool,
    /// Who hears of it.
    pub reply: Reply,
    /// The back-link of the reply.
    pub lost: Option<Psn>,
    /// Send a CNP.
    pub notify: bool,
    /// The whole QP fails.
    pub fatal: bool,
    /// For feedback of any kind. An RNR NAK has its code in `lag`.
    pub feedback: Feedback,
    /// For an RC reply.
    pub aeth: Aeth,
    /// Its message. The length of a SEND runs to the end of this packet.
    pub message: Write,
    /// The receive entry that it needs, if any.
    pub entry: u16,
    /// It is accepted, and ends a message that has a receive entry.
    pub fills_entry: bool,
    /// The place in the log for the next atomic's result.
    pub next_record: u8,
    /// Complete these receive entries.
    pub completed: Option<Completed>,
    /// What happened to it.
    pub counter: Option<Counter>,
}

impl Ruling {
    /// The counter for a packet that came in its turn or after it.
    #[inline]
    pub(crate) fn usual_counter(&self, operation: Operation) -> Option<Counter> {
        match self.feedback.status {
            Status::Ok if self.replay => Some(Counter::RxReplays),
            Status::Ok if self.feedback.duplicate => Some(Counter::RxDuplicates),
            Status::Ok if !self.accept => None,
            Status::Ok if operation == Operation::Read => Some(Counter::RxReads),
            Status::Ok if operation.is_atomic() => Some(Counter::RxAtomics),
            Status::Ok => Some(Counter::RxPlaced),
            Status::NotReady => Some(Counter::RxNotReady),
            _ => Some(Counter::RxRefused),
        }
    }
}
