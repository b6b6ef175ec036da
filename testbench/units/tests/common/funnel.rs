use proptest::prelude::*;

use crate::harness::{bit, check};

#[test]
fn slice_starts_at_any_step() {
    for width in [64, 512] {
        check(&format!("bits_{width}"), 8, Just(()), |unit, ()| {
            let bits = unit.random_bytes(width / 8);
            unit.set_bytes("bits_i", &bits);
            for steps in 0..width {
                unit.set("from_i", steps as u64);
                unit.expect(
                    "funnel_o",
                    (0..8).map(|at| u64::from(bit(&bits, steps + at)) << at).sum::<u64>(),
                )?;
            }
            Ok(())
        });
    }
}
