//! Entries of the rings in host memory. Fields are little-endian; reserved bytes are zero.

use super::{Action, WorkEntry};
use crate::{QpId, Status};

pub(super) fn field<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    std::array::from_fn(|i| bytes[at + i])
}

/// The [`Action`]s of a [`SendEntry`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Verb {
    /// Write to the peer's memory.
    Write = 1,
    /// Write, then complete a receive entry there with an immediate value.
    WriteImmediate = 2,
}

/// A WRITE from one segment, in a send ring. [`WorkEntry`] is any request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SendEntry {
    /// `None` stands for any other opcode.
    pub verb: Option<Verb>,
    /// With an immediate: the index of the peer's receive entry. These count up by one per such request.
    pub receive_entry: u16,
    /// Bytes to write.
    pub length: u32,
    /// The virtual address to write to.
    pub remote_address: u64,
    /// The key of the peer's region.
    pub remote_key: u32,
    /// The immediate value.
    pub immediate: u32,
    /// The virtual address to read from.
    pub local_address: u64,
    /// The key of the local region.
    pub local_key: u32,
}

impl SendEntry {
    /// Bytes in an entry.
    pub const SIZE: usize = 64;

    /// The entry as it lies in the ring.
    pub fn to_bytes(&self) -> [u8; Self::SIZE] {
        let Self { verb, receive_entry, length, remote_address, remote_key, immediate, .. } = *self;
        let entry = WorkEntry {
            action: verb.and_then(|verb| Action::from_code(verb as u8)),
            receive_entry,
            length,
            remote_address,
            remote_key,
            immediate,
            local_address: self.local_address,
            local_key: self.local_key,
            ..WorkEntry::default()
        };
        entry.to_bytes()
    }

    /// The inverse of [`SendEntry::to_bytes`].
    pub fn from_bytes(bytes: &[u8; Self::SIZE]) -> Self {
        let entry = WorkEntry::from_bytes(bytes);
        Self {
            verb: [Verb::Write, Verb::WriteImmediate].into_iter().find(|&verb| verb as u8 == bytes[0]),
            receive_entry: entry.receive_entry,
            length: entry.length,
            remote_address: entry.remote_address,
            remote_key: entry.remote_key,
            immediate: entry.immediate,
            local_address: entry.local_address,
            local_key: entry.local_key,
        }
    }
}

/// What the engine writes at the start of a receive entry when a message's last packet arrives.
/// It is valid once the entry has completed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ReceiveEntry {
    /// The length of the message.
    pub length: u32,
    /// Its immediate value.
    pub immediate: u32,
}

impl ReceiveEntry {
    /// Bytes from one entry to the next.
    pub const STRIDE: usize = 64;
    /// Bytes that the engine writes for every message.
    pub const SIZE: usize = 8;
    /// Bytes that it writes for a SEND. The other four hold the code of its [`Action`].
    pub const SEND_SIZE: usize = 12;

    /// The bytes that the engine writes.
    pub fn to_bytes(&self) -> [u8; Self::SIZE] {
        (u64::from(self.immediate) << 32 | u64::from(self.length)).to_le_bytes()
    }

    /// The inverse of [`ReceiveEntry::to_bytes`].
    pub fn from_bytes(bytes: &[u8; Self::SIZE]) -> Self {
        Self { length: u32::from_le_bytes(field(bytes, 0)), immediate: u32::from_le_bytes(field(bytes, 4)) }
    }
}

/// One of a QP's two rings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Queue {
    /// The send ring.
    Send = 0,
    /// The receive ring.
    Receive = 1,
}

/// An entry of a completion ring. It completes, with one status, every entry of one ring from where the
/// previous completion for that ring stopped up to `end`: at least one, and often many.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CompletionEntry {
    /// The QP.
    pub qp: QpId,
    /// Which of its rings.
    pub queue: Queue,
    /// The index after the last entry completed.
    pub end: u16,
    /// How they fared.
    pub status: Status,
    /// Set on the first lap of the completion ring, clear on the second, and so on.
    pub phase: bool,
}

impl CompletionEntry {
    /// Bytes in an entry.
    pub const SIZE: usize = 8;

    /// The entry as it lies in the ring.
    pub fn to_bytes(&self) -> [u8; Self::SIZE] {
        let ([qp_lo, qp_hi], [end_lo, end_hi]) = ((self.qp.0 as u16).to_le_bytes(), self.end.to_le_bytes());
        [qp_lo, qp_hi, end_lo, end_hi, self.queue as u8, self.status as u8, 0, self.phase.into()]
    }

    /// The last entry of a guarded queue that has run out of room.
    pub const fn overrun(phase: bool) -> [u8; Self::SIZE] {
        [0, 0, 0, 0, 2, 0, 0, phase as u8]
    }

    /// Whether these bytes are such an entry, of either phase.
    pub fn is_overrun(bytes: &[u8; Self::SIZE]) -> bool {
        [false, true].map(Self::overrun).contains(bytes)
    }

    /// The inverse of [`CompletionEntry::to_bytes`]; `None` for bytes that complete nothing.
    pub fn from_bytes(bytes: &[u8; Self::SIZE]) -> Option<Self> {
        Some(Self {
            qp: QpId(u16::from_le_bytes(field(bytes, 0)).into()),
            queue: *[Queue::Send, Queue::Receive].get(usize::from(bytes[4]))?,
            end: u16::from_le_bytes(field(bytes, 2)),
            status: Status::from_code(bytes[5])?,
            phase: bytes[7] & 1 != 0,
        })
    }
}
