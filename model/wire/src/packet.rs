//! What multipath packets carry, and a view of those that a WRITE needs: data, probe and feedback.

use std::fmt;

use crate::multipath::{EXTENSION, OFFSET_UNIT};
use crate::{
    Address, Envelope, FrameError, Headers, LINE_OVERHEAD, Opcode, Operation, Psn, RoceFrame, Status, Ticks,
    Timestamp, frame, icrc,
};

/// BTH opcodes, from the manufacturer-specific range.
pub mod opcode {
    /// A packet of a WRITE.
    pub const WRITE: u8 = 0xe0;
    /// The last packet of a WRITE with immediate.
    pub const WRITE_IMMEDIATE: u8 = 0xe1;
    /// A probe.
    pub const PROBE: u8 = 0xfe;
    /// Feedback.
    pub const FEEDBACK: u8 = 0xff;
}

/// The longest message, 2 GiB.
pub const MAX_MESSAGE: u32 = 1 << 31;

/// Byte times on the link for a packet with no payload and no immediate.
pub const DATA_OVERHEAD: usize = frame::offset::AFTER_BTH + EXTENSION + icrc::LEN + LINE_OVERHEAD;

/// The bytes that an immediate adds.
pub const IMMEDIATE_OVERHEAD: usize = 8;

/// The number of a queue pair.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct QpId(pub u32);

impl QpId {
    /// The number as a table index.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for QpId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "QP {}", self.0)
    }
}

/// The payload of a full packet: a power of two from 256 to 4,096 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mtu(u8);

impl Mtu {
    /// The largest MTU.
    pub const MAX: Self = Self(4);

    /// The MTU of this many bytes, if there is one.
    pub fn new(bytes: u32) -> Option<Self> {
        (0..=Self::MAX.0).map(Self).find(|mtu| mtu.bytes() == bytes)
    }

    /// The MTU of `256 << code` bytes. Codes past the largest mean the largest.
    pub fn from_code(code: u32) -> Self {
        Self(code.min(Self::MAX.code()) as u8)
    }

    /// The value of the `QP_MTU` register.
    pub const fn code(self) -> u32 {
        self.0 as u32
    }

    /// Its size.
    pub const fn bytes(self) -> u32 {
        OFFSET_UNIT << self.0
    }
}

impl Default for Mtu {
    fn default() -> Self {
        Self::MAX
    }
}

/// How long the packet that feedback answers was. Short packets cross store-and-forward switches
/// sooner, which the sender allows for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SizeClass {
    /// A whole MTU.
    #[default]
    Full = 0,
    /// Half an MTU or more.
    Long = 1,
    /// Less than half an MTU.
    Short = 2,
    /// A probe.
    Probe = 3,
}

impl SizeClass {
    /// Every class, in the order of its code.
    pub const ALL: [Self; 4] = [Self::Full, Self::Long, Self::Short, Self::Probe];

    /// The class of a data packet.
    pub fn of(payload: u32, mtu: Mtu) -> Self {
        match payload {
            bytes if bytes >= mtu.bytes() => Self::Full,
            bytes if bytes >= mtu.bytes() / 2 => Self::Long,
            _ => Self::Short,
        }
    }
}

/// How and when a packet was sent. Its feedback carries the same stamp back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stamp {
    /// The sender's path slot, below 16.
    pub slot: u8,
    /// The UDP source port.
    pub port: u16,
    /// When the sender decided to send the packet.
    pub sent: Timestamp,
    /// Ticks since then that were spent inside either NIC, and not on the path.
    pub held: u16,
    /// The PSN was sent before.
    pub resend: bool,
}

impl Stamp {
    /// Adds time spent inside a NIC.
    pub fn hold(&mut self, ticks: Ticks) {
        self.held = u16::try_from(ticks + Ticks::from(self.held)).unwrap_or(u16::MAX);
    }
}

/// What the last packet of a WRITE with immediate adds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Immediate {
    /// The value for the receiver's completion.
    pub value: u32,
    /// The index of the receive entry that the message consumes.
    pub entry: u16,
}

/// A data packet's account of its message: enough to place the payload on its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Write {
    /// Where the message starts in the receiver's memory.
    pub address: u64,
    /// The key of the region there.
    pub key: u32,
    /// The length of the whole message.
    pub length: u32,
    /// Where this payload starts in the message, a multiple of 256.
    pub offset: u32,
    /// Present on the last packet of a WRITE with immediate.
    pub immediate: Option<Immediate>,
}

/// The receiver's answer to one data packet or probe.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Feedback {
    /// Every PSN before this one is in memory.
    pub cumulative: Psn,
    /// Which of the 64 PSNs that end with the one answered are in memory; that one is bit 63.
    /// PSNs before `cumulative` may read as zero.
    pub received: u64,
    /// How many PSNs the packet arrived behind the highest received.
    pub lag: u16,
    /// Whether the packet was refused, and why.
    pub status: Status,
    /// The packet had an ECN mark.
    pub marked: bool,
    /// The PSN had been placed before.
    pub duplicate: bool,
    /// The packet was dropped: its PSN was beyond the bitmap or, if its size is that of a probe, a switch
    /// had trimmed it.
    pub overflow: bool,
    /// The packet's size.
    pub size: SizeClass,
}

