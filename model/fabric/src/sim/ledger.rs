//! Which packets of a flow are in memory. The simulator keeps this apart from any transport, to check it.

use std::collections::VecDeque;

#[derive(Debug, Default)]
pub(super) struct Ledger {
    /// Every packet before this one is placed.
    cumulative: u64,
    /// One bit for each packet: the word that holds `cumulative`, and any that follow.
    word: u64,
    later: VecDeque<u64>,
}

impl Ledger {
    pub fn cumulative(&self) -> u64 {
        self.cumulative
    }

    #[inline]
    pub fn holds(&self, number: u64) -> bool {
        let word = match (number / 64).checked_sub(self.cumulative / 64) {
            None => return true,
            Some(0) => self.word,
            Some(ahead) => self.later.get(ahead as usize - 1).copied().unwrap_or(0),
        };
        word >> (number % 64) & 1 != 0
    }

    /// Records a packet that it does not hold.
    #[inline]
    pub fn place(&mut self, number: u64) {
        let mut base = self.cumulative / 64;
        match (number / 64 - base) as usize {
            0 => self.word |= 1 << (number % 64),
            ahead => {
                self.later.resize(self.later.len().max(ahead), 0);
                self.later[ahead - 1] |= 1 << (number % 64);
            }
        }
        while self.word == u64::MAX {
            (self.word, base) = (self.later.pop_front().unwrap_or(0), base + 1);
        }
        self.cumulative = 64 * base + u64::from(self.word.trailing_ones());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cumulative_waits_for_the_first_hole_however_far_ahead_the_rest_is() {
        let mut ledger = Ledger::default();
        (0..300).rev().filter(|&number| number != 70).for_each(|number| ledger.place(number));
        assert_eq!(ledger.cumulative(), 70);
        assert_eq!(
            [0, 70, 299, 300, 9000].map(|number| ledger.holds(number)),
            [true, false, true, false, false]
        );
        ledger.place(70);
        assert_eq!(ledger.cumulative(), 300);
    }
}
