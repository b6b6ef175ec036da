//! Reads of host memory, many in flight, returned whole and in order.

use crate::Cycle;
use crate::common::{Fifo, Reorder, RowBuffer};
use crate::ports::{BEAT_BYTES, Descriptor, ReadBeat};

/// A request, with what has been read for it.
#[derive(Debug)]
pub(crate) struct Read<T> {
    pub item: T,
    pub bytes: Vec<u8>,
    len: usize,
}

#[derive(Debug)]
pub(crate) struct DmaReader<T> {
    /// Its consumer pops the reads and frees their rows.
    pub reads: Reorder<Read<T>>,
    pub rows: RowBuffer,
    /// A beat of the transfer under way has failed.
    failed: bool,
}

impl<T> DmaReader<T> {
    pub fn new(reads: Reorder<Read<T>>, rows: RowBuffer) -> Self {
        Self { reads, rows, failed: false }
    }

    pub fn has_room(&self, now: Cycle) -> bool {
        self.reads.has_room(now) && self.rows.has_room(now)
    }

    /// A request with no length reads nothing, but keeps its place.
    pub fn request(&mut self, now: Cycle, address: u64, len: usize, item: T, port: &mut Fifo<Descriptor>) {
        let tag = self.reads.open(now, Read { item, bytes: Vec::with_capacity(len), len });
        self.rows.claim(now, len.div_ceil(BEAT_BYTES));
        if len == 0 {
            self.reads.end(now, tag, false);
        } else {
            port.push(now, Descriptor { address, len: len as u16, tag });
        }
    }

    pub fn receive(&mut self, now: Cycle, beat: &ReadBeat) {
        let Some(Read { bytes, len, .. }) = self.reads.item(beat.tag) else { return };
        bytes.extend_from_slice(&beat.data[..BEAT_BYTES.min(*len - bytes.len())]);
        self.failed |= beat.error;
        if beat.last {
            bytes.resize(*len, 0);
            // The RTL registers each beat before it looks at it.
            self.reads.end(now + 1, beat.tag, std::mem::take(&mut self.failed));
        }
    }
}
