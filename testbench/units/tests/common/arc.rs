use proptest::prelude::*;

use crate::harness::{bit, check};

#[test]
fn marks_run_from_the_start_for_every_count_and_go_round() {
    for width in [64usize, 512] {
        check(&format!("bits_{width}"), 48, 0..width, |unit, from| {
            unit.set("valid_i", true);
            unit.set("from_i", from as u64);
            for count in 0..=width {
                unit.set("count_i", count as u64);
                let [wanted] = unit.toss([90]);
                unit.set("wanted_i", wanted);
                unit.tick()?;
                let marks = unit.get_bytes("arc_o")?;
                prop_assert!(
                    (0..width).all(|step| bit(&marks, (from + step) % width) == (wanted && step < count))
                );
            }
            Ok(())
        });
    }
}
