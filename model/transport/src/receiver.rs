//! The receiving half of a QP. It keeps no state per path.

use plait_wire::host::Counter;
use plait_wire::{Feedback, MAX_MESSAGE, Mtu, Psn, SizeClass, Status, Write};

use crate::rx_bitmap::{RxBitmap, Standing};
use crate::{Completed, Settings};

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
#[derive(Clone, Debug, Default)]
pub struct Receiver {
    mtu: Mtu,
    bitmap: RxBitmap,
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
        let Arrival { psn, link, .. } = *arrival;
        let standing = arrival.write.map(|_| self.bitmap.standing(psn));
        let (duplicate, overflow) = (standing == Some(Standing::Placed), standing == Some(Standing::Beyond));
        let fresh = arrival.write.filter(|_| standing == Some(Standing::Missing));
        let status = fresh.map_or(Status::Ok, |write| self.admit(&write, arrival));
        let accepted = fresh.filter(|_| status == Status::Ok);

        // A copy of a packet would report the same loss twice, and a resend may follow itself on a path.
        let lost = link.filter(|&link| {
            self.bitmap.standing(link) == Standing::Missing
                && !duplicate
                && (link != psn || standing.is_none())
        });
        let lag = if fresh.is_some() && !arrival.resend { self.bitmap.lag(psn) } else { 0 };
        if let Some(write) = accepted {
            self.bitmap.place(psn, write.immediate.is_some());
        }
        let received = self.bitmap.neighbours(psn);
        let entries = self.bitmap.slide();
        self.head = self.head.wrapping_add(entries);

        let size = arrival.write.map_or(SizeClass::Probe, |_| SizeClass::of(arrival.payload, self.mtu));
        let (cumulative, marked) = (self.bitmap.cumulative(), arrival.marked);
        Verdict {
            place: accepted.is_some(),
            feedback: Feedback { cumulative, received, lag, status, marked, duplicate, overflow, size },
            lost,
            completed: (entries > 0).then_some(Completed { end: self.head, status: Status::Ok }),
            counter: standing.map(|standing| match (standing, status) {
                (Standing::Placed, _) => Counter::RxDuplicates,
                (Standing::Beyond, _) => Counter::RxBitmapOverflows,
                (Standing::Missing, Status::Ok) => Counter::RxPlaced,
                (Standing::Missing, Status::NotReady) => Counter::RxNotReady,
                (Standing::Missing, _) => Counter::RxRefused,
            }),
        }
    }

    /// Answers a data packet whose payload a switch has cut off: as a marked probe, and as dropped.
    /// It has overtaken its path's queue, so its back-link says nothing.
    pub fn receive_trimmed(&mut self, psn: Psn) -> Verdict {
        let probe = Arrival {
            psn,
            link: None,
            resend: false,
            marked: true,
            write: None,
            payload: 0,
            permitted: true,
        };
        let verdict = self.receive(&probe);
        let feedback = Feedback { overflow: true, ..verdict.feedback };
        Verdict { feedback, counter: Some(Counter::RxTrimmed), ..verdict }
    }

    fn admit(&self, write: &Write, arrival: &Arrival) -> Status {
        let (end, length) = (u64::from(write.offset) + u64::from(arrival.payload), u64::from(write.length));
        let misfit = write.length > MAX_MESSAGE || arrival.payload > self.mtu.bytes() || end > length;
        let is_posted = |entry: u16| entry.wrapping_sub(self.head) < self.tail.wrapping_sub(self.head);
        if misfit || (write.immediate.is_some() && end != length) {
            Status::RemoteLength
        } else if write.length > 0 && !arrival.permitted {
            Status::RemoteAccess
        } else if write.immediate.is_some_and(|immediate| !is_posted(immediate.entry)) {
            Status::NotReady
        } else {
            Status::Ok
        }
    }
}
