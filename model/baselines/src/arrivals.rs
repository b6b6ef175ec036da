//! A receiver's bitmap: which packets have come, from the first missing one on.

use std::collections::VecDeque;

#[derive(Debug, Default)]
pub(crate) struct Arrivals {
    cumulative: u64,
    /// One bit for each packet, starting with the word that holds `cumulative`.
    words: VecDeque<u64>,
}

impl Arrivals {
    /// The first packet that is missing.
    pub fn cumulative(&self) -> u64 {
        self.cumulative
    }

    pub fn holds(&self, number: u64) -> bool {
        self.word(number / 64) >> (number % 64) & 1 != 0
    }

    /// One bit for each of the 64 packets from `first` on.
    pub fn bits(&self, first: u64) -> u64 {
        let pair = u128::from(self.word(first / 64 + 1)) << 64 | u128::from(self.word(first / 64));
        (pair >> (first % 64)) as u64
    }

    /// Records a packet. Returns whether it is new.
    pub fn insert(&mut self, number: u64) -> bool {
        if self.holds(number) {
            return false;
        }
        let mut base = self.cumulative / 64;
        let index = (number / 64 - base) as usize;
        if index >= self.words.len() {
            self.words.resize(index + 1, 0);
        }
        self.words[index] |= 1 << (number % 64);
        while self.words.front() == Some(&u64::MAX) {
            self.words.pop_front();
            base += 1;
        }
        self.cumulative = 64 * base + self.words.front().map_or(0, |word| word.trailing_ones().into());
        true
    }

    fn word(&self, index: u64) -> u64 {
        let ahead = index.checked_sub(self.cumulative / 64);
        ahead.map_or(u64::MAX, |ahead| self.words.get(ahead as usize).copied().unwrap_or(0))
    }
}
