//! The ports of `plait_engine`, as values. A channel is `Some` in the cycles in which it is valid.

/// Bytes in one beat of the 512-bit streams.
pub const BEAT_BYTES: usize = 64;

/// The data of one beat; byte 0 is bits 7:0.
pub type Row = [u8; BEAT_BYTES];

/// A row of the first of `bytes`, filled up with zeros.
#[inline]
pub(crate) fn row_of(bytes: &[u8]) -> Row {
    bytes.first_chunk().copied().unwrap_or_else(|| {
        let mut row = [0; BEAT_BYTES];
        row[..bytes.len()].copy_from_slice(bytes);
        row
    })
}

/// A beat of an Ethernet frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Beat {
    /// The bytes. On transmit, those past `len` are zero; on receive they may be anything.
    pub data: Row,
    /// How many bytes `tkeep` marks: 64, or from 1 on the last beat.
    pub len: u8,
    /// The frame ends here.
    pub last: bool,
    /// `tuser`, on the last beat of a received frame: the MAC found it damaged.
    pub bad: bool,
}

/// A request to read or write host memory, at any alignment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Descriptor {
    /// The bus address of the first byte.
    pub address: u64,
    /// From 1 to 4,096 bytes.
    pub len: u16,
    /// Eight bits that come back with the data or the status. No two open reads, or writes, share one.
    pub tag: u8,
}

/// A beat of a DMA read. Reads may return in any order, but the beats of two do not interleave.
/// A read returns all its beats even if it fails. The engine is always ready for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReadBeat {
    /// The bytes, from the transfer's first byte in byte 0 of its first beat. Past its end, anything.
    pub data: Row,
    /// The descriptor's tag.
    pub tag: u8,
    /// The read ends here.
    pub last: bool,
    /// The data of this beat could not be read.
    pub error: bool,
}

/// A beat of a DMA write. Data comes in the order of the descriptors, before or after its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WriteBeat {
    /// The bytes, from the transfer's first byte in byte 0 of its first beat. Past its end, zero.
    pub data: Row,
    /// The write ends here.
    pub last: bool,
}

/// The end of a DMA write. Statuses may come in any order; the engine is always ready for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WriteStatus {
    /// The descriptor's tag.
    pub tag: u8,
    /// The bytes may not be in memory.
    pub error: bool,
}

/// What drives the AXI-Lite control port. Writes are whole words, and every response is OKAY.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BusInputs {
    /// The write address channel.
    pub aw: Option<u16>,
    /// The write data channel.
    pub w: Option<u32>,
    /// Ready for a write response.
    pub b_ready: bool,
    /// The read address channel.
    pub ar: Option<u16>,
    /// Ready for read data.
    pub r_ready: bool,
}

/// What the AXI-Lite control port drives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BusOutputs {
    /// Ready for a write address.
    pub aw_ready: bool,
    /// Ready for write data.
    pub w_ready: bool,
    /// A write response is valid.
    pub b_valid: bool,
    /// Ready for a read address.
    pub ar_ready: bool,
    /// The read data channel.
    pub r: Option<u32>,
}

/// The engine's inputs during one cycle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Inputs {
    /// Synchronous reset; one cycle is enough. The host's DMA must forget its open transfers with it.
    pub reset: bool,
    /// The control port.
    pub bus: BusInputs,
    /// Ethernet in. It cannot be stalled.
    pub rx: Option<Beat>,
    /// The MAC takes a beat.
    pub tx_ready: bool,
    /// The DMA engine takes a read descriptor.
    pub read_ready: bool,
    /// Data for a read.
    pub read_data: Option<ReadBeat>,
    /// The DMA engine takes a write descriptor.
    pub write_ready: bool,
    /// The DMA engine takes write data.
    pub write_data_ready: bool,
    /// The end of a write.
    pub write_status: Option<WriteStatus>,
}

/// The engine's outputs during one cycle. All come from registers, so none depends on that cycle's inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outputs {
    /// The control port.
    pub bus: BusOutputs,
    /// Ethernet out. Once a frame starts, its beats follow without a gap.
    pub tx: Option<Beat>,
    /// A read descriptor.
    pub read: Option<Descriptor>,
    /// A write descriptor.
    pub write: Option<Descriptor>,
    /// Data for a write.
    pub write_data: Option<WriteBeat>,
}
