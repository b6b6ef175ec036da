use std::collections::VecDeque;

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;

use crate::harness::check;

const CYCLES: usize = 5;

#[test]
fn item_comes_out_after_the_latency_unless_reset_catches_it() {
    let steps = vec((option::of(any::<u16>()), proptest::bool::weighted(0.03)), 0..200);
    check("conveyor", 32, steps, |unit, steps| {
        let mut inside = VecDeque::from([None::<u16>; CYCLES]);
        for (item, reset) in steps {
            let leaving = inside.pop_front().flatten();
            unit.expect("valid_o", leaving.is_some())?;
            leaving.map_or(Ok(()), |item| unit.expect("item_o", item))?;

            unit.set("valid_i", item.is_some());
            unit.set("item_i", item.unwrap_or(0));
            unit.set("rst_i", reset);
            unit.tick()?;
            inside.push_back(item);
            if reset {
                inside = [None; CYCLES].into();
            }
        }
        Ok(())
    });
}
