//! Rings in DMA memory.

use std::collections::VecDeque;

use plait_wire::host::{Action, Segment};

use crate::{DmaMemory, Error};

/// Where a ring is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ring {
    pub base: u64,
    /// A power of two.
    pub entries: usize,
    stride: usize,
}

impl Ring {
    pub fn allocate(memory: &mut impl DmaMemory, entries: usize, stride: usize) -> Result<Self, Error> {
        Ok(Self { base: allocate(memory, entries * stride)?, entries, stride })
    }

    /// A ring that is followed by a segment list for each entry, and then by `spare` bytes.
    pub fn with_lists(
        memory: &mut impl DmaMemory,
        entries: usize,
        stride: usize,
        spare: usize,
    ) -> Result<Self, Error> {
        Ok(Self { base: allocate(memory, entries * (stride + Segment::LIST_SIZE) + spare)?, entries, stride })
    }

    pub fn log_size(&self) -> u32 {
        self.entries.ilog2()
    }

    pub fn address_of(&self, index: usize) -> u64 {
        self.base + (index % self.entries * self.stride) as u64
    }

    pub fn list_of(&self, index: usize) -> u64 {
        self.base + (self.entries * self.stride + index % self.entries * Segment::LIST_SIZE) as u64
    }
}

pub(crate) fn allocate(memory: &mut impl DmaMemory, len: usize) -> Result<u64, Error> {
    memory.allocate(len).ok_or(Error::NoMemory(len))
}

/// A send or receive ring, with the caller's identifiers of the entries that have not completed.
#[derive(Debug)]
pub(crate) struct WorkQueue {
    pub ring: Ring,
    /// The most entries outstanding, which may be fewer than the ring holds.
    pub depth: usize,
    /// The index of the oldest outstanding entry.
    pub head: u16,
    posted: VecDeque<Posted>,
}

/// What is remembered of an entry until it completes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Posted {
    pub id: u64,
    /// `None` for a receive.
    pub action: Option<Action>,
    pub length: u32,
    pub is_signalled: bool,
}

impl WorkQueue {
    pub fn new(ring: Ring, depth: usize) -> Self {
        Self { ring, depth, head: 0, posted: VecDeque::new() }
    }

    pub fn outstanding(&self) -> usize {
        self.posted.len()
    }

    pub fn room(&self) -> usize {
        self.depth - self.outstanding()
    }

    pub fn check_room(&self, wanted: usize) -> Result<(), Error> {
        if wanted <= self.room() { Ok(()) } else { Err(Error::QueueFull { wanted, room: self.room() }) }
    }

    /// The index after the last entry posted.
    pub fn tail(&self) -> u16 {
        self.head.wrapping_add(self.outstanding() as u16)
    }

    /// Takes the entry at the tail.
    pub fn push(&mut self, posted: Posted) {
        self.posted.push_back(posted);
    }

    /// Frees the oldest entry, and returns it with its address.
    pub fn pop(&mut self) -> Option<(Posted, u64)> {
        let oldest = (self.posted.pop_front()?, self.ring.address_of(self.head.into()));
        self.head = self.head.wrapping_add(1);
        Some(oldest)
    }
}
