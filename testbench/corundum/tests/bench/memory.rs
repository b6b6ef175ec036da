//! Host memory.

use std::ops::Range;

/// Above 4 GB, so that an address cut short is noticed.
const BASE: u64 = 0x12_3450_0000;
pub const PAGE: usize = 4096;

/// Any access outside what has been allocated panics.
#[derive(Default)]
pub struct Memory {
    bytes: Vec<u8>,
    /// DMAs that start at these addresses fail.
    pub failing: Range<u64>,
}

impl Memory {
    pub fn allocate(&mut self, len: usize) -> u64 {
        let start = self.bytes.len();
        self.bytes.resize(start + len.next_multiple_of(PAGE), 0);
        BASE + start as u64
    }

    pub fn at(&mut self, address: u64, len: usize) -> &mut [u8] {
        &mut self.bytes[(address - BASE) as usize..][..len]
    }
}
