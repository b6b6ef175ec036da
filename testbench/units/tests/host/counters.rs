use plait_wire::host::Counter;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::harness::check;

#[test]
fn each_counter_shows_its_events_two_cycles_later_and_only_at_its_own_address() {
    let counter = || proptest::sample::select(Counter::ALL).prop_map(Counter::address);
    let near_miss = (counter(), 0..16u32).prop_map(|(address, bit)| address ^ 1 << bit);
    let events = prop_oneof![Just(0), any::<u64>()];
    check("counters", 32, vec((events, prop_oneof![counter(), near_miss]), 0..400), |unit, steps| {
        for (cycle, &(events, address)) in steps.iter().enumerate() {
            unit.set("counts_i", events);
            unit.set("address_i", address);
            let shown = &steps[..cycle.saturating_sub(1)];
            let total = |counter| shown.iter().map(|(events, _)| events >> counter as u32 & 1).sum::<u64>();
            unit.expect("data_o", Counter::at(address).map_or(0, total))?;
            unit.tick()?;
        }
        Ok(())
    });
}
