//! One bit for each PSN from the cumulative one, which is bit 0.
//!
//! Every packet passes through several of these, and nearly always shifts them by less than a word, so they
//! are written for that.

use std::ops::{BitAnd, BitOr, Not, Shr};

use crate::MAX_SPAN;

const WORDS: usize = MAX_SPAN as usize / 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct PsnBits([u64; WORDS]);

impl PsnBits {
    /// Bits past the end read as zero.
    #[inline]
    pub fn get(&self, at: u32) -> bool {
        self.word(at as usize / 64) >> (at % 64) & 1 != 0
    }

    #[inline]
    pub fn set(&mut self, at: u32, value: bool) {
        let word = &mut self.0[at as usize / 64];
        *word = *word & !(1 << (at % 64)) | u64::from(value) << (at % 64);
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    #[inline]
    pub fn count(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    /// The lowest bit that is set, or [`MAX_SPAN`].
    #[inline]
    pub fn first(&self) -> u32 {
        let index = self.0.iter().position(|&word| word != 0);
        index.map_or(MAX_SPAN, |index| 64 * index as u32 + self.0[index].trailing_zeros())
    }

    /// The highest bit that is set.
    pub fn last(&self) -> Option<u32> {
        self.0.iter().rposition(|&word| word != 0).map(|index| 64 * index as u32 + self.0[index].ilog2())
    }

    /// Only the bits below `count`.
    pub fn below(self, count: u32) -> Self {
        let mask = |index: usize| !u64::MAX.unbounded_shl(count.saturating_sub(64 * index as u32));
        Self(std::array::from_fn(|index| self.0[index] & mask(index)))
    }

    /// The 64 bits that end with bit `at`.
    #[inline]
    pub fn ending_at(&self, at: u32) -> u64 {
        let (index, rest) = (at as usize / 64, 63 - at % 64);
        self.word(index) << rest | self.word(index.wrapping_sub(1)).unbounded_shr(64 - rest)
    }

    /// Clears those of the 64 bits that end with bit `at` which are set in `mask`. Returns how many it did.
    #[inline]
    pub fn clear_ending_at(&mut self, at: u32, mask: u64) -> u32 {
        let (index, rest, cleared) = (at as usize / 64, 63 - at % 64, self.ending_at(at) & mask);
        self.0[index] &= !(cleared >> rest);
        self.0[index.saturating_sub(1)] &= !cleared.unbounded_shl(64 - rest);
        cleared.count_ones()
    }

    #[inline]
    fn word(&self, index: usize) -> u64 {
        self.0.get(index).copied().unwrap_or(0)
    }
}

impl Shr<u32> for PsnBits {
    type Output = Self;

    #[inline]
    fn shr(mut self, count: u32) -> Self {
        if count >= 64 {
            self = Self(std::array::from_fn(|index| self.word(index + count as usize / 64)));
        }
        let count = count % 64;
        Self(std::array::from_fn(|index| self.0[index] >> count | self.word(index + 1) << 1 << (63 - count)))
    }
}

impl BitAnd for PsnBits {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] & other.0[index]))
    }
}

impl BitOr for PsnBits {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] | other.0[index]))
    }
}

impl Not for PsnBits {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        Self(self.0.map(Not::not))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            failure_persistence: None,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn words_act_as_a_list_of_bits(words: [u64; WORDS], at in 0..MAX_SPAN, mask: u64) {
            let bits = PsnBits(words).below(at + 40);
            let members = |bits: PsnBits| Vec::from_iter((0..MAX_SPAN).filter(|&bit| bits.get(bit)));
            let all = members(bits);
            let those = |keep: &dyn Fn(u32) -> bool| Vec::from_iter(all.iter().copied().filter(|&bit| keep(bit)));
            let in_window = |word: u64, bit: u32| bit <= at && at - bit < 64 && word >> (63 - (at - bit)) & 1 != 0;

            prop_assert_eq!((bits.first(), bits.last(), bits.count()), (all[0], all.last().copied(), all.len() as u32));
            prop_assert_eq!(members(bits.below(at)), those(&|bit| bit < at));
            prop_assert_eq!(members(bits >> at), Vec::from_iter(all.iter().filter_map(|bit| bit.checked_sub(at))));
            prop_assert_eq!(those(&|bit| in_window(bits.ending_at(at), bit)), those(&|bit| in_window(u64::MAX, bit)));
            let mut cleared = bits;
            prop_assert_eq!(cleared.clear_ending_at(at, mask) as usize, those(&|bit| in_window(mask, bit)).len());
            prop_assert_eq!(members(cleared), those(&|bit| !in_window(mask, bit)));
        }
    }
}