/// The part of a packet that depends on its opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Body {
    /// Data.
    Write(Write),
    /// A question about a path, with no payload and no PSN of its own.
    Probe,
    /// An answer to either.
    Feedback(Feedback),
}

/// The headers of a multipath WRITE, probe or feedback. [`Headers`] has those of any packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Packet {
    /// The destination QP, 24 bits.
    pub qp: QpId,
    /// The destination QP's epoch, which changes when it is reset.
    pub epoch: u8,
    /// Data: its PSN. Probe: the PSN asked about. Feedback: the PSN of the packet answered.
    pub psn: Psn,
    /// How and when it was sent; in feedback, the packet answered.
    pub stamp: Stamp,
    /// Data and probe: the PSN sent last on the same path. Feedback: that PSN, if it never arrived.
    /// Within 32,767 of `psn`.
    pub link: Option<Psn>,
    /// The rest.
    pub body: Body,
}

impl Packet {
    /// Reads the packet and its payload. Any but a WRITE, a probe or feedback is [`FrameError::Foreign`].
    pub fn parse<'a>(frame: &RoceFrame<'a>) -> Result<(Self, &'a [u8]), FrameError> {
        use opcode::{FEEDBACK, PROBE, WRITE, WRITE_IMMEDIATE};
        if !matches!(frame.opcode(), WRITE | WRITE_IMMEDIATE | PROBE | FEEDBACK) {
            return Err(FrameError::Foreign);
        }
        Headers::parse(frame).map(|(headers, payload)| (Self::of(&headers), payload))
    }

    /// Reads a WRITE that a switch has trimmed, as a probe with no back-link. Such a frame fails
    /// [`RoceFrame::check`] as malformed.
    pub fn parse_trimmed(frame: &[u8], local: Option<Address>) -> Option<Self> {
        let headers = Headers::parse_trimmed(frame, local, None)?;
        let is_write = matches!(frame[frame::offset::OPCODE], opcode::WRITE | opcode::WRITE_IMMEDIATE);
        is_write.then(|| Self::of(&headers))
    }

    fn of(headers: &Headers) -> Self {
        let body = match headers.opcode.operation() {
            Operation::Write => Body::Write(Write::of(headers)),
            Operation::Feedback => Body::Feedback(headers.feedback),
            _ => Body::Probe,
        };
        let Headers { qp, epoch, psn, stamp, link, .. } = *headers;
        Self { qp, epoch, psn, stamp, link, body }
    }

    /// The same packet, in the form that all packets share.
    pub fn headers(&self) -> Headers {
        let Self { qp, epoch, psn, stamp, link, body } = *self;
        let opcode = Opcode::new(self.opcode()).unwrap_or_default();
        let label = Headers { opcode, qp, epoch, psn, stamp, link, ack_request: true, ..Headers::default() };
        match body {
            Body::Write(Write { address, key, length, offset, immediate }) => {
                let Immediate { value: immediate, entry } = immediate.unwrap_or_default();
                Headers { address, key, length, offset, immediate, entry, ..label }
            }
            Body::Probe => label,
            Body::Feedback(feedback) => Headers { feedback, ack_request: false, ..label },
        }
    }

    /// Builds the frame, from the destination MAC to the ICRC.
    pub fn to_frame(&self, envelope: &Envelope, payload: &[u8]) -> Vec<u8> {
        self.headers().to_frame(envelope, payload)
    }

    /// The BTH opcode.
    pub fn opcode(&self) -> u8 {
        match self.body {
            Body::Write(Write { immediate: None, .. }) => opcode::WRITE,
            Body::Write(_) => opcode::WRITE_IMMEDIATE,
            Body::Probe => opcode::PROBE,
            Body::Feedback(_) => opcode::FEEDBACK,
        }
    }

    /// Bytes in its frame before the payload.
    pub fn header_len(&self) -> usize {
        let immediate = if self.opcode() == opcode::WRITE_IMMEDIATE { IMMEDIATE_OVERHEAD } else { 0 };
        frame::offset::AFTER_BTH + EXTENSION + immediate
    }

    /// Bytes in its frame, given those in its payload.
    pub fn frame_len(&self, payload: usize) -> usize {
        self.header_len() + payload.next_multiple_of(4) + icrc::LEN
    }
}

impl Write {
    /// What these headers say of their message.
    pub fn of(headers: &Headers) -> Self {
        let Headers { opcode, address, key, length, offset, immediate: value, entry, .. } = *headers;
        let immediate = opcode.has_immediate().then_some(Immediate { value, entry });
        Self { address, key, length, offset, immediate }
    }
}
