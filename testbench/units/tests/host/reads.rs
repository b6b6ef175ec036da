use std::array;
use std::collections::VecDeque;

use crate::harness::{Fields, check, cycles, fields, phases};

/// The sources of short reads. Send entries come next, and payloads last.
const SHORT: usize = 5;
const ENTRY: usize = SHORT;
const PAYLOAD: usize = SHORT + 1;
const DEPTH: usize = 4;
const LATENCY: u64 = 2;

#[test]
fn short_reads_go_first_then_entries_then_payloads_and_none_is_lost() {
    check("reads", 32, phases(), |unit, phases| {
        let mut queue = VecDeque::<(u64, Fields)>::new();
        for [short, entry, payload, ready] in cycles(&phases) {
            let [wants @ .., ready] =
                unit.toss([short / 4, short / 4, short / 4, short / 4, short / 4, entry, payload, ready]);
            let reads: [_; SHORT + 2] = array::from_fn(|_| unit.cargo("descriptor", 85));
            let has_room = |source| queue.len() < DEPTH && !wants[..source].contains(&true);
            let chosen = (0..wants.len()).find(|&source| wants[source] && has_room(source));

            unit.set("short_valid_i", (0..SHORT).map(|at| u64::from(wants[at]) << at).sum::<u64>());
            unit.set_fields("short_i", &reads[..SHORT].iter().cloned().rfold(fields(), Fields::and));
            for (source, name) in [(ENTRY, "entry"), (PAYLOAD, "payload")] {
                unit.expect(&format!("{name}_room_o"), has_room(source))?;
                let read = (chosen == Some(source)).then(|| reads[source].clone());
                unit.offer(&format!("{name}_i"), &format!("{name}_descriptor_i"), read);
            }
            unit.expect("short_pop_o", chosen.filter(|&source| source < SHORT).map_or(0, |at| 1u64 << at))?;

            let head = queue.front().filter(|&&(from, _)| from <= unit.cycle());
            unit.set("ready_i", ready);
            unit.expect("valid_o", head.is_some())?;
            head.iter().try_for_each(|(_, read)| unit.expect_fields("descriptor_o", read))?;
            queue.drain(..usize::from(ready && head.is_some()));
            queue.extend(chosen.map(|source| (unit.cycle() + LATENCY, reads[source].clone())));
            unit.tick()?;
        }
        Ok(())
    });
}
