//! The opcodes of the base transport header, in both modes.

use std::fmt;

use crate::frame::offset::AFTER_BTH;
use crate::{icrc, multipath, rc};

/// What a packet is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operation {
    /// Part of a WRITE.
    Write,
    /// Part of a SEND.
    Send,
    /// Asks for bytes: in multipath mode, for one packet of them.
    Read,
    /// Asks for a compare-and-swap.
    CompareSwap,
    /// Asks for a fetch-and-add.
    FetchAdd,
    /// A question about a path, answered by feedback.
    Probe,
    /// The same, answered in line with the responses to READs.
    PullProbe,
    /// An RC request that plait does not offer, such as SEND with invalidate.
    Unsupported,
    /// The bytes that a READ asked for.
    ReadResponse,
    /// The value that an atomic found.
    AtomicResponse,
    /// The answer to a pull probe.
    ProbeResponse,
    /// An RC ACK or NAK.
    Acknowledge,
    /// An RC congestion notification packet.
    Cnp,
    /// The multipath receiver's answer to a packet.
    Feedback,
}

impl Operation {
    /// Whether it is a compare-and-swap or a fetch-and-add.
    pub const fn is_atomic(self) -> bool {
        matches!(self, Self::CompareSwap | Self::FetchAdd)
    }

    /// Whether it answers a READ, an atomic or a pull probe.
    pub const fn is_response(self) -> bool {
        matches!(self, Self::ReadResponse | Self::AtomicResponse | Self::ProbeResponse)
    }

    /// Whether bytes may follow its headers.
    pub const fn has_payload(self) -> bool {
        matches!(self, Self::Write | Self::Send | Self::ReadResponse | Self::Unsupported)
    }
}

/// An opcode that plait knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Opcode {
    code: u8,
    operation: Operation,
    flags: u8,
}

const FIRST: u8 = 1;
const LAST: u8 = 2;
const ONLY: u8 = FIRST | LAST;
const IMMEDIATE: u8 = 4;
const FIRST_MULTIPATH: u8 = 0xe0;

const KNOWN: [(u8, Operation, u8); 35] = {
    use Operation::*;
    [
        (0xe0, Write, 0),
        (0xff, Feedback, 0),
        (0xe1, Write, IMMEDIATE),
        (0xe2, Send, 0),
        (0xe3, Send, IMMEDIATE),
        (0xe4, Read, 0),
        (0xe5, CompareSwap, 0),
        (0xe6, FetchAdd, 0),
        (0xe7, ReadResponse, 0),
        (0xe8, AtomicResponse, 0),
        (0xfc, PullProbe, 0),
        (0xfd, ProbeResponse, 0),
        (0xfe, Probe, 0),
        (0x00, Send, FIRST),
        (0x01, Send, 0),
        (0x02, Send, LAST),
        (0x03, Send, LAST | IMMEDIATE),
        (0x04, Send, ONLY),
        (0x05, Send, ONLY | IMMEDIATE),
        (0x06, Write, FIRST),
        (0x07, Write, 0),
        (0x08, Write, LAST),
        (0x09, Write, LAST | IMMEDIATE),
        (0x0a, Write, ONLY),
        (0x0b, Write, ONLY | IMMEDIATE),
        (0x0c, Read, ONLY),
        (0x0d, ReadResponse, FIRST),
        (0x0e, ReadResponse, 0),
        (0x0f, ReadResponse, LAST),
        (0x10, ReadResponse, ONLY),
        (0x11, Acknowledge, ONLY),
        (0x12, AtomicResponse, ONLY),
        (0x13, CompareSwap, ONLY),
        (0x14, FetchAdd, ONLY),
        (0x81, Cnp, ONLY),
    ]
};

impl Opcode {
    /// The opcode with this number, if it is one of RC, a CNP or one of the multipath mode.
    pub fn new(code: u8) -> Option<Self> {
        let unsupported = Self { code, operation: Operation::Unsupported, flags: ONLY };
        Self::all().find(|opcode| opcode.code == code).or((code < 0x20).then_some(unsupported))
    }

    /// Every opcode that plait can send.
    pub fn all() -> impl Iterator<Item = Self> {
        KNOWN.into_iter().map(|(code, operation, flags)| Self { code, operation, flags })
    }

    /// The multipath opcode for this, if there is one.
    pub fn multipath(operation: Operation, immediate: bool) -> Option<Self> {
        Self::find(false, operation, [false, false, immediate])
    }

    /// The RC opcode for a packet that is the `first` or the `last` of its message, if there is one.
    pub fn rc(operation: Operation, first: bool, last: bool, immediate: bool) -> Option<Self> {
        Self::find(true, operation, [first, last, immediate])
    }

    fn find(rc: bool, operation: Operation, [first, last, immediate]: [bool; 3]) -> Option<Self> {
        let flags = u8::from(first) * FIRST + u8::from(last) * LAST + u8::from(immediate) * IMMEDIATE;
        Self::all().find(|opcode| (opcode.operation, opcode.flags, opcode.is_rc()) == (operation, flags, rc))
    }

    /// Its number.
    pub const fn code(self) -> u8 {
        self.code
    }

    /// What the packet is for.
    pub const fn operation(self) -> Operation {
        self.operation
    }

    /// Whether it is of standard RoCEv2, and not of the multipath mode.
    pub const fn is_rc(self) -> bool {
        self.code < FIRST_MULTIPATH
    }

    /// Whether it starts an RC message.
    pub const fn is_first(self) -> bool {
        self.flags & FIRST != 0
    }

    /// Whether it ends an RC message.
    pub const fn is_last(self) -> bool {
        self.flags & LAST != 0
    }

    /// Whether it carries an immediate value.
    pub const fn has_immediate(self) -> bool {
        self.flags & IMMEDIATE != 0
    }

    /// Bytes before the payload, in a frame with no VLAN tag.
    pub fn header_len(self) -> usize {
        AFTER_BTH + if self.is_rc() { rc::extension_len(self) } else { multipath::extension_len(self) }
    }

    /// Bytes in a frame with no VLAN tag, given those in its payload.
    pub fn frame_len(self, payload: usize) -> usize {
        self.header_len() + payload.next_multiple_of(4) + icrc::LEN
    }
}

impl Default for Opcode {
    /// A multipath probe.
    fn default() -> Self {
        Self { code: crate::opcode::PROBE, operation: Operation::Probe, flags: 0 }
    }
}

impl fmt::Display for Opcode {
    /// As in `WriteLastImmediate`. Multipath opcodes have no place in the message.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let has_place =
            self.is_rc() && self.operation.has_payload() && self.operation != Operation::Unsupported;
        let place = ["Middle", "First", "Last", "Only"][usize::from(self.flags & ONLY)];
        let immediate = if self.has_immediate() { "Immediate" } else { "" };
        f.pad(&format!("{:?}{}{immediate}", self.operation, if has_place { place } else { "" }))
    }
}
