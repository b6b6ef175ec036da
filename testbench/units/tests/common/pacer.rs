use proptest::collection::vec;
use proptest::prelude::*;

use crate::harness::{check, magnitude};

/// In 256ths of a byte.
const BURST: i64 = 256 * 2048;
const MOST_DEBT: i64 = 256 * 240_000;

#[test]
fn pacer_is_open_while_a_bucket_of_tokens_is_not_overdrawn() {
    // Whole rows at whole rates land exactly on an empty bucket.
    let rate = prop_oneof![magnitude(16), Just(256 * 64)];
    let bytes = prop_oneof![magnitude(14), (0..64u32).prop_map(|rows| 64 * rows)];
    check("pacer", 64, vec((rate, bytes, 1..20usize, 0..200usize), 0..20), |unit, bursts| {
        let mut tokens = BURST;
        for (rate, bytes, busy, idle) in bursts {
            for cycle in 0..busy + idle {
                let bytes = if cycle < busy && tokens > -MOST_DEBT { bytes } else { 0 };
                unit.set("rate_i", rate);
                unit.set("bytes_i", bytes);
                unit.tick()?;
                tokens = BURST.min(tokens + i64::from(rate)) - 256 * i64::from(bytes);
                unit.expect("open_o", tokens >= 0)?;
            }
        }
        Ok(())
    });
}
