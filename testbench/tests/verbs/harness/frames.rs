//! Frames as they left a NIC, and the facts of the standard that the tests hold them to.

use std::fmt;

use plait_fabric::Time;
use plait_testbench::Captured;
use plait_wire::{Headers, Operation, RoceFrame, Syndrome, Vlan};

use super::FIRST_PSNS;

/// Where fields start in a frame with no tag.
pub mod at {
    pub const IP: usize = 14;
    pub const TOS: usize = 15;
    pub const IP_LENGTH: usize = 16;
    pub const IP_ID: usize = 18;
    pub const TTL: usize = 22;
    pub const IP_CHECKSUM: usize = 24;
    pub const SOURCE_PORT: usize = 34;
    pub const UDP_CHECKSUM: usize = 40;
    pub const BTH_FLAGS: usize = 43;
    pub const BTH_CONGESTION: usize = 46;
}

/// The opcodes of RC.
pub mod op {
    pub const SEND_FIRST: u8 = 0x00;
    pub const SEND_MIDDLE: u8 = 0x01;
    pub const SEND_LAST: u8 = 0x02;
    pub const SEND_ONLY: u8 = 0x04;
    pub const WRITE_FIRST: u8 = 0x06;
    pub const WRITE_MIDDLE: u8 = 0x07;
    pub const WRITE_LAST: u8 = 0x08;
    pub const WRITE_ONLY: u8 = 0x0a;
    pub const READ: u8 = 0x0c;
    pub const RESPONSE_FIRST: u8 = 0x0d;
    pub const RESPONSE_MIDDLE: u8 = 0x0e;
    pub const RESPONSE_LAST: u8 = 0x0f;
    pub const RESPONSE_ONLY: u8 = 0x10;
    pub const ACKNOWLEDGE: u8 = 0x11;
    pub const ATOMIC_ACKNOWLEDGE: u8 = 0x12;
    pub const COMPARE_SWAP: u8 = 0x13;
    pub const FETCH_ADD: u8 = 0x14;
    pub const CNP: u8 = 0x81;
}

#[derive(Clone)]
pub struct Seen {
    pub nic: usize,
    /// When its last bit left.
    pub cycle: u64,
    pub headers: Headers,
    pub payload: Vec<u8>,
    pub bytes: Vec<u8>,
}

impl Seen {
    pub fn new(Captured { at, nic, bytes }: Captured) -> Self {
        let frame = RoceFrame::check_on(&bytes, None, Vlan::of(&bytes)).unwrap();
        let (headers, payload) = Headers::parse(&frame).unwrap();
        Self { nic, cycle: at.0 / Time::CYCLE.0, headers, payload: payload.to_vec(), bytes }
    }

    pub fn code(&self) -> u8 {
        self.headers.opcode.code()
    }

    pub fn is(&self, operation: Operation) -> bool {
        self.headers.opcode.operation() == operation
    }

    /// Whether it is part of a verb, and neither an answer nor a probe.
    pub fn is_request(&self) -> bool {
        use Operation::*;
        matches!(self.headers.opcode.operation(), Write | Send | Read | CompareSwap | FetchAdd)
    }

    /// Whether it says, in either mode, that no receive was posted.
    pub fn is_not_ready(&self) -> bool {
        matches!(self.headers.aeth.meaning(), Syndrome::NotReady(_))
            || self.headers.feedback.status == plait_wire::Status::NotReady
    }

    /// How far its PSN is from the usual first one of the requester.
    pub fn index(&self) -> i32 {
        let requester = if self.is_request() { self.nic } else { 1 - self.nic };
        (self.headers.psn.ahead_of(FIRST_PSNS[requester]) << 8) as i32 >> 8
    }

    /// The bytes of pad that its BTH declares.
    pub fn pad(&self) -> usize {
        usize::from(self.bytes[at::BTH_FLAGS] >> 4 & 3)
    }
}

impl fmt::Debug for Seen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { nic, cycle, headers: Headers { opcode, aeth, .. }, payload, .. } = self;
        write!(f, "{cycle}: NIC {nic}, {opcode} {}, {} bytes, {aeth:x?}", self.index(), payload.len())
    }
}

/// The ICRC that a frame with no tag should end with, computed a bit at a time and apart from the model's.
pub fn icrc(frame: &[u8]) -> [u8; 4] {
    use at::*;
    let masked = [TOS, TTL, IP_CHECKSUM, IP_CHECKSUM + 1, UDP_CHECKSUM, UDP_CHECKSUM + 1, BTH_CONGESTION];
    let covered = (IP..frame.len() - 4).map(|at| if masked.contains(&at) { 0xff } else { frame[at] });
    let shift = |crc: u32, _| crc >> 1 ^ if crc & 1 == 1 { 0xedb8_8320 } else { 0 };
    let crc =
        [0xff; 8].into_iter().chain(covered).fold(!0, |crc, byte| (0..8).fold(crc ^ u32::from(byte), shift));
    (!crc).to_le_bytes()
}

/// Gives a changed frame the ICRC that fits it.
pub fn reseal(frame: &mut [u8]) {
    let (icrc, end) = (icrc(frame), frame.len());
    frame[end - 4..].copy_from_slice(&icrc);
}
