use plait_wire::host::{ATOMIC_LOG_BYTES, ATOMIC_RESULTS};
use proptest::collection::vec;
use proptest::prelude::*;
use rand::Rng;

use super::bench::layout::record;
use crate::harness::{Fields, Outcome, Unit, check, fields, layout};

const TAG: u64 = 248;

/// Starts the unit, and answers its one read with `data` among the beats of other reads.
fn serve(unit: &mut Unit, data: &[u8], fails: bool) -> Outcome {
    let address: u64 = unit.noise.random();
    unit.set("address_i", address);
    unit.set("start_i", true);
    unit.expect("read_valid_o", false)?;
    loop {
        unit.tick()?;
        unit.expect("read_valid_o", true)?;
        if unit.noise.random() {
            break;
        }
    }
    let read = fields().with("address", 64, address).with("len", 13, data.len() as u64);
    unit.expect_fields("read_o", &read.with("tag", 8, TAG))?;
    unit.set("read_pop_i", true);
    unit.tick()?;
    unit.set("read_pop_i", false);

    let beats = data.len().div_ceil(64);
    let failing = fails.then(|| unit.noise.random_range(0..beats));
    for (index, row) in data.chunks(64).enumerate() {
        while unit.noise.random() {
            let (valid, flip): (bool, u64) = (unit.noise.random(), 1 << unit.noise.random_range(0..8));
            let other = fields().with("valid", 1, valid).any("data", 512);
            beat(unit, other.maybe("tag", 8, Some(if valid { TAG ^ flip } else { TAG })).any("flags", 2))?;
        }
        let own = fields().with("valid", 1, true).and(layout::row(row)).with("tag", 8, TAG);
        beat(unit, own.with("last", 1, index + 1 == beats).with("error", 1, failing == Some(index)))?;
    }
    (0..2).try_for_each(|_| beat(unit, fields().with("valid", 1, false).any("beat", 522)))
}

fn beat(unit: &mut Unit, beat: Fields) -> Outcome {
    unit.set_fields("beat_i", &beat);
    unit.expect("read_valid_o", false)?;
    unit.expect("done_o", false)?;
    unit.tick()
}

/// The result must stand until it is taken.
fn finish(unit: &mut Unit, original: Option<u64>, updated: Option<u64>) -> Outcome {
    for cycles_left in (0..unit.noise.random_range(1..4)).rev() {
        unit.expect("done_o", true)?;
        unit.expect("found_o", original.is_some())?;
        unit.expect("changes_o", updated.is_some())?;
        original.into_iter().try_for_each(|value| unit.expect("original_o", value))?;
        updated.into_iter().try_for_each(|value| unit.expect("updated_o", value))?;
        unit.set("finish_i", cycles_left == 0);
        unit.tick()?;
    }
    unit.set("finish_i", false);
    unit.expect("done_o", false)
}

fn word() -> impl Strategy<Value = u64> {
    prop_oneof![any::<u64>(), (0..64).prop_map(|bits| u64::MAX >> bits), 0..2u64]
}

#[test]
fn word_is_added_to_or_swapped_if_it_matches_in_every_bit_and_could_be_read() {
    let difference = prop_oneof![Just(0), (0..64).prop_map(|bit| 1u64 << bit)];
    let atomic = (any::<bool>(), word(), word(), difference, proptest::bool::weighted(0.1));
    check("atomics", 64, vec(atomic, 1..20), |unit, atomics| {
        for (adds, original, operand, difference, fails) in atomics {
            unit.set("add_i", adds);
            unit.set("operand_i", operand);
            unit.set("compare_i", original ^ difference);
            serve(unit, &original.to_le_bytes(), fails)?;
            let swapped = (difference == 0).then_some(operand);
            let updated = if adds { Some(original.wrapping_add(operand)) } else { swapped };
            finish(unit, (!fails).then_some(original), updated.filter(|_| !fails))?;
        }
        Ok(())
    });
}

#[test]
fn replay_finds_the_newest_record_of_its_psn_and_changes_nothing() {
    // PSNs differ from the one sought in one bit or in none, as they may once they have wrapped.
    let difference = || prop_oneof![1 => Just(0), 7 => (0..24).prop_map(|bit| 1u32 << bit)];
    let replay = (0..1u32 << 24, vec((difference(), word()), 0..40), proptest::bool::weighted(0.1));
    check("atomics", 64, vec(replay, 1..10), |unit, replays| {
        for (psn, history, fails) in replays {
            let mut log = vec![0; ATOMIC_LOG_BYTES];
            for (count, &(difference, original)) in history.iter().enumerate() {
                let place = &mut log[64 * (count % ATOMIC_RESULTS)..][..16];
                place.copy_from_slice(&record(psn ^ difference, original));
            }
            // An empty record names PSN zero, but is not valid.
            let psn = if history.is_empty() { 0 } else { psn };
            let adds: bool = unit.noise.random();
            unit.set("replay_i", true);
            unit.set("add_i", adds);
            unit.set("psn_i", psn);
            unit.set("next_record_i", (history.len() % ATOMIC_RESULTS) as u64);
            serve(unit, &log, fails)?;
            let newest = history.iter().rev().take(ATOMIC_RESULTS).find(|(difference, _)| *difference == 0);
            finish(unit, newest.map(|&(_, original)| original).filter(|_| !fails), None)?;
        }
        Ok(())
    });
}
