//! Which access must come before which.

use super::End;

/// The time of what may happen however late.
pub const NEVER: usize = usize::MAX;

/// What an access is to its request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Either side of a WRITE or a SEND.
    Push,
    /// The remote side of a READ or an atomic.
    Execution,
    /// The local side of a READ or an atomic.
    Delivery,
}

/// The place of an access in its QP's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rank {
    pub end: End,
    pub index: usize,
    /// The index of the last fenced request up to this one, or 0.
    pub fence: usize,
    pub role: Role,
}

/// When an access can happen: between two events of the history.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub after: usize,
    pub before: usize,
    /// `None` for software's own.
    pub rank: Option<Rank>,
}

impl Interval {
    pub fn at(time: usize) -> Self {
        Self { after: time, before: time, rank: None }
    }

    /// Whether software knew that this had ended before it started the other.
    pub fn ended_before(self, other: Self) -> bool {
        self.before < other.after
    }

    pub fn is_fenced_from(self, other: Self) -> bool {
        self.ahead_on_qp(other).is_some_and(|(first, second)| first.index < second.fence)
    }

    pub fn is_awaited_by(self, other: Self) -> bool {
        self.ahead_on_qp(other)
            .is_some_and(|(first, second)| first.role != Role::Delivery && second.role != Role::Push)
    }

    /// The three rules of order.
    pub fn precedes(self, other: Self) -> bool {
        self.ended_before(other) || self.is_fenced_from(other) || self.is_awaited_by(other)
    }

    /// Both ranks, if this is of an earlier request on the same QP.
    pub fn ahead_on_qp(self, other: Self) -> Option<(Rank, Rank)> {
        self.rank
            .zip(other.rank)
            .filter(|(first, second)| first.end == second.end && first.index < second.index)
    }
}
