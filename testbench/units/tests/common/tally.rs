use proptest::collection::vec;

use crate::harness::{bit_pattern, check};

#[test]
fn count_is_the_number_of_ones() {
    for width in [64, 512] {
        check(&format!("bits_{width}"), 16, vec(bit_pattern(width), 0..100), |unit, patterns| {
            unit.set("valid_i", true);
            for bytes in patterns.into_iter().chain([vec![0xff; width / 8]]) {
                unit.set_bytes("bits_i", &bytes);
                unit.tick()?;
                unit.expect("count_o", bytes.iter().map(|byte| byte.count_ones()).sum::<u32>())?;
            }
            Ok(())
        });
    }
}
