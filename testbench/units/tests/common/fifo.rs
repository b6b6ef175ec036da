use std::collections::VecDeque;

use rand::Rng;

use crate::harness::{check, cycles, phases};

#[test]
fn items_leave_in_order_from_two_cycles_on_and_room_ends_at_the_slack() {
    for (depth, slack) in [(4, 0), (32, 7)] {
        check(&format!("fifo_{depth}"), 64, phases(), |unit, phases| {
            // With the cycle from which each can be popped.
            let mut queue = VecDeque::<(u16, u64)>::new();
            for chances in cycles(&phases) {
                let head = queue.front().copied().filter(|&(_, ready)| ready <= unit.cycle());
                unit.expect("room_o", queue.len() < depth - slack)?;
                unit.expect("empty_o", queue.is_empty())?;
                unit.expect("valid_o", head.is_some())?;
                head.map_or(Ok(()), |(item, _)| unit.expect("head_o", item))?;

                let [push, pop] = unit.toss(chances);
                let (push, pop, item) =
                    (push && queue.len() < depth, pop && head.is_some(), unit.noise.random());
                unit.set("push_i", push);
                unit.set("item_i", item);
                unit.set("pop_i", pop);
                queue.extend(push.then_some((item, unit.cycle() + 2)));
                queue.drain(..usize::from(pop));
                unit.tick()?;
            }
            Ok(())
        });
    }
}
