//! When a request may start, and what is known of a response.
//!
//! A QP's outstanding requests are all of one kind, so a request of another kind waits as a fenced one does.
//! READs and atomics also wait while too many are outstanding.

use plait_wire::Psn;
use plait_wire::host::{ATOMIC_RESULTS, Action, WorkEntry};

use crate::Position;
use crate::scoreboard::Scoreboard;

/// An RC READ is asked for in pieces of this many packets. An RC QP's span must be at least this.
pub const READ_PIECE: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Push,
    Read,
    Atomic,
}

/// How a request stands to the others of its QP.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Terms {
    kind: Kind,
    fenced: bool,
    pub(crate) unsignalled: bool,
}

impl Terms {
    /// Those of a send entry.
    pub fn of(entry: &WorkEntry) -> Self {
        let kind = match entry.action {
            Some(Action::Read) => Kind::Read,
            Some(action) if action.is_atomic() => Kind::Atomic,
            _ => Kind::Push,
        };
        Self { kind, fenced: entry.fenced, unsignalled: entry.unsignalled }
    }
}

/// What a sender knows of a response that it has asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sighting {
    /// It is waiting for the responses of atomics, and not of READs.
    pub atomic: bool,
    /// The oldest PSN that it waits for, if this is the first response since it began to.
    pub restart: Option<Psn>,
}

#[derive(Clone, Debug)]
pub(crate) struct Ordering {
    limit: u32,
    rc: bool,
    kind: Kind,
    /// A response has come since the kind changed.
    sighted: bool,
}

impl Ordering {
    pub fn new(limit: u8, rc: bool) -> Self {
        Self { limit: limit.into(), rc, kind: Kind::Push, sighted: false }
    }

    pub fn is_pulling(&self) -> bool {
        self.kind != Kind::Push
    }

    /// Whether the packet at the cursor may be sent, given the oldest request and the PSNs outstanding.
    pub fn allows(&self, terms: Terms, cursor: Position, head: u16, outstanding: u32) -> bool {
        let must_wait = cursor.packet == 0 && (terms.fenced || terms.kind != self.kind);
        // In RC each piece of a READ is a request, and this is a bound on their number.
        let asks = if self.rc { cursor.packet.is_multiple_of(READ_PIECE) } else { cursor.packet == 0 };
        let pieces = if self.rc { outstanding.div_ceil(READ_PIECE) } else { 0 };
        let limit =
            if self.kind == Kind::Atomic { self.limit.min(ATOMIC_RESULTS as u32) } else { self.limit };
        let is_full =
            self.is_pulling() && asks && u32::from(cursor.entry.wrapping_sub(head)) + pieces >= limit;
        outstanding == 0 || !(must_wait || is_full)
    }

    /// A packet of such a request has been sent for the first time.
    pub fn sent(&mut self, terms: Terms) {
        self.sighted &= std::mem::replace(&mut self.kind, terms.kind) == terms.kind;
    }

    pub fn sight(&mut self, psn: Psn, scoreboard: &Scoreboard) -> Option<Sighting> {
        let is_known = scoreboard.is_outstanding(psn) || (self.sighted && scoreboard.was_sent(psn));
        (self.is_pulling() && is_known).then(|| Sighting {
            atomic: self.kind == Kind::Atomic,
            restart: (!std::mem::replace(&mut self.sighted, true)).then(|| scoreboard.cumulative()),
        })
    }
}
