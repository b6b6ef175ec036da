use std::cell::Cell;

use rand::Rng;

use crate::harness::{check, cycles, phases};

/// More than these is a pile.
const PACKETS: u32 = 32;
const ROWS: u32 = 256;
/// Cycles after an atomic that has read memory.
const REST: u64 = 2048;

#[test]
fn atomics_enter_one_at_a_time_and_while_packets_pile_up_only_one_after_each_rest() {
    let ends_of_rests = Cell::new(0);
    check("atomic_gate", 32, phases(), |unit, phases| {
        let (mut packets, mut rows, mut inside, mut last_read) = (0, 0, 0, None);
        let (mut holds, mut refuses) = (false, false);
        for chances in cycles(&phases).flat_map(|chances| [chances; 8]) {
            unit.expect("hold_o", holds)?;
            unit.expect("refuse_o", refuses)?;
            let [arrive, take, claim, free, enter, leave, read] = unit.toss(chances);
            let (arrives, is_taken) = (arrive && packets < 2 * PACKETS, take && packets > 0);
            let (enters, leaves) = (enter && !holds && inside < 64, leave && inside > 0);
            // Few of those that leave have read, so that rests come to their end.
            let read = read && (!leaves || unit.noise.random_ratio(1, 300));
            let most = unit.pick(&[1, 66]);
            let claimed = unit.noise.random_range(0..=most.min(3 * ROWS - rows)) * u32::from(claim);
            let freed = unit.noise.random_range(0..=most.min(rows)) * u32::from(free);
            unit.set("arrival_i", arrives);
            unit.set("taken_i", is_taken);
            unit.set("claimed_i", claimed);
            unit.set("freed_i", freed);
            unit.set("entered_i", enters);
            unit.set("left_i", leaves);
            unit.set("read_i", read);
            // Only a packet that comes claims rows.
            let claimed = claimed * u32::from(arrives);

            let is_piled = packets > PACKETS || rows > ROWS;
            let since = last_read.map(|cycle| unit.cycle() - cycle);
            ends_of_rests.set(ends_of_rests.get() + u32::from(is_piled && since == Some(REST + 1)));
            last_read = (leaves && read).then(|| unit.cycle()).or(last_read);
            refuses = is_piled && since.is_some_and(|since| since <= REST);
            holds = !refuses && (inside > 0 || enters);
            packets = packets + u32::from(arrives) - u32::from(is_taken);
            (rows, inside) = (rows + claimed - freed, inside + u32::from(enters) - u32::from(leaves));
            unit.tick()?;
        }
        Ok(())
    });
    assert!(ends_of_rests.get() > 0, "no rest ended while packets piled up");
}
