//! What the tests share.

mod fields;
pub mod layout;
mod unit;

pub use fields::{Fields, fields};
pub use unit::Unit;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner, contextualize_config};

pub type Outcome<T = ()> = Result<T, TestCaseError>;

/// Tries `property` on this many cases, and panics with the smallest failing one.
pub fn check<S: Strategy>(cases: u32, strategy: S, property: impl Fn(S::Value) -> Outcome) {
    let (rng_seed, failure_persistence) = (RngSeed::Fixed(1), None);
    let config = Config { cases, rng_seed, failure_persistence, max_shrink_iters: 2000, ..Config::default() };
    if let Err(failure) = TestRunner::new(contextualize_config(config)).run(&strategy, property) {
        panic!("{failure}");
    }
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
