use proptest::collection::vec;

use crate::harness::{bit, bit_pattern, check};

#[test]
fn distance_is_that_to_the_first_one_going_round() {
    for width in [64usize, 512] {
        check(&format!("bits_{width}"), 64, vec((bit_pattern(width), 0..width), 0..100), |unit, searches| {
            unit.set("valid_i", true);
            let mut under_way = None;
            for (bytes, from) in searches.into_iter().chain([(vec![0], 0), (vec![0], 0)]) {
                unit.set_bytes("bits_i", &bytes);
                unit.set("from_i", from as u64);
                unit.tick()?;
                let distance = (0..width).find(|distance| bit(&bytes, (from + distance) % width));
                if let Some((from, distance)) = under_way.replace((from, distance)) {
                    unit.expect("found_o", distance.is_some())?;
                    distance.map_or(Ok(()), |distance| unit.expect("distance_o", distance as u64))?;
                    distance.map_or(Ok(()), |distance| unit.expect("place_o", (from + distance) as u64))?;
                }
            }
            Ok(())
        });
    }
}
