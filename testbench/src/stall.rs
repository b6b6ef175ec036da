//! Random back-pressure, gaps and junk.

use plait_engine::ports::{BEAT_BYTES, Row};
use rand::{Rng, RngCore, SeedableRng};
use rand_pcg::Pcg64Mcg;

/// The most cycles that a stalling host adds to a DMA.
const MOST_EXTRA_LATENCY: u64 = 250;

/// The whims of one port.
#[derive(Debug)]
pub(crate) struct Stall {
    chance: f64,
    rng: Pcg64Mcg,
}

impl Stall {
    pub fn new(chance: f64, seeds: &mut impl RngCore) -> Self {
        Self { chance, rng: Pcg64Mcg::from_rng(seeds) }
    }

    /// Whether the port goes ahead in this cycle.
    #[inline]
    pub fn allows(&mut self) -> bool {
        self.chance <= 0.0 || self.rng.random::<f64>() >= self.chance
    }

    /// Cycles to add to a DMA, so that later ones overtake it.
    pub fn extra_latency(&mut self) -> u64 {
        if self.chance > 0.0 { self.rng.random_range(0..=MOST_EXTRA_LATENCY) } else { 0 }
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.rng.random_range(0..limit)
    }

    /// The beat that starts with `bytes`. If they do not fill it, the rest is junk.
    #[inline]
    pub fn row(&mut self, bytes: &[u8]) -> Row {
        bytes.first_chunk().copied().unwrap_or_else(|| {
            let mut row = [0; BEAT_BYTES];
            self.rng.fill_bytes(&mut row);
            row[..bytes.len()].copy_from_slice(bytes);
            row
        })
    }
}
