//! The space in a buffer of 512-bit rows. The bytes themselves travel with their packet.

use super::level::Level;
use crate::Cycle;

#[derive(Debug)]
pub(crate) struct RowBuffer {
    claimed: Level,
    most: usize,
}

impl RowBuffer {
    /// It has room while `spare` of its rows are unclaimed.
    pub fn new(rows: usize, spare: usize) -> Self {
        Self { claimed: Level::default(), most: rows - spare }
    }

    pub fn has_room(&self, now: Cycle) -> bool {
        self.claimed.get(now) <= self.most
    }

    pub fn claimed(&self, now: Cycle) -> usize {
        self.claimed.get(now)
    }

    pub fn claim(&mut self, now: Cycle, rows: usize) {
        self.claimed.raise(now, rows);
    }

    pub fn free(&mut self, now: Cycle, rows: usize) {
        self.claimed.lower(now, rows);
    }
}
