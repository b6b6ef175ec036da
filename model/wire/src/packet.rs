//! The multipath packets: data, probe and feedback.

use std::fmt;

use crate::frame::{self, Bth, get, put};
use crate::{Address, Envelope, FrameError, LINE_OVERHEAD, Psn, RoceFrame, Status, Ticks, Timestamp, icrc};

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

/// Bytes between the BTH and the payload, the same for every packet without an immediate.
const EXTENSION: usize = 28;
const IMMEDIATE_EXTENSION: usize = EXTENSION + IMMEDIATE_OVERHEAD;
/// Offsets travel in units of the smallest MTU.
const OFFSET_UNIT: u32 = 256;

/// Where fields start, from the end of the BTH.
mod at {
    pub const EPOCH: usize = 0;
    pub const FLAGS: usize = 1;
    pub const SENT: usize = 2;
    pub const HELD: usize = 5;
    pub const LINK: usize = 7;
    // Data
    pub const OFFSET: usize = 9;
    pub const ADDRESS: usize = 12;
    pub const KEY: usize = 20;
    pub const LENGTH: usize = 24;
    pub const IMMEDIATE: usize = 28;
    pub const ENTRY: usize = 34;
    // Feedback
    pub const CUMULATIVE: usize = 9;
    pub const RECEIVED: usize = 12;
    pub const LAG: usize = 20;
    pub const STATUS: usize = 22;
    pub const REPORT: usize = 23;
}

/// Bits of the byte at `at::FLAGS`.
mod flag {
    pub const RESEND: u8 = 0x80;
    pub const LINK: u8 = 0x40;
    pub const SLOT: u8 = 0x0f;
}

/// Bits of the byte at `at::REPORT`.
mod report {
    pub const MARKED: u8 = 0x80;
    pub const DUPLICATE: u8 = 0x40;
    pub const OVERFLOW: u8 = 0x20;
    pub const SIZE: u8 = 0x03;
}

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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Immediate {
    /// The value for the receiver's completion.
    pub value: u32,
    /// The index of the receive entry that the message consumes.
    pub entry: u16,
}

/// A data packet's account of its message: enough to place the payload on its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Body {
    /// Data.
    Write(Write),
    /// A question about a path, with no payload and no PSN of its own.
    Probe,
    /// An answer to either.
    Feedback(Feedback),
}

/// The headers of a multipath packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    /// Reads the packet and its payload.
    pub fn parse<'a>(frame: &RoceFrame<'a>) -> Result<(Self, &'a [u8]), FrameError> {
        let extension = match frame.opcode() {
            opcode::WRITE | opcode::PROBE | opcode::FEEDBACK => EXTENSION,
            opcode::WRITE_IMMEDIATE => IMMEDIATE_EXTENSION,
            _ => return Err(FrameError::Foreign),
        };
        let (header, payload) = frame.contents()?.split_at_checked(extension).ok_or(FrameError::Malformed)?;
        let body = match frame.opcode() {
            opcode::PROBE | opcode::FEEDBACK if !payload.is_empty() => return Err(FrameError::Malformed),
            opcode::PROBE => Body::Probe,
            opcode::FEEDBACK => Body::Feedback(Feedback::parse(header)?),
            _ => Body::Write(Write::parse(header)),
        };
        Ok((Self::with_body(frame, header, body), payload))
    }

    /// Reads a data packet that a switch has trimmed, as a probe with no back-link. Such a frame fails
    /// [`RoceFrame::check`] as malformed.
    pub fn parse_trimmed(frame: &[u8], local: Option<Address>) -> Option<Self> {
        let frame = RoceFrame::trimmed(frame, local)?;
        let is_data = matches!(frame.opcode(), opcode::WRITE | opcode::WRITE_IMMEDIATE);
        let header = frame.contents().ok().filter(|_| is_data)?;
        Some(Self { link: None, ..Self::with_body(&frame, header, Body::Probe) })
    }

    fn with_body(frame: &RoceFrame<'_>, header: &[u8], body: Body) -> Self {
        let flags = header[at::FLAGS];
        let stamp = Stamp {
            slot: flags & flag::SLOT,
            port: frame.source_port(),
            sent: Timestamp::new(get(header, at::SENT, 3) as u32),
            held: get(header, at::HELD, 2) as u16,
            resend: flags & flag::RESEND != 0,
        };
        let distance = get(header, at::LINK, 2) as i16;
        let link = (flags & flag::LINK != 0).then(|| frame.psn() - distance as u32);
        Self { qp: QpId(frame.qp()), epoch: header[at::EPOCH], psn: frame.psn(), stamp, link, body }
    }

    /// Builds the frame, from the destination MAC to the ICRC.
    pub fn to_frame(&self, envelope: &Envelope, payload: &[u8]) -> Vec<u8> {
        let mut header = [0; IMMEDIATE_EXTENSION];
        header[at::EPOCH] = self.epoch;
        header[at::FLAGS] = self.stamp.slot & flag::SLOT
            | bit(self.stamp.resend, flag::RESEND)
            | bit(self.link.is_some(), flag::LINK);
        put(&mut header, at::SENT, 3, self.stamp.sent.get());
        put(&mut header, at::HELD, 2, self.stamp.held);
        put(&mut header, at::LINK, 2, self.link.map_or(0, |link| self.psn.ahead_of(link)));
        match &self.body {
            Body::Write(write) => write.emit(&mut header),
            Body::Probe => {}
            Body::Feedback(feedback) => feedback.emit(&mut header),
        }
        let bth = Bth {
            source_port: self.stamp.port,
            opcode: self.opcode(),
            qp: self.qp.0,
            ack_request: !matches!(self.body, Body::Feedback(_)),
            psn: self.psn,
        };
        frame::build(envelope, &bth, &header[..self.extension_len()], payload)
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
        frame::offset::AFTER_BTH + self.extension_len()
    }

    /// Bytes in its frame, given those in its payload.
    pub fn frame_len(&self, payload: usize) -> usize {
        self.header_len() + payload.next_multiple_of(4) + icrc::LEN
    }

    fn extension_len(&self) -> usize {
        if self.opcode() == opcode::WRITE_IMMEDIATE { IMMEDIATE_EXTENSION } else { EXTENSION }
    }
}

