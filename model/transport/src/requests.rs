//! The way back from a PSN to its request.
//!
//! One bit marks each outstanding PSN that ends a message. Counting those bits gives the request's index
//! in the send ring, so no table of requests is needed and none can run out.

use crate::bits::PsnBits;

/// Packets are numbered in 24 bits, enough for the longest message at the smallest MTU.
const PACKET_NUMBERS: u32 = 1 << 24;

/// A packet's place in the send ring.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Position {
    /// The index of its request.
    pub entry: u16,
    /// How many packets of that request come before it.
    pub packet: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Requests {
    /// The position of the cumulative PSN.
    head: Position,
    ends: PsnBits,
}

impl Requests {
    pub fn new(first_entry: u16) -> Self {
        Self { head: Position { entry: first_entry, packet: 0 }, ends: PsnBits::default() }
    }

    /// The oldest request that is not complete.
    pub fn head(&self) -> u16 {
        self.head.entry
    }

    /// Completes the requests before `entry` although their packets are not acknowledged.
    pub fn abandon(&mut self, entry: u16) {
        self.head.entry = entry;
    }

    /// Notes that the PSN `at` past the cumulative one ends its message.
    pub fn mark_end(&mut self, at: u32) {
        self.ends.set(at, true);
    }

    /// The position of the PSN `at` past the cumulative one.
    #[inline]
    pub fn locate(&self, at: u32) -> Position {
        if self.ends.is_empty() || self.ends.first() >= at {
            return Position { packet: (self.head.packet + at) % PACKET_NUMBERS, ..self.head };
        }
        let earlier = self.ends.below(at);
        let packet = earlier.last().map_or(0, |end| at - end - 1);
        Position { entry: self.head.entry.wrapping_add(earlier.count() as u16), packet }
    }

    /// Forgets the oldest `count` PSNs. Returns whether that completes a request.
    #[inline]
    pub fn slide(&mut self, count: u32) -> bool {
        if count == 0 {
            return false;
        }
        let before = self.head.entry;
        self.head = self.locate(count);
        self.ends = self.ends >> count;
        self.head.entry != before
    }
}
