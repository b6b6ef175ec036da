//! Stimulus that suits any unit.

use std::collections::VecDeque;
use std::iter::repeat_n;

use proptest::array::uniform;
use proptest::collection::vec;
use proptest::prelude::*;

/// A stretch of cycles, with the chance in percent that each of `N` things happens in one of them.
pub type Phase<const N: usize> = (usize, [u32; N]);

/// Stretches in which each thing happens never, always or now and then, so that queues fill and drain.
pub fn phases<const N: usize>() -> impl Strategy<Value = Vec<Phase<N>>> {
    vec((1..120usize, uniform(prop_oneof![1 => Just(0), 2 => Just(100), 3 => 0..100u32])), 1..12)
}

/// The chances of each cycle, for [`Unit::toss`](super::Unit::toss).
pub fn cycles<const N: usize>(phases: &[Phase<N>]) -> impl Iterator<Item = [u32; N]> + Clone {
    phases.iter().flat_map(|&(length, chances)| repeat_n(chances, length))
}

/// Bits that are zero up to a one at any place, or at none, and then all zero, all one or random.
pub fn bit_pattern(width: usize) -> impl Strategy<Value = Vec<u8>> {
    let rest =
        prop_oneof![vec(Just(0u8), width / 8), vec(Just(0xff), width / 8), vec(any::<u8>(), width / 8)];
    (0..=width, rest).prop_map(move |(place, mut bytes)| {
        (0..place).for_each(|at| bytes[at / 8] &= !(1 << (at % 8)));
        if place < width {
            bytes[place / 8] |= 1 << (place % 8);
        }
        bytes
    })
}

/// A number of up to `width` bits: of any magnitude, and often at or next to a power of two.
pub fn magnitude(width: u32) -> impl Strategy<Value = u32> + Clone {
    (0..=width, any::<u32>(), 0..6).prop_map(move |(bits, noise, shape)| {
        let ones = u32::MAX.unbounded_shr(32 - bits);
        match shape {
            0 => ones,
            1 if bits < width => ones + 1,
            _ => ones & noise,
        }
    })
}

/// A permission that takes effect some cycles late, as at the end of a pipeline that cannot stall.
pub struct Lag(VecDeque<bool>);

impl Lag {
    pub fn new(cycles: usize) -> Self {
        Self(repeat_n(false, cycles).collect())
    }

    /// Takes this cycle's permission, and returns the one that is now in effect.
    pub fn pass(&mut self, permitted: bool) -> bool {
        self.0.push_back(permitted);
        self.0.pop_front() == Some(true)
    }
}

/// A bit of little-endian bytes, which go on with zeros.
pub fn bit(bytes: &[u8], at: usize) -> bool {
    bytes.get(at / 8).is_some_and(|byte| byte >> (at % 8) & 1 == 1)
}
