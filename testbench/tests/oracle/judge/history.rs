//! What the software of two hosts did and saw. Each host's memory is one array of bytes.

use std::fmt;
use std::ops::Range;

/// A QP. Connection `n` joins end `2n`, on host 0, and end `2n + 1`, on host 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct End(pub usize);

impl End {
    pub fn host(self) -> usize {
        self.0 % 2
    }

    pub fn peer(self) -> Self {
        Self(self.0 ^ 1)
    }

    pub fn connection(self) -> usize {
        self.0 / 2
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Multipath,
    Rc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Write,
    Send,
    Read,
    FetchAdd,
    CompareSwap,
}

impl Verb {
    /// Whether its bytes go from the requester to the peer.
    pub fn is_push(self) -> bool {
        matches!(self, Self::Write | Self::Send)
    }

    pub fn is_atomic(self) -> bool {
        matches!(self, Self::FetchAdd | Self::CompareSwap)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Buffer {
    pub start: usize,
    pub len: usize,
    /// How many of its first bytes its key opens.
    pub granted: usize,
}

impl Buffer {
    pub fn new(start: usize, len: usize) -> Self {
        Self { start, len, granted: len }
    }

    pub fn span(self) -> Range<usize> {
        self.start..self.start + self.len
    }

    pub fn is_barred(self) -> bool {
        self.granted < self.len
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    pub verb: Verb,
    /// The source of a push, or else where the result goes. Nothing else may write an atomic's result
    /// before software has loaded it.
    pub local: Vec<Buffer>,
    /// Empty for a SEND.
    pub remote: Buffer,
    pub immediate: Option<u32>,
    /// What an atomic adds or swaps in.
    pub operand: u64,
    pub compare: u64,
    pub fenced: bool,
    pub signalled: bool,
}

impl Request {
    /// A signalled one with nothing more to it.
    pub fn of(verb: Verb, local: Vec<Buffer>, remote: Buffer) -> Self {
        Self { verb, local, remote, immediate: None, operand: 0, compare: 0, fenced: false, signalled: true }
    }

    pub fn len(&self) -> usize {
        self.local.iter().map(|buffer| buffer.len).sum()
    }

    pub fn takes_receive(&self) -> bool {
        self.verb == Verb::Send || self.immediate.is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    Requests,
    Receives,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Ok,
    RemoteAccess,
    RemoteLength,
    RemoteDma,
    LocalAccess,
    LocalDma,
    RetryExceeded,
    NotReadyExceeded,
    Flushed,
    /// One that no work in a history can earn.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Completion {
    pub queue: Queue,
    /// How many entries were posted to that queue before this one.
    pub index: usize,
    pub status: Status,
    pub verb: Option<Verb>,
    pub length: usize,
    pub immediate: Option<u32>,
}

#[derive(Clone, Debug)]
pub enum Event {
    Request(End, Request),
    Receive(End, Vec<Buffer>),
    Completion(End, Completion),
    Load {
        host: usize,
        start: usize,
        bytes: Vec<u8>,
    },
    Store {
        host: usize,
        start: usize,
        bytes: Vec<u8>,
    },
    /// Every request has completed and the network is quiet. Software destroys the QPs, which flushes the
    /// receives that are left.
    Teardown,
}

impl Event {
    /// The little-endian word at an address, if this is a load of it.
    pub fn loaded_word(&self, on: usize, address: usize) -> Option<u64> {
        match self {
            Self::Load { host, start, bytes } if *host == on => word(bytes, address.checked_sub(*start)?),
            _ => None,
        }
    }
}

pub fn word(bytes: &[u8], offset: usize) -> Option<u64> {
    bytes.get(offset..)?.first_chunk().copied().map(u64::from_le_bytes)
}

/// What the surroundings did that can make sound work fail.
#[derive(Clone, Debug, Default)]
pub struct Hazards {
    /// Frames may have been lost or reordered.
    pub lossy: bool,
    /// A path died for good. An RC connection has no other.
    pub dead_path: bool,
    /// A QP gives up after a few waits for a receive.
    pub impatient: bool,
    /// The host of each DMA that may have failed.
    pub failed_dmas: Vec<usize>,
}

#[derive(Clone)]
pub struct History {
    /// Of each connection.
    pub modes: Vec<Mode>,
    pub hazards: Hazards,
    /// Each host's memory at the start.
    pub memory: [Vec<u8>; 2],
    pub events: Vec<Event>,
}

impl History {
    pub fn ends(&self) -> impl Iterator<Item = End> + use<> {
        (0..2 * self.modes.len()).map(End)
    }

    /// The events with their times, which count from 1.
    pub fn timed(&self) -> impl Iterator<Item = (usize, &Event)> {
        (1..).zip(&self.events)
    }
}

impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.timed().try_for_each(|(time, event)| match event {
            Event::Load { host, start, bytes } | Event::Store { host, start, bytes } => {
                let what = if matches!(event, Event::Load { .. }) { "loads" } else { "stores" };
                let (span, head) = (*start..start + bytes.len(), &bytes[..bytes.len().min(8)]);
                writeln!(f, "{time:5}: host {host} {what} {span:?}, from {head:02x?}")
            }
            _ => writeln!(f, "{time:5}: {event:?}"),
        })
    }
}
