use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::harness::check;

#[test]
fn a_cycle_is_a_wait_if_a_beat_is_refused_after_the_line_has_carried_all_before_it() {
    let length = prop_oneof![Just(None), (1..=64u64).prop_map(Some)];
    let steps = vec((prop::bool::weighted(0.8), prop::bool::weighted(0.3), length), 0..400);
    check("xmit_wait", 32, (select(&[3200u64, 12_800, 12_799]), steps), |unit, (rate, steps)| {
        // Times are in 1/256 byte times.
        let (mut line_free, mut frame, mut waits) = (0, 0, vec![false; 2]);
        unit.set("rate_i", rate);
        for (cycle, &(valid, ready, tail)) in steps.iter().enumerate() {
            let (now, len) = (cycle as u64 * rate, tail.unwrap_or(64));
            unit.set("valid_i", valid);
            unit.set("ready_i", ready);
            unit.set("keep_i", u64::MAX >> (64 - len));
            unit.set("last_i", tail.is_some());
            unit.expect("waited_o", waits[cycle])?;
            waits.push(valid && !ready && line_free <= now);
            if valid && ready {
                frame += len;
                let extra = tail.map_or(0, |_| 60u64.saturating_sub(std::mem::take(&mut frame)) + 24);
                line_free = now.max(line_free) + 256 * (len + extra);
            }
            unit.tick()?;
        }
        Ok(())
    });
}
