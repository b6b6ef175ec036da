//! What passes between the units, as in `rtl/plait_engine_pkg.sv`.

use plait_transport::{Answer, Completed, Transmit};
use plait_wire::host::SendEntry;
use plait_wire::{Body, Feedback, Mtu, Packet, Psn, QpId, Stamp, Status, Timestamp};

use crate::Cycle;
use crate::ports::Descriptor;

/// The present, in cycles and on the engine's clock.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Now {
    pub cycle: Cycle,
    pub clock: Timestamp,
}

/// A doorbell or a command, for a sender or a receiver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    Posted(u16),
    Connect,
    Reset,
    Flush,
    Cap,
}

/// A send or receive ring in host memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ring {
    pub base: u64,
    pub log_size: u32,
}

impl Ring {
    pub fn address_of(self, index: u16) -> u64 {
        let slot = u64::from(index) % (1 << self.log_size);
        self.base.wrapping_add(slot * SendEntry::SIZE as u64)
    }
}

/// A send entry, checked. One that is not [`Status::Ok`] is otherwise empty.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Request {
    pub status: Status,
    pub entry: SendEntry,
}

/// Where a send entry is kept.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Shelf {
    /// The number of a borrowed ring, and the entry's index in the host's.
    Ring(u32, u16),
    /// The QP's own place for one entry.
    Own,
}

/// A read of send entries.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fetch {
    pub qp: QpId,
    pub address: u64,
    pub count: u16,
    /// For the first of them; `None` if a resend waits for it.
    pub shelf: Option<Shelf>,
}

/// A packet that a sender has decided on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Job {
    pub qp: QpId,
    pub transmit: Transmit,
    pub mtu: Mtu,
    /// `None` while it is read from the host again.
    pub request: Option<Request>,
}

/// A packet that lacks only its addresses and its payload.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outgoing {
    pub qp: QpId,
    pub psn: Psn,
    pub stamp: Stamp,
    pub link: Option<Psn>,
    pub body: Body,
    /// When this NIC began to hold it.
    pub since: Timestamp,
    /// If not [`Status::Ok`], it cannot be sent.
    pub status: Status,
}

/// Something for a sender, from outside its own pipeline.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cause {
    Order(Order),
    Fault(Psn, Status),
    Fetched(u16),
    /// Feedback, and the epoch that it names.
    Answer(Answer, u8),
    Turn(plait_transport::Urgency),
    Timer,
}

/// A data packet or a probe that has passed the parser.
#[derive(Debug)]
pub(crate) struct Incoming {
    pub packet: Packet,
    pub marked: bool,
    /// It is data that a switch has trimmed, and its body is that of a probe.
    pub trimmed: bool,
    pub since: Timestamp,
    pub payload: Vec<u8>,
    /// In the ingress buffer.
    pub rows: usize,
}

/// Entries of one of a QP's rings that are finished.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Completion {
    pub qp: QpId,
    pub cq: u16,
    pub completed: Completed,
}

/// Feedback that waits for its DMA writes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reply {
    pub stamp: Stamp,
    pub lost: Option<Psn>,
    pub since: Timestamp,
    pub feedback: Feedback,
}

/// What follows a DMA write, once it has ended.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sequel {
    pub qp: QpId,
    pub psn: Psn,
    pub connect: bool,
    pub reply: Option<Reply>,
    pub completion: Option<Completion>,
}

/// What a receiver's event leaves to be written.
#[derive(Debug, Default)]
pub(crate) struct Placement {
    pub address: u64,
    /// Empty unless it is to be placed.
    pub payload: Vec<u8>,
    pub rows: usize,
    /// The address and the contents of a receive entry.
    pub entry: Option<(u64, [u8; 8])>,
    pub sequel: Sequel,
}

/// Work for the DMA writer.
#[derive(Debug)]
pub(crate) enum WriteJob {
    Word(Descriptor, [u8; 8]),
    /// A payload, and the ingress rows that it frees.
    Payload(Descriptor, Vec<u8>, usize),
    /// Only frees rows.
    Discard(usize),
}
