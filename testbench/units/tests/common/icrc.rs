use std::collections::VecDeque;

use plait_wire::{Vlan, icrc};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;

use crate::harness::{Outcome, Unit, check, fields, layout};

const LATENCY: u64 = 5;

/// Ticks, and checks that the outputs are those of the latest frame that is due.
fn tick(unit: &mut Unit, crcs: &mut VecDeque<(u64, u32, bool)>) -> Outcome {
    unit.tick()?;
    if crcs.get(1).is_some_and(|&(due, ..)| due <= unit.cycle()) {
        crcs.pop_front();
    }
    match crcs.front() {
        Some(&(due, crc, sealed)) if due <= unit.cycle() => {
            unit.expect("crc_o", crc).and(unit.expect("good_o", sealed))
        }
        _ => Ok(()),
    }
}

#[test]
fn crc_and_its_check_are_those_of_the_wire_format_for_every_length_with_or_without_gaps_or_a_tag() {
    let length = prop_oneof![4 => 13..64usize, 1 => 64..1056usize].prop_map(|words| 4 * words + 2);
    let gaps = prop_oneof![Just(0), 0..60u32];
    let frame = (length, 0..2usize, option::of(any::<u16>().prop_map(Vlan)));
    check("icrc", 64, (vec(frame, 1..20), gaps), |unit, (frames, gaps)| {
        let mut crcs = VecDeque::new();
        for (length, uncovered_beats, vlan) in frames {
            let mut frame = unit.random_bytes(length);
            let sealed = length > 54 && unit.toss([50]) == [true];
            if sealed {
                let own = icrc::compute(&frame[..length - 4]);
                frame[length - 4..].copy_from_slice(&own.to_le_bytes());
            }
            let crc = icrc::compute(&frame);
            vlan.iter().for_each(|vlan| vlan.insert(&mut frame));
            for (index, beat) in frame.chunks(64).chain(vec![&[][..]; uncovered_beats]).enumerate() {
                unit.set("valid_i", true);
                unit.set("first_i", index == 0);
                unit.set_fields("tagged_i", &fields().with("tagged", 1, vlan.is_some()).only_if(index == 0));
                unit.set("covered_i", beat.len() as u64);
                unit.set_fields("data_i", &layout::row(beat));
                if index == frame.len() / 64 {
                    crcs.push_back((unit.cycle() + LATENCY, crc, sealed));
                }
                tick(unit, &mut crcs)?;
                unit.set("valid_i", false);
                while unit.toss([gaps]) == [true] {
                    tick(unit, &mut crcs)?;
                }
            }
        }
        (0..2 * LATENCY).try_for_each(|_| tick(unit, &mut crcs))
    });
}
