//! Send entries of every verb, and their segment lists. Fields are little-endian; reserved bytes are zero.

use super::entries::field;

/// Segments in a list.
pub const SEGMENTS: usize = 4;

/// The size of the pages of a region that is not contiguous on the bus.
pub const PAGE_BYTES: u64 = 4096;

/// How many results of atomics a QP keeps, and so how many may be outstanding.
pub const ATOMIC_RESULTS: usize = 16;

/// The size of the log that holds them, one to every 64 bytes.
pub const ATOMIC_LOG_BYTES: usize = ATOMIC_RESULTS * 64;

/// What a send entry asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
#[non_exhaustive]
pub enum Action {
    /// Write to the peer's memory.
    Write = 1,
    /// Write, then complete a receive there with an immediate value.
    WriteImmediate = 2,
    /// Fill the peer's next receive.
    Send = 3,
    /// The same, with an immediate value.
    SendImmediate = 4,
    /// Read the peer's memory.
    Read = 5,
    /// Replace a word of the peer's if it has the value expected, and fetch what it was.
    CompareSwap = 6,
    /// Add to a word of the peer's, and fetch what it was.
    FetchAdd = 7,
}

impl Action {
    /// Every action, by code.
    pub const ALL: &[Self] = &[
        Self::Write,
        Self::WriteImmediate,
        Self::Send,
        Self::SendImmediate,
        Self::Read,
        Self::CompareSwap,
        Self::FetchAdd,
    ];

    /// The action with this code, if there is one.
    pub fn from_code(code: u8) -> Option<Self> {
        Self::ALL.get(usize::from(code).checked_sub(1)?).copied()
    }

    /// Whether it carries an immediate value.
    pub const fn has_immediate(self) -> bool {
        matches!(self, Self::WriteImmediate | Self::SendImmediate)
    }

    /// Whether it consumes one of the peer's receives.
    pub const fn needs_receive(self) -> bool {
        matches!(self, Self::WriteImmediate | Self::Send | Self::SendImmediate)
    }

    /// Whether it is a compare-and-swap or a fetch-and-add.
    pub const fn is_atomic(self) -> bool {
        matches!(self, Self::CompareSwap | Self::FetchAdd)
    }
}

/// Bits of an entry's second byte.
const FENCED: u8 = 1;
const UNSIGNALLED: u8 = 2;
const LISTED: u8 = 4;

/// A request in a send ring.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WorkEntry {
    /// `None` stands for any code that the engine does not know.
    pub action: Option<Action>,
    /// It starts only when all earlier requests have completed.
    pub fenced: bool,
    /// Its success needs no completion entry of its own.
    pub unsignalled: bool,
    /// Of a WRITE or a SEND: `local_address` is the bus address of a segment list.
    pub listed: bool,
    /// The index of the peer's receive entry, if it needs one. These count up by one per such request.
    pub receive_entry: u16,
    /// Bytes in the message; 8 for an atomic.
    pub length: u32,
    /// The virtual address at the peer.
    pub remote_address: u64,
    /// The key of the peer's region.
    pub remote_key: u32,
    /// The immediate value.
    pub immediate: u32,
    /// Of a WRITE or a SEND: the virtual address to read from.
    pub local_address: u64,
    /// The key of the region there.
    pub local_key: u32,
    /// What an atomic adds, or swaps in.
    pub operand: u64,
    /// What a compare-and-swap expects.
    pub compare: u64,
}

impl WorkEntry {
    /// Bytes in an entry.
    pub const SIZE: usize = 64;

    /// The entry as it lies in the ring.
    pub fn to_bytes(&self) -> [u8; Self::SIZE] {
        let mut bytes = [0; Self::SIZE];
        bytes[0] = self.action.map_or(0, |action| action as u8);
        bytes[1] = u8::from(self.fenced) * FENCED
            + u8::from(self.unsignalled) * UNSIGNALLED
            + u8::from(self.listed) * LISTED;
        bytes[2..4].copy_from_slice(&self.receive_entry.to_le_bytes());
        bytes[4..8].copy_from_slice(&self.length.to_le_bytes());
        bytes[8..16].copy_from_slice(&self.remote_address.to_le_bytes());
        bytes[16..20].copy_from_slice(&self.remote_key.to_le_bytes());
        bytes[20..24].copy_from_slice(&self.immediate.to_le_bytes());
        bytes[24..32].copy_from_slice(&self.local_address.to_le_bytes());
        bytes[32..36].copy_from_slice(&self.local_key.to_le_bytes());
        bytes[40..48].copy_from_slice(&self.operand.to_le_bytes());
        bytes[48..56].copy_from_slice(&self.compare.to_le_bytes());
        bytes
    }

    /// The inverse of [`WorkEntry::to_bytes`].
    pub fn from_bytes(bytes: &[u8; Self::SIZE]) -> Self {
        Self {
            action: Action::from_code(bytes[0]),
            fenced: bytes[1] & FENCED != 0,
            unsignalled: bytes[1] & UNSIGNALLED != 0,
            listed: bytes[1] & LISTED != 0,
            receive_entry: u16::from_le_bytes(field(bytes, 2)),
            length: u32::from_le_bytes(field(bytes, 4)),
            remote_address: u64::from_le_bytes(field(bytes, 8)),
            remote_key: u32::from_le_bytes(field(bytes, 16)),
            immediate: u32::from_le_bytes(field(bytes, 20)),
            local_address: u64::from_le_bytes(field(bytes, 24)),
            local_key: u32::from_le_bytes(field(bytes, 32)),
            operand: u64::from_le_bytes(field(bytes, 40)),
            compare: u64::from_le_bytes(field(bytes, 48)),
        }
    }
}

/// A run of bytes in registered memory. One with no length is skipped, whatever its key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Segment {
    /// The virtual address of the first.
    pub address: u64,
    /// How many.
    pub length: u32,
    /// The key of the region that holds them.
    pub key: u32,
}

impl Segment {
    const SIZE: usize = 16;
    /// Bytes in a list.
    pub const LIST_SIZE: usize = SEGMENTS * Self::SIZE;

    /// The list of the first [`SEGMENTS`] of these, as it lies in memory.
    pub fn list_to_bytes(segments: &[Self]) -> [u8; Self::LIST_SIZE] {
        let mut bytes = [0; Self::LIST_SIZE];
        for (segment, place) in segments.iter().zip(bytes.chunks_mut(Self::SIZE)) {
            place[..8].copy_from_slice(&segment.address.to_le_bytes());
            place[8..12].copy_from_slice(&segment.length.to_le_bytes());
            place[12..].copy_from_slice(&segment.key.to_le_bytes());
        }
        bytes
    }

    /// The inverse of [`Segment::list_to_bytes`].
    pub fn list_from_bytes(bytes: &[u8; Self::LIST_SIZE]) -> [Self; SEGMENTS] {
        std::array::from_fn(|index| {
            let at = index * Self::SIZE;
            Self {
                address: u64::from_le_bytes(field(bytes, at)),
                length: u32::from_le_bytes(field(bytes, at + 8)),
                key: u32::from_le_bytes(field(bytes, at + 12)),
            }
        })
    }
}
