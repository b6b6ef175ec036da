//! What passes between the units, as in `rtl/plait_engine_pkg.sv`.

use plait_transport::{Answer, Completed, Ruling, Sighting};
use plait_wire::host::{Action, Rights, Segment, WorkEntry};
use plait_wire::{Aeth, Headers, Mtu, Operation, Psn, QpId, Stamp, Status, Timestamp, Write};

use crate::Cycle;
use crate::ports::{Descriptor, Row, row_of};

/// The first tags of each kind of read. Payloads have those below 128.
pub(crate) mod tag {
    pub const ENTRIES: usize = 128;
    pub const RX_LISTS: usize = 192;
    pub const RX_PAGES: usize = 208;
    pub const TX_PAGES: usize = 224;
    pub const TX_LISTS: usize = 240;
    pub const ATOMIC: usize = 248;
}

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

/// A send or receive ring in host memory. Its segment lists follow it, and then a receive ring's log.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ring {
    pub base: u64,
    pub log_size: u32,
}

impl Ring {
    pub fn address_of(self, index: u16) -> u64 {
        self.place(0, u64::from(index) % (1 << self.log_size))
    }

    pub fn list_of(self, index: u16) -> u64 {
        self.place(1, u64::from(index) % (1 << self.log_size))
    }

    pub fn record_of(self, index: u8) -> u64 {
        self.place(2, index.into())
    }

    fn place(self, rings: u64, slot: u64) -> u64 {
        self.base.wrapping_add(((rings << self.log_size) + slot) * WorkEntry::SIZE as u64)
    }
}

/// A send entry, checked. One that is not [`Status::Ok`] is an empty WRITE.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Request {
    pub status: Status,
    pub entry: WorkEntry,
}

impl Request {
    pub fn operation(&self) -> Operation {
        match self.entry.action {
            Some(Action::Send | Action::SendImmediate) => Operation::Send,
            Some(Action::Read) => Operation::Read,
            Some(Action::CompareSwap) => Operation::CompareSwap,
            Some(Action::FetchAdd) => Operation::FetchAdd,
            _ => Operation::Write,
        }
    }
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

/// Where a message lies in virtual memory.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Place {
    Segment(Segment),
    /// In the segments of the list at this bus address.
    List(u64),
}

/// A packet's bytes, by virtual address.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    pub place: Place,
    pub offset: u32,
    pub len: u32,
    /// It must end where its list does.
    pub exact: bool,
    pub right: Rights,
    pub domain: u16,
}

impl Extent {
    pub const EMPTY: Self = Self {
        place: Place::Segment(Segment { address: 0, length: 0, key: 0 }),
        offset: 0,
        len: 0,
        exact: false,
        right: Rights::empty(),
        domain: 0,
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mishap {
    Access,
    Length,
    Dma,
}

/// A part of an extent that is contiguous on the bus. Every extent has a last piece, which may be empty.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece {
    pub address: u64,
    pub len: u32,
    pub last: bool,
    pub mishap: Option<Mishap>,
}

/// What a job is for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Work {
    Probe(Operation),
    /// `None` while it is read from the host again.
    Request(Option<Request>),
    /// An atomic's message has the value that it found as its address.
    Reply {
        operation: Operation,
        message: Write,
        aeth: Aeth,
        marked: bool,
    },
}

/// A packet that a sender or the replier has decided on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Job {
    pub qp: QpId,
    pub rc: bool,
    pub psn: Psn,
    pub stamp: Stamp,
    pub link: Option<Psn>,
    pub since: Timestamp,
    pub mtu: Mtu,
    pub domain: u16,
    pub offset: u32,
    /// The segment list to use, in place of any that its entry names.
    pub own_list: Option<u64>,
    pub work: Work,
}

/// A packet that lacks only its addresses and its payload.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outgoing {
    pub qp: QpId,
    pub headers: Headers,
    /// When this NIC began to hold it.
    pub since: Timestamp,
    pub marked: bool,
    /// If not [`Status::Ok`], it cannot be sent.
    pub status: Status,
}

impl Outgoing {
    pub fn new(qp: QpId, headers: Headers, since: Timestamp) -> Self {
        Self { qp, headers, since, marked: false, status: Status::Ok }
    }
}

