//! What can be asked of a QP, and the send entries that ask it.

use plait_wire::MAX_MESSAGE;
use plait_wire::host::{Action, SEGMENTS, Segment, WorkEntry};

use crate::error::check_range;
use crate::{Error, Location};

const ATOMIC_BYTES: u32 = 8;

/// A WRITE to the peer's memory, from one place. [`Work`] has every verb.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Request {
    /// Comes back in the completion.
    pub id: u64,
    /// The bytes to send, which must not change until the request completes.
    pub local: Location,
    /// Where they go.
    pub remote: Location,
    /// How many, up to 2 GiB. With none, neither key is checked.
    pub length: u32,
    /// With this, the message also completes one of the peer's receives.
    pub immediate: Option<u32>,
}

/// A request of any verb. Its `id` comes back in the completion.
///
/// Its local memory is up to four segments, of 2 GiB in all, and belongs to the engine until it completes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use = "work does nothing until it is submitted"]
pub struct Work<'a> {
    pub(crate) id: u64,
    pub(crate) is_signalled: bool,
    is_fenced: bool,
    /// Never one of those with an immediate.
    verb: Action,
    immediate: Option<u32>,
    local: Local<'a>,
    remote: Location,
    operand: u64,
    compare: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Local<'a> {
    One(Segment),
    List(&'a [Segment]),
}

impl<'a> Work<'a> {
    /// Gathers `source`, and writes it to the peer's memory.
    pub fn write(id: u64, source: &'a [Segment], remote: Location) -> Self {
        Self::new(id, Action::Write, Local::List(source), remote)
    }

    /// Gathers `source`, and delivers it to the peer's next receive.
    pub fn send(id: u64, source: &'a [Segment]) -> Self {
        Self::new(id, Action::Send, Local::List(source), Location::default())
    }

    /// Reads the peer's memory, and scatters it over `sink`.
    pub fn read(id: u64, sink: &'a [Segment], remote: Location) -> Self {
        Self::new(id, Action::Read, Local::List(sink), remote)
    }

    /// Adds to an aligned, little-endian `u64` of the peer's, wrapping. What it was goes to `result`.
    pub fn fetch_add(id: u64, result: Location, remote: Location, add: u64) -> Self {
        let result = Local::One(result.segment(ATOMIC_BYTES));
        Self { operand: add, ..Self::new(id, Action::FetchAdd, result, remote) }
    }

    /// Replaces such a `u64` with `swap` if it equals `compare`. What it was goes to `result`.
    pub fn compare_swap(id: u64, result: Location, remote: Location, compare: u64, swap: u64) -> Self {
        let result = Local::One(result.segment(ATOMIC_BYTES));
        Self { operand: swap, compare, ..Self::new(id, Action::CompareSwap, result, remote) }
    }

    /// Gives a WRITE or a SEND a value for the peer's completion. The WRITE then uses up a receive.
    pub fn immediate(self, value: u32) -> Self {
        Self { immediate: Some(value), ..self }
    }

    /// Holds it back until every earlier request has completed.
    pub fn fenced(self) -> Self {
        Self { is_fenced: true, ..self }
    }

    /// Asks for no completion if it succeeds. It keeps its place in the queue until a later one completes.
    pub fn unsignalled(self) -> Self {
        Self { is_signalled: false, ..self }
    }

    fn new(id: u64, verb: Action, local: Local<'a>, remote: Location) -> Self {
        let (is_signalled, is_fenced) = (true, false);
        Self { id, is_signalled, is_fenced, verb, immediate: None, local, remote, operand: 0, compare: 0 }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let immediates = self.immediate.filter(|_| !self.is_push()).is_some();
        check_range("the number of immediates on a READ or an atomic", immediates.into(), 0..=0)?;
        check_segments(self.segments())
    }

    /// Whether an engine that has only WRITE would carry it out.
    pub(crate) fn is_plain_write(&self) -> bool {
        self.verb == Action::Write && !self.is_listed() && !self.is_fenced && self.is_signalled
    }

    pub(crate) fn action(&self) -> Action {
        match (self.verb, self.immediate) {
            (Action::Write, Some(_)) => Action::WriteImmediate,
            (Action::Send, Some(_)) => Action::SendImmediate,
            (verb, _) => verb,
        }
    }

    pub(crate) fn segments(&self) -> &[Segment] {
        match &self.local {
            Local::One(segment) => std::slice::from_ref(segment),
            Local::List(segments) => segments,
        }
    }

    /// Whether the engine finds its segments in a list, and not in its entry.
    pub(crate) fn is_listed(&self) -> bool {
        !self.is_push() || self.segments().len() > 1
    }

    /// Its entry, once it has been checked. `list` is the bus address of its list, should it have one.
    pub(crate) fn to_entry(self, receive_entry: u16, list: u64) -> WorkEntry {
        let first = self.segments().first().copied().unwrap_or_default();
        let local = if self.is_listed() { Segment { address: list, ..Segment::default() } } else { first };
        WorkEntry {
            action: Some(self.action()),
            fenced: self.is_fenced,
            unsignalled: !self.is_signalled,
            listed: self.is_listed() && self.is_push(),
            receive_entry,
            length: self.segments().iter().map(|segment| segment.length).sum(),
            remote_address: self.remote.address,
            remote_key: self.remote.key,
            immediate: self.immediate.unwrap_or(0),
            local_address: local.address,
            local_key: local.key,
            operand: self.operand,
            compare: self.compare,
        }
    }

    fn is_push(&self) -> bool {
        matches!(self.verb, Action::Write | Action::Send)
    }
}

impl From<Request> for Work<'_> {
    fn from(Request { id, local, remote, length, immediate }: Request) -> Self {
        Self { immediate, ..Self::new(id, Action::Write, Local::One(local.segment(length)), remote) }
    }
}

pub(crate) fn check_segments(segments: &[Segment]) -> Result<(), Error> {
    check_range("the number of segments", segments.len() as u64, 0..=SEGMENTS as u64)?;
    let length = segments.iter().map(|segment| u64::from(segment.length)).sum();
    check_range("the length of a message", length, 0..=MAX_MESSAGE.into())
}
