//! What ranks say to each other about a message.

use plait_driver::Segment;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// From the sender: its bytes follow.
    Eager,
    /// From the sender: where shall I write it?
    Ask,
    /// From the receiver, asked or not: here, and at most this much.
    Ready,
    /// From the sender, in a SEND after the WRITE, whose receive completes only when the bytes are in memory.
    Written,
    /// From the sender: read it from here.
    Offer,
    /// From the receiver: I have.
    Taken,
}

const KINDS: [Kind; 6] = [Kind::Eager, Kind::Ask, Kind::Ready, Kind::Written, Kind::Offer, Kind::Taken];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub kind: Kind,
    pub tag: u32,
    /// Counts the messages of this tag in this direction.
    pub sequence: u64,
    /// The memory that it speaks of.
    pub buffer: Segment,
}

impl Header {
    pub const SIZE: usize = 32;

    pub fn to_bytes(self) -> Vec<u8> {
        let pair = |low: u32, high: u32| u64::from(high) << u32::BITS | u64::from(low);
        let Segment { address, length, key } = self.buffer;
        [pair(self.kind as u32, self.tag), self.sequence, address, pair(length, key)]
            .map(u64::to_le_bytes)
            .concat()
    }

    /// Also gives what follows it.
    pub fn parse(bytes: &[u8]) -> Option<(Self, &[u8])> {
        let (header, rest) = bytes.split_at_checked(Self::SIZE)?;
        let word = |index: usize| u64::from_le_bytes(header.as_chunks().0[index]);
        let pair = |index| [word(index) as u32, (word(index) >> u32::BITS) as u32];
        let ([kind, tag], [length, key]) = (pair(0), pair(3));
        let buffer = Segment { address: word(2), length, key };
        Some((Self { kind: *KINDS.get(kind as usize)?, tag, sequence: word(1), buffer }, rest))
    }
}