/// A response, an ACK or a NAK that the peer is owed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Owed {
    pub rc: bool,
    pub operation: Operation,
    pub psn: Psn,
    pub stamp: Stamp,
    pub link: Option<Psn>,
    pub since: Timestamp,
    pub mtu: Mtu,
    pub domain: u16,
    pub message: Write,
    pub aeth: Aeth,
}

/// The queues in which a QP can wait for a turn, in order of priority.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Turn {
    Repair,
    /// It may begin an atomic or a piece of a READ.
    Pull,
    Fresh,
}

/// Something for a sender, from outside its own pipeline.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cause {
    Order(Order),
    Fault(Psn, Status),
    Fetched(u16),
    /// Feedback, and the epoch that it names.
    Answer(Answer, u8),
    /// From this NIC's receiver: its feedback on a response, or an ACK or NAK in that form.
    Landed(Answer),
    Ack(Answer),
    Cnp,
    /// A response has come, and its request must be found.
    Query {
        psn: Psn,
        epoch: u8,
        rc: bool,
    },
    Turn(Turn),
    Timer,
}

/// The request that a response belongs to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Located {
    pub sighting: Sighting,
    pub offset: u32,
    /// The bus address of its segment list.
    pub list: u64,
}

/// A packet that has passed the parser.
#[derive(Debug)]
pub(crate) struct Incoming {
    pub qp: QpId,
    pub headers: Headers,
    pub marked: bool,
    /// A switch has trimmed it, and its headers are those of a probe or a probe's response.
    pub trimmed: bool,
    pub since: Timestamp,
    pub payload: Vec<u8>,
    /// In the ingress buffer.
    pub rows: usize,
}

impl Incoming {
    pub fn is_response(&self) -> bool {
        self.headers.opcode.operation().is_response()
    }
}

/// Entries of one of a QP's rings that are finished.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Completion {
    pub qp: QpId,
    pub cq: u16,
    pub completed: Completed,
}

/// What follows a DMA write, once it has ended.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sequel {
    pub qp: QpId,
    /// The QP has connected, and this is its first receive entry.
    pub connect: Option<u16>,
    /// The QP has been reset.
    pub cancel: bool,
    /// It is the last write of its event. The others report only how they fared.
    pub closing: bool,
    pub mishap: Option<Mishap>,
    pub rc: bool,
    pub operation: Operation,
    pub psn: Psn,
    pub stamp: Stamp,
    pub since: Timestamp,
    pub mtu: Mtu,
    pub domain: u16,
    pub cq: u16,
    pub ruling: Ruling,
}

impl Sequel {
    /// One that does nothing.
    pub fn of(qp: QpId) -> Self {
        Self {
            qp,
            connect: None,
            cancel: false,
            closing: true,
            mishap: None,
            rc: false,
            operation: Operation::Probe,
            psn: Psn::default(),
            stamp: Stamp::default(),
            since: Timestamp::default(),
            mtu: Mtu::default(),
            domain: 0,
            cq: 0,
            ruling: Ruling::default(),
        }
    }
}

/// What a receiver's event leaves to be written.
#[derive(Debug)]
pub(crate) struct Placement {
    pub payload: Vec<u8>,
    pub rows: usize,
    /// Of its receive entry. For an atomic: of its record, or of the log if it is replayed.
    pub entry_address: u64,
    pub operand: u64,
    /// Of a response: what the atomic found.
    pub compare: u64,
    pub sequel: Sequel,
}

impl Placement {
    /// One with nothing to write.
    pub fn of(sequel: Sequel) -> Self {
        Self { payload: Vec::new(), rows: 0, entry_address: 0, operand: 0, compare: 0, sequel }
    }
}

/// Work for the DMA writer.
#[derive(Debug)]
pub(crate) enum WriteJob {
    Word(Descriptor, Row),
    /// Bytes of a payload, and the ingress rows that they free.
    Payload(Descriptor, Vec<u8>, usize),
    /// Only frees rows.
    Discard(usize),
}

impl WriteJob {
    pub fn word(descriptor: Descriptor, bytes: &[u8]) -> Self {
        Self::Word(descriptor, row_of(bytes))
    }
}
