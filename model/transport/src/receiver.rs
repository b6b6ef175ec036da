//! The receiving half of a multipath QP, as WRITEs use it.

use plait_wire::host::{Counter, Rights};
use plait_wire::{Feedback, Mtu, Operation, Psn, Status, Write};

use crate::admission::{Claim, Grant};
use crate::multipath_receiver::{Label, rule};
use crate::rx_bitmap::RxBitmap;
use crate::{Completed, Ruling, Settings};

/// A data packet or a probe, as the receiver needs to know it.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    /// Its PSN.
    pub psn: Psn,
    /// Its back-link.
    pub link: Option<Psn>,
    /// It is a retransmission.
    pub resend: bool,
    /// It has an ECN mark.
    pub marked: bool,
    /// `None` for a probe.
    pub write: Option<Write>,
    /// Bytes of payload.
    pub payload: u32,
    /// The key and bounds of the whole message are good.
    pub permitted: bool,
}

/// What to do about an [`Arrival`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verdict {
    /// Write the payload to memory, and an immediate to its receive entry.
    pub place: bool,
    /// Then send this.
    pub feedback: Feedback,
    /// The feedback's link: the PSN before this one on the path, if it is missing and so lost.
    pub lost: Option<Psn>,
    /// And complete these receive entries.
    pub completed: Option<Completed>,
    /// What happened to a data packet.
    pub counter: Option<Counter>,
}

/// The state of a QP's receiver.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Receiver {
    mtu: Mtu,
    pub(crate) bitmap: RxBitmap,
    /// The receive entries from `head` up to `tail` are posted and not complete.
    head: u16,
    tail: u16,
}

impl Receiver {
    /// A receiver that expects `first` next.
    pub fn new(settings: &Settings, first: Psn) -> Self {
        let (head, tail) = (first.first_entry(), first.first_entry());
        Self { mtu: settings.mtu, bitmap: RxBitmap::new(first, settings.bitmap), head, tail }
    }

    /// Notes that the receive entries before `tail` are posted.
    pub fn post(&mut self, tail: u16) {
        self.tail = tail;
    }

    /// Gives up every posted receive entry.
    pub fn flush(&mut self) -> Option<Completed> {
        let end = self.tail;
        (std::mem::replace(&mut self.head, end) != end).then_some(Completed { end, status: Status::Flushed })
    }

    /// Judges a packet, and records it if it is to be placed.
    pub fn receive(&mut self, arrival: &Arrival) -> Verdict {
        let Arrival { psn, link, resend, marked, write, payload, permitted } = *arrival;
        let label = Label { psn, link, resend, marked, trimmed: false };
        match write {
            Some(write) => self.judge(label, Operation::Write, write, payload, permitted),
            None => self.judge_probe(label),
        }
    }

    /// Answers a data packet whose payload a switch has cut off: as a marked probe, and as dropped.
    /// It has overtaken its path's queue, so its back-link says nothing.
    pub fn receive_trimmed(&mut self, psn: Psn) -> Verdict {
        self.judge_probe(Label { psn, link: None, resend: false, marked: true, trimmed: true })
    }

    fn judge_probe(&mut self, label: Label) -> Verdict {
        self.judge(label, Operation::Probe, Write::default(), 0, true)
    }

    #[inline(always)]
    fn judge(
        &mut self,
        label: Label,
        operation: Operation,
        message: Write,
        payload: u32,
        permitted: bool,
    ) -> Verdict {
        let rights = if permitted { Rights::REMOTE_WRITE } else { Rights::empty() };
        let grant = self.grant(message.immediate.unwrap_or_default().entry, Rights::REMOTE_WRITE, rights);
        let claim = Claim { operation, ends: None, message, payload };
        let (Ruling { accept, feedback, lost, counter, .. }, entries) =
            rule(&mut self.bitmap, label, &claim, &grant);
        Verdict { place: accept, feedback, lost, completed: self.complete(entries), counter }
    }

    /// The oldest receive entry that is not complete.
    pub(crate) fn head(&self) -> u16 {
        self.head
    }

    #[inline]
    pub(crate) fn grant(&self, entry: u16, accepts: Rights, rights: Rights) -> Grant {
        let posted = entry.wrapping_sub(self.head) < self.tail.wrapping_sub(self.head);
        Grant { mtu: self.mtu, accepts, rights, posted, busy: false, strict: false }
    }

    #[inline]
    pub(crate) fn complete(&mut self, entries: u16) -> Option<Completed> {
        self.head = self.head.wrapping_add(entries);
        (entries > 0).then_some(Completed { end: self.head, status: Status::Ok })
    }
}
