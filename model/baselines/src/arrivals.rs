//! A bitmap of the packets that have come, from the first missing one on, as either end knows it.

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

    /// Records all packets before `end`. Returns whether any is new.
    pub fn advance(&mut self, end: u64) -> bool {
        let before = self.cumulative;
        while self.cumulative < end {
            self.insert(self.cumulative);
        }
        self.cumulative > before
    }

    /// The first missing packet, from `start` on, that a later one has overtaken.
    pub fn hole(&self, start: u64) -> Option<u64> {
        let words_end = 64 * (self.cumulative / 64 + self.words.len() as u64);
        let end = words_end - u64::from(self.words.back()?.leading_zeros());
        (start.max(self.cumulative)..end).find(|&number| !self.holds(number))
    }

    fn word(&self, index: u64) -> u64 {
        let ahead = index.checked_sub(self.cumulative / 64);
        ahead.map_or(u64::MAX, |ahead| self.words.get(ahead as usize).copied().unwrap_or(0))
    }
}
