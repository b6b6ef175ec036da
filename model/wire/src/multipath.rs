//! The extension header of multipath packets.

use crate::frame::{get, put};
use crate::{
    Feedback, FrameError, Headers, IMMEDIATE_OVERHEAD, Opcode, Operation, Psn, SizeClass, Status, Timestamp,
};

/// Bytes between the BTH and the payload, in all packets but atomics and those with an immediate.
pub(crate) const EXTENSION: usize = 28;
const ATOMIC_OPERANDS: usize = 16;
/// Offsets travel in units of the smallest MTU.
pub(crate) const OFFSET_UNIT: u32 = 256;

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
    pub const OPERAND: usize = 28;
    pub const COMPARE: usize = 36;
    pub const ORIGINAL: usize = 12;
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

pub(crate) fn extension_len(opcode: Opcode) -> usize {
    match opcode.operation() {
        operation if operation.is_atomic() => EXTENSION + ATOMIC_OPERANDS,
        _ if opcode.has_immediate() => EXTENSION + IMMEDIATE_OVERHEAD,
        _ => EXTENSION,
    }
}

fn has_message(operation: Operation) -> bool {
    matches!(operation, Operation::Write | Operation::Send | Operation::Read) || operation.is_atomic()
}

/// Reads what every packet carries.
pub(crate) fn parse_label(bytes: &[u8], headers: &mut Headers) {
    let flags = bytes[at::FLAGS];
    headers.epoch = bytes[at::EPOCH];
    headers.stamp.slot = flags & flag::SLOT;
    headers.stamp.sent = Timestamp::new(get(bytes, at::SENT, 3) as u32);
    headers.stamp.held = get(bytes, at::HELD, 2) as u16;
    headers.stamp.resend = flags & flag::RESEND != 0;
    let distance = get(bytes, at::LINK, 2) as i16;
    headers.link = (flags & flag::LINK != 0).then(|| headers.psn - distance as u32);
}

pub(crate) fn parse_body(bytes: &[u8], headers: &mut Headers) -> Result<(), FrameError> {
    let operation = headers.opcode.operation();
    if has_message(operation) {
        headers.offset = get(bytes, at::OFFSET, 3) as u32 * OFFSET_UNIT;
        headers.length = get(bytes, at::LENGTH, 4) as u32;
    }
    if headers.opcode.has_immediate() {
        headers.immediate = get(bytes, at::IMMEDIATE, 4) as u32;
        headers.entry = get(bytes, at::ENTRY, 2) as u16;
    }
    if operation.is_atomic() {
        (headers.operand, headers.compare) = (get(bytes, at::OPERAND, 8), get(bytes, at::COMPARE, 8));
    }
    match operation {
        Operation::Send => headers.entry = get(bytes, at::KEY, 4) as u16,
        Operation::AtomicResponse => headers.original = get(bytes, at::ORIGINAL, 8),
        Operation::Feedback => headers.feedback = Feedback::parse(bytes)?,
        _ if has_message(operation) => {
            (headers.address, headers.key) = (get(bytes, at::ADDRESS, 8), get(bytes, at::KEY, 4) as u32);
        }
        _ => {}
    }
    Ok(())
}

pub(crate) fn emit(headers: &Headers, bytes: &mut [u8]) {
    let (operation, stamp) = (headers.opcode.operation(), &headers.stamp);
    bytes[at::EPOCH] = headers.epoch;
    bytes[at::FLAGS] =
        stamp.slot & flag::SLOT | bit(stamp.resend, flag::RESEND) | bit(headers.link.is_some(), flag::LINK);
    put(bytes, at::SENT, 3, stamp.sent.get());
    put(bytes, at::HELD, 2, stamp.held);
    put(bytes, at::LINK, 2, headers.link.map_or(0, |link| headers.psn.ahead_of(link)));
    if has_message(operation) {
        put(bytes, at::OFFSET, 3, headers.offset / OFFSET_UNIT);
        put(bytes, at::LENGTH, 4, headers.length);
    }
    if headers.opcode.has_immediate() {
        put(bytes, at::IMMEDIATE, 4, headers.immediate);
        put(bytes, at::ENTRY, 2, if operation == Operation::Write { headers.entry } else { 0 });
    }
    if operation.is_atomic() {
        put(bytes, at::OPERAND, 8, headers.operand);
        put(bytes, at::COMPARE, 8, headers.compare);
    }
    match operation {
        Operation::Send => put(bytes, at::KEY, 4, headers.entry),
        Operation::AtomicResponse => put(bytes, at::ORIGINAL, 8, headers.original),
        Operation::Feedback => headers.feedback.emit(bytes),
        _ if has_message(operation) => {
            put(bytes, at::ADDRESS, 8, headers.address);
            put(bytes, at::KEY, 4, headers.key);
        }
        _ => {}
    }
}

fn bit(set: bool, mask: u8) -> u8 {
    if set { mask } else { 0 }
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
