use std::collections::VecDeque;

use rand::Rng;

use crate::harness::{check, cycles, phases};

#[test]
fn items_leave_in_order_after_the_latency_and_room_ends_at_the_slack() {
    // The latencies are of an item that finds the queue empty, and of any other.
    let designs = [(1, 0, [1, 1]), (4, 0, [2, 2]), (8, 1, [3, 3]), (16, 0, [1, 3]), (32, 7, [2, 2])];
    for (depth, slack, latencies) in designs {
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
                let latency = latencies[usize::from(!queue.is_empty())];
                queue.extend(push.then_some((item, unit.cycle() + latency)));
                queue.drain(..usize::from(pop));
                unit.tick()?;
            }
            Ok(())
        });
    }
}
