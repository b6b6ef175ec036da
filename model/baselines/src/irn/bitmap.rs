//! Which packets have arrived, as either end knows it.

use std::collections::VecDeque;

#[derive(Debug, Default)]
pub(super) struct Bitmap {
    cumulative: u64,
    /// From `cumulative` to the highest packet that has arrived. It is empty while all come in order.
    arrived: VecDeque<bool>,
}

impl Bitmap {
    /// The first packet that is missing.
    pub fn cumulative(&self) -> u64 {
        self.cumulative
    }

    /// Records one packet. Returns whether it is new.
    #[inline]
    pub fn insert(&mut self, number: u64) -> bool {
        match number.checked_sub(self.cumulative).map(|ahead| ahead as usize) {
            None => false,
            Some(0) => self.advance(number + 1),
            Some(ahead) => {
                self.arrived.resize(self.arrived.len().max(ahead + 1), false);
                !std::mem::replace(&mut self.arrived[ahead], true)
            }
        }
    }

    /// Records all packets before `end`. Returns whether any is new.
    #[inline]
    pub fn advance(&mut self, end: u64) -> bool {
        let before = self.cumulative;
        while self.cumulative < end || self.arrived.front() == Some(&true) {
            self.arrived.pop_front();
            self.cumulative += 1;
        }
        self.cumulative > before
    }

    /// The first missing packet, from `start` on, that a later one has overtaken.
    pub fn hole(&self, start: u64) -> Option<u64> {
        let skipped = start.saturating_sub(self.cumulative) as usize;
        let mut later = self.arrived.iter().enumerate().skip(skipped);
        later.find(|&(_, has_arrived)| !has_arrived).map(|(ahead, _)| self.cumulative + ahead as u64)
    }
}
