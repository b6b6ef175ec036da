use proptest::prelude::*;

use crate::harness::{bit, check};

#[test]
fn any_lane_comes_first_and_the_others_follow_it_round() {
    for width in [64, 512] {
        check(&format!("bits_{width}"), 8, Just(()), |unit, ()| {
            let bits = unit.random_bytes(width / 8);
            unit.set_bytes("bits_i", &bits);
            for lanes in 0..64 {
                unit.set("from_i", lanes as u64);
                let (rotated, first) = (unit.get_bytes("rotated_o")?, lanes * width / 64);
                prop_assert!((0..width).all(|at| bit(&rotated, at) == bit(&bits, (first + at) % width)));
            }
            Ok(())
        });
    }
}
