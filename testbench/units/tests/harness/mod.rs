//! What the tests share.

mod dma;
pub mod extents;
mod fields;
pub mod layout;
pub mod memory;
pub mod packets;
mod rows;
mod stimulus;
mod unit;
pub mod walks;

pub use dma::{Reads, Writes};
pub use fields::{Fields, fields};
pub use rows::{RowSink, RowSource};
pub use stimulus::{Lag, bit, bit_pattern, cycles, magnitude, phases};
pub use unit::Unit;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner, contextualize_config};

pub type Outcome<T = ()> = Result<T, TestCaseError>;

/// Tries `property` on this many cases, each with a new instance of a design from `designs.txt`.
/// Panics with the smallest case that fails.
pub fn check<S: Strategy>(
    design: &str,
    cases: u32,
    strategy: S,
    property: impl Fn(&mut Unit, S::Value) -> Outcome,
) {
    let (rng_seed, failure_persistence) = (RngSeed::Fixed(1), None);
    let config = Config { cases, rng_seed, failure_persistence, max_shrink_iters: 2000, ..Config::default() };
    let seeded = (any::<u64>().no_shrink(), strategy);
    let test = |(seed, case)| property(&mut Unit::new(design, seed)?, case);
    if let Err(failure) = TestRunner::new(contextualize_config(config)).run(&seeded, test) {
        // The test harness would run the other tests to their ends first.
        if std::env::var_os("PLAIT_FAIL_FAST").is_some() {
            eprintln!("{design}: {failure}");
            std::process::exit(1);
        }
        panic!("{design}: {failure}");
    }
}
