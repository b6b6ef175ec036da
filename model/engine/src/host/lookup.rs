//! A queue in which an item may wait for a short read of host memory.

use crate::Cycle;
use crate::common::{Fifo, Reorder};
use crate::ports::{BEAT_BYTES, Descriptor, ReadBeat, Row};

/// Items leave in order, each with what was read for it.
#[derive(Debug)]
pub(crate) struct Lookup<T> {
    pub items: Reorder<(T, Row)>,
    pub reads: Fifo<Descriptor>,
    len: u16,
}

impl<T> Lookup<T> {
    /// Every read is of `len` bytes, 64 at most.
    pub fn new(len: usize, tags: usize, first_tag: usize) -> Self {
        Self { items: Reorder::new(tags, first_tag), reads: Fifo::mailbox(), len: len as u16 }
    }

    pub fn has_room(&self, now: Cycle) -> bool {
        self.items.has_room(now) && self.reads.has_room(now)
    }

    pub fn push(&mut self, now: Cycle, item: T, wanted: Option<u64>) {
        let tag = self.items.open(now, (item, [0; BEAT_BYTES]));
        match wanted {
            Some(address) => self.reads.push(now, Descriptor { address, len: self.len, tag }),
            None => self.items.end(now, tag, false),
        }
    }

    pub fn receive(&mut self, now: Cycle, beat: &ReadBeat) {
        if let Some((_, data)) = self.items.item(beat.tag) {
            *data = beat.data;
            self.items.end(now, beat.tag, beat.error);
        }
    }
}
