//! Rings in DMA memory.

use std::collections::VecDeque;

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
        let len = entries * stride;
        Ok(Self { base: memory.allocate(len).ok_or(Error::NoMemory(len))?, entries, stride })
    }

    pub fn log_size(&self) -> u32 {
        self.entries.ilog2()
    }

    pub fn address_of(&self, index: usize) -> u64 {
        self.base + (index % self.entries * self.stride) as u64
    }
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
    pub length: u32,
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

    /// Takes the next entry, and returns its address.
    pub fn push(&mut self, posted: Posted) -> u64 {
        let address = self.ring.address_of(self.tail().into());
        self.posted.push_back(posted);
        address
    }

    /// Frees the oldest entry, and returns it with its address.
    pub fn pop(&mut self) -> Option<(Posted, u64)> {
        let oldest = (self.posted.pop_front()?, self.ring.address_of(self.head.into()));
        self.head = self.head.wrapping_add(1);
        Some(oldest)
    }
}
