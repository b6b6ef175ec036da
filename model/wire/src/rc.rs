//! The extension headers of standard RoCEv2 reliable connections.

use crate::frame::offset::AFTER_BTH;
use crate::frame::{get, put};
use crate::{Headers, LINE_OVERHEAD, Opcode, Operation, QpId, Status, TICK_NS, Ticks, icrc};

const RETH: usize = 16;
const AETH: usize = 4;
const IMMEDIATE: usize = 4;
const ATOMIC_ETH: usize = 28;
const ATOMIC_ACK_ETH: usize = 8;
const CNP_RESERVED: usize = 16;

/// Byte times on the link for an ACK, and for a usual RC packet beyond its payload.
pub const RC_OVERHEAD: usize = AFTER_BTH + AETH + icrc::LEN + LINE_OVERHEAD;

/// In an RC QP's number on the wire, this bit is set and the epoch lies above it.
const RC_QP: u32 = 1 << 15;

/// What an [`Aeth`] says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syndrome {
    /// Everything up to this PSN has been carried out.
    Ack,
    /// No receive was posted for this PSN. The code, below 32, says [how long](rnr_ticks) to wait.
    NotReady(u8),
    /// A later PSN came before this one.
    OutOfSequence,
    /// This PSN was an invalid request ([`Status::RemoteLength`]), was denied ([`Status::RemoteAccess`]), or
    /// could not be carried out ([`Status::RemoteDma`]).
    Refused(Status),
}

/// The ACK extended transport header.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Aeth {
    /// The kind in bits 6:5, and its value in bits 4:0.
    pub syndrome: u8,
    /// The message sequence number: messages carried out so far, in 24 bits.
    pub msn: u32,
}

impl Aeth {
    /// An ACK made by this gives no credit information.
    pub fn new(meaning: Syndrome, msn: u32) -> Self {
        let syndrome = match meaning {
            Syndrome::Ack => 0x1f,
            Syndrome::NotReady(code) => 0x20 | code & 0x1f,
            Syndrome::OutOfSequence => 0x60,
            Syndrome::Refused(Status::RemoteLength) => 0x61,
            Syndrome::Refused(Status::RemoteAccess) => 0x62,
            Syndrome::Refused(_) => 0x63,
        };
        Self { syndrome, msn }
    }

    /// What it says. A reserved syndrome counts as an invalid request.
    pub fn meaning(self) -> Syndrome {
        match self.syndrome & 0x7f {
            ..0x20 => Syndrome::Ack,
            code @ ..0x40 => Syndrome::NotReady(code & 0x1f),
            0x60 => Syndrome::OutOfSequence,
            0x62 => Syndrome::Refused(Status::RemoteAccess),
            0x63 => Syndrome::Refused(Status::RemoteDma),
            _ => Syndrome::Refused(Status::RemoteLength),
        }
    }
}

/// The wait that an RNR NAK's code asks for: from 10 µs for 1 up to 491.52 ms for 31, and 655.36 ms for 0.
pub fn rnr_ticks(code: u8) -> Ticks {
    let tens_of_us = match code % 32 {
        0 => 1 << 16,
        1 => 1,
        code => (2 + u32::from(code % 2)) << (code / 2 - 1),
    };
    tens_of_us * (10_000 / TICK_NS)
}

impl QpId {
    /// The number on the wire of this QP in RC mode. It holds the epoch, for which RC has no other field.
    pub const fn on_rc_wire(self, epoch: u8) -> Self {
        Self((epoch as u32) << 16 | RC_QP | self.0)
    }

    /// The inverse of [`QpId::on_rc_wire`].
    pub const fn from_rc_wire(self) -> Option<(Self, u8)> {
        if self.0 & RC_QP == 0 { None } else { Some((Self(self.0 % RC_QP), (self.0 >> 16) as u8)) }
    }
}

fn has_reth(opcode: Opcode) -> bool {
    matches!(opcode.operation(), Operation::Write | Operation::Read) && opcode.is_first()
}

fn has_aeth(opcode: Opcode) -> bool {
    let is_answer = opcode.operation().is_response() || opcode.operation() == Operation::Acknowledge;
    is_answer && (opcode.is_first() || opcode.is_last())
}

pub(crate) fn extension_len(opcode: Opcode) -> usize {
    let own = match opcode.operation() {
        Operation::CompareSwap | Operation::FetchAdd => ATOMIC_ETH,
        Operation::AtomicResponse => ATOMIC_ACK_ETH,
        Operation::Cnp => CNP_RESERVED,
        _ => 0,
    };
    let common = [(has_reth(opcode), RETH), (has_aeth(opcode), AETH), (opcode.has_immediate(), IMMEDIATE)];
    own + common.into_iter().map(|(present, len)| usize::from(present) * len).sum::<usize>()
}

pub(crate) fn parse(bytes: &[u8], headers: &mut Headers) {
    let (opcode, operation) = (headers.opcode, headers.opcode.operation());
    if has_reth(opcode) || operation.is_atomic() {
        (headers.address, headers.key) = (get(bytes, 0, 8), get(bytes, 8, 4) as u32);
    }
    if has_reth(opcode) {
        headers.length = get(bytes, 12, 4) as u32;
    }
    if operation.is_atomic() {
        (headers.operand, headers.compare) = (get(bytes, 12, 8), get(bytes, 20, 8));
    }
    if has_aeth(opcode) {
        headers.aeth = Aeth { syndrome: bytes[0], msn: get(bytes, 1, 3) as u32 };
    }
    if operation == Operation::AtomicResponse {
        headers.original = get(bytes, AETH, 8);
    }
    if opcode.has_immediate() {
        headers.immediate = get(bytes, bytes.len() - IMMEDIATE, 4) as u32;
    }
}

pub(crate) fn emit(headers: &Headers, bytes: &mut [u8]) {
    let (opcode, operation) = (headers.opcode, headers.opcode.operation());
    if has_reth(opcode) || operation.is_atomic() {
        put(bytes, 0, 8, headers.address);
        put(bytes, 8, 4, headers.key);
    }
    if has_reth(opcode) {
        put(bytes, 12, 4, headers.length);
    }
    if operation.is_atomic() {
        put(bytes, 12, 8, headers.operand);
        put(bytes, 20, 8, headers.compare);
    }
    if has_aeth(opcode) {
        bytes[0] = headers.aeth.syndrome;
        put(bytes, 1, 3, headers.aeth.msn);
    }
    if operation == Operation::AtomicResponse {
        put(bytes, AETH, 8, headers.original);
    }
    if opcode.has_immediate() {
        put(bytes, bytes.len() - IMMEDIATE, 4, headers.immediate);
    }
}