fn bit(set: bool, mask: u8) -> u8 {
    if set { mask } else { 0 }
}

impl Write {
    fn parse(header: &[u8]) -> Self {
        Self {
            address: get(header, at::ADDRESS, 8),
            key: get(header, at::KEY, 4) as u32,
            length: get(header, at::LENGTH, 4) as u32,
            offset: get(header, at::OFFSET, 3) as u32 * OFFSET_UNIT,
            immediate: (header.len() == IMMEDIATE_EXTENSION).then(|| Immediate {
                value: get(header, at::IMMEDIATE, 4) as u32,
                entry: get(header, at::ENTRY, 2) as u16,
            }),
        }
    }

    fn emit(&self, header: &mut [u8]) {
        put(header, at::OFFSET, 3, self.offset / OFFSET_UNIT);
        put(header, at::ADDRESS, 8, self.address);
        put(header, at::KEY, 4, self.key);
        put(header, at::LENGTH, 4, self.length);
        if let Some(immediate) = self.immediate {
            put(header, at::IMMEDIATE, 4, immediate.value);
            put(header, at::ENTRY, 2, immediate.entry);
        }
    }
}

impl Feedback {
    fn parse(header: &[u8]) -> Result<Self, FrameError> {
        let status = Status::from_code(header[at::STATUS]).filter(|status| status.is_remote());
        let bits = header[at::REPORT];
        Ok(Self {
            cumulative: Psn::new(get(header, at::CUMULATIVE, 3) as u32),
            received: get(header, at::RECEIVED, 8),
            lag: get(header, at::LAG, 2) as u16,
            status: status.ok_or(FrameError::Malformed)?,
            marked: bits & report::MARKED != 0,
            duplicate: bits & report::DUPLICATE != 0,
            overflow: bits & report::OVERFLOW != 0,
            size: SizeClass::ALL[usize::from(bits & report::SIZE)],
        })
    }

    fn emit(&self, header: &mut [u8]) {
        put(header, at::CUMULATIVE, 3, self.cumulative.get());
        put(header, at::RECEIVED, 8, self.received);
        put(header, at::LAG, 2, self.lag);
        header[at::STATUS] = self.status as u8;
        header[at::REPORT] = self.size as u8
            | bit(self.marked, report::MARKED)
            | bit(self.duplicate, report::DUPLICATE)
            | bit(self.overflow, report::OVERFLOW);
    }
}
