use std::iter::repeat_n;

use plait_wire::host::{Command, Register, Rights};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::harness::layout::{self, Kind};
use crate::harness::{Outcome, Unit, check, cycles, fields, magnitude, phases};

const QPS: u16 = 16;
/// Regions, and completion queues.
const TABLE: u16 = 1024;
/// Units have drained once they have been idle for this many cycles.
const QUIET: usize = 16;

/// The outputs that are set for one cycle.
const PULSES: [&str; 4] = ["region_load_o", "cq_load_o", "sender_order_o", "receiver_order_o"];
/// Receiving drains first, since it can leave responses to be sent.
const HOLDS: [&str; 2] = ["hold_receive_o", "hold_transmit_o"];
const IDLES: [&str; 3] = ["orders_idle_i", "receive_idle_i", "transmit_idle_i"];

/// Those of the outputs that are set, by their first bit.
fn active(unit: &mut Unit, outputs: &[&'static str]) -> Outcome<Vec<&'static str>> {
    let mut active = Vec::new();
    for &output in outputs {
        active.extend((unit.get_first_fields(output, [1])? == [1]).then_some(output));
    }
    Ok(active)
}

fn await_wipe(unit: &mut Unit) -> Outcome {
    for index in 0..TABLE {
        let entry = |width| fields().with("valid", 1, true).with("index", width, index);
        unit.expect("busy_o", true)?;
        unit.expect_fields("wipe_o", &entry(13))?;
        unit.expect_fields(
            "region_load_o",
            &entry(10).any("key", 32).and(layout::rights(Rights::empty())).any("rest", 209),
        )?;
        unit.tick()?;
    }
    unit.expect_fields("wipe_o", &fields().with("valid", 1, false).any("index", 13))?;
    unit.expect("busy_o", false)
}

/// Writes a register. Only a doorbell of a QP or a completion queue that exists shows at once.
fn write(unit: &mut Unit, register: Register, word: u32) -> Outcome {
    let (qp, tail) = ((word >> 16) as u16, word as u16);
    unit.set("write_i", true);
    unit.set("address_i", register.address());
    unit.set("data_i", word);
    for (doorbell, output) in [Register::SendDoorbell, Register::ReceiveDoorbell].iter().zip(&PULSES[2..]) {
        let rings = register == *doorbell && qp < QPS;
        unit.expect(output, rings)?;
        unit.expect_fields("order_o", &layout::order(Kind::Posted, qp, Some(tail)).only_if(rings))?;
    }
    unit.expect("cq_doorbell_o", register == Register::CqDoorbell && qp < TABLE)?;
    unit.tick()?;
    unit.set("write_i", false);
    unit.expect("cq_doorbell_o", false)?;
    unit.set("data_i", !word);
    Ok(())
}

/// The outputs that a command sets, in their order, and the kind of its orders.
fn plan(command: Command, index: u16, rights: Rights) -> (Vec<&'static str>, Option<Kind>) {
    let (pulses, count, kind) = match command {
        Command::SetRegion => (&PULSES[..1], TABLE, None),
        Command::SetCq => (&PULSES[1..2], TABLE, None),
        Command::Connect => (&PULSES[2..], QPS, Some(Kind::Connect)),
        Command::Reset => (&PULSES[2..], QPS, Some(Kind::Reset)),
        Command::Flush => (&PULSES[2..], QPS, Some(Kind::Flush)),
        Command::CapSlot => (&PULSES[2..], QPS, Some(Kind::Cap)),
    };
    let drains = matches!(command, Command::Reset | Command::Flush)
        || (command == Command::SetRegion && rights.is_empty());
    let steps = pulses.iter().chain(HOLDS.iter().filter(|_| drains));
    (steps.copied().filter(|_| index < count).collect(), kind)
}

fn run(unit: &mut Unit, word: u32, rights: Rights, chances: impl Iterator<Item = [u32; 3]>) -> Outcome {
    let region = unit.cargo("key", 32).and(layout::rights(rights)).and(unit.cargo("rest", 209));
    unit.set_fields("region_i", &region);
    write(unit, Register::Command, word)?;
    let index = word as u16;
    let (planned, kind) =
        Command::from_word(word).map(|(command, _)| plan(command, index, rights)).unwrap_or_default();

    // How long the units that the last step concerns have been idle since it began.
    let (mut steps, mut quiet) = (Vec::new(), 0);
    for chances in chances.chain(repeat_n([100; 3], 5 * QUIET)) {
        let idle = unit.toss(chances);
        IDLES.into_iter().zip(idle).for_each(|(input, idle)| unit.set(input, idle));
        let (pulses, holds, busy) = (active(unit, &PULSES)?, active(unit, &HOLDS)?, unit.is_set("busy_o")?);
        let held = HOLDS.iter().position(|hold| steps.last() == Some(hold));
        let moves_on = !busy || !pulses.is_empty() || holds != held.map(|at| HOLDS[at]).as_slice();
        if moves_on {
            // The cycle of the next step may be the last of the wait.
            let drained = steps.is_empty() || quiet + 1 >= QUIET;
            unit.require(drained, || format!("{steps:?} is over after {quiet} idle cycles"))?;
        }
        quiet = if moves_on || !idle[held.map_or(0, |at| at + 1)] { 0 } else { quiet + 1 };
        if moves_on {
            steps.extend(pulses.iter().chain(&holds));
        }
        match (pulses.first(), kind) {
            (None, _) => {}
            (_, Some(kind)) => unit.expect_fields("order_o", &layout::order(kind, index, None))?,
            (Some(&"cq_load_o"), _) => unit.expect("index_o", index)?,
            _ => {
                let load = fields().with("valid", 1, true).with("index", 10, index).and(region.clone());
                unit.expect_fields("region_load_o", &load)?;
            }
        }
        if !busy {
            break;
        }
        unit.tick()?;
    }
    unit.require(steps == planned, || format!("the steps are {steps:?}, not {planned:?}"))?;
    unit.expect("busy_o", false)
}

#[test]
fn command_takes_its_steps_in_order_and_each_waits_for_its_units_to_drain() {
    let index = prop_oneof![3 => 0..=u32::from(QPS), 1 => magnitude(16)];
    let rights = prop_oneof![1 => Just(0), 2 => (0..5).prop_map(|bit| 1u32 << bit), 1 => 0..32u32];
    check("commands", 32, vec((0..8u32, index, rights, phases()), 1..20), |unit, commands| {
        await_wipe(unit)?;
        commands.into_iter().try_for_each(|(code, index, rights, phases)| {
            run(unit, code << 16 | index, Rights::from_bits_truncate(rights), cycles(&phases))
        })
    });
}

#[test]
fn command_reaches_the_last_entry_of_its_table_and_no_further() {
    check("commands", 1, Just(()), |unit, ()| {
        await_wipe(unit)?;
        for (code, index) in (0..8).flat_map(|code| [QPS - 1, QPS, TABLE - 1, TABLE].map(|at| (code, at))) {
            run(unit, code << 16 | u32::from(index), Rights::all(), [].into_iter())?;
        }
        Ok(())
    });
}

#[test]
fn doorbell_passes_at_once_if_its_queue_exists() {
    let register =
        select(&[Register::SendDoorbell, Register::ReceiveDoorbell, Register::CqDoorbell, Register::QpSeed]);
    check("commands", 8, vec((register, magnitude(16), any::<u16>()), 0..200), |unit, writes| {
        await_wipe(unit)?;
        writes.into_iter().try_for_each(|(register, qp, tail)| {
            write(unit, register, qp << 16 | u32::from(tail))?;
            ["busy_o", "sender_order_o", "receiver_order_o"]
                .iter()
                .try_for_each(|port| unit.expect(port, false))
        })
    });
}
