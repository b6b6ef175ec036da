use proptest::collection::vec;

use crate::harness::{bit_pattern, check};

#[test]
fn index_is_that_of_the_lowest_one_or_else_the_width() {
    for width in [64, 512] {
        check(&format!("bits_{width}"), 64, vec(bit_pattern(width), 0..100), |unit, patterns| {
            unit.set("valid_i", true);
            for bytes in patterns.into_iter().chain([vec![0]]) {
                unit.set_bytes("bits_i", &bytes);
                unit.tick()?;
                let byte = bytes.iter().position(|&byte| byte != 0);
                let index = byte.map_or(width, |at| 8 * at + bytes[at].trailing_zeros() as usize);
                unit.expect("early_index_o", index as u64)?;
                unit.expect("late_index_o", index as u64)?;
            }
            Ok(())
        });
    }
}
