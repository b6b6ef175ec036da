use proptest::prelude::*;

use crate::harness::{bit, check};

#[test]
fn one_place_or_all_are_marked_if_that_is_wanted_in_the_next_cycle() {
    for width in [64, 512] {
        check(&format!("bits_{width}"), 4, Just(()), |unit, ()| {
            unit.set("valid_i", true);
            for place in 0..width {
                let [all, wanted] = unit.toss([10, 80]);
                unit.set("from_i", place as u64);
                unit.set("all_i", all);
                unit.tick()?;
                unit.set("wanted_i", wanted);
                let marks = unit.get_bytes("spot_o")?;
                prop_assert!((0..width).all(|at| bit(&marks, at) == (wanted && (all || at == place))));
            }
            Ok(())
        });
    }
}
