//! Every packet that the engine can send, judged by tshark and scapy.

use std::cell::RefCell;
use std::collections::BTreeSet;

use plait_driver::{Action, Mode, Status, Vlan};
use plait_referees::{Reading, assert_tshark_agrees, check, write_pcap};
use plait_wire::{Opcode, Operation, mark_congestion};

use crate::harness::{Bench, End, MTU, Plan, Seen, on_bench};
use crate::system::setup;

const VLANS: [Option<Vlan>; 2] = [None, Some(Vlan(0x6123))];

/// Each verb with each pad, in one packet and in three.
fn transfer(bench: &mut Bench, ends: [End; 2]) {
    for &action in Action::ALL {
        let lens = (0..4).chain(2 * MTU + 1..=2 * MTU + 4).take(if action.is_atomic() { 1 } else { 8 });
        let jobs = Vec::from_iter(lens.map(|len| bench.job(ends, action, len)));
        bench.run(&jobs);
    }
}

/// A receiver that is not ready, a gap, a lost tail of each kind, and congestion.
fn recover(bench: &mut Bench, ends: [End; 2]) {
    let early = bench.job(ends, Action::Send, 5);
    bench.submit(ends[0], &[early.work()]);
    bench.await_frames(1, Seen::is_not_ready);
    bench.expect(&early);
    bench.finish(&early);

    for (action, len) in [(Action::Write, 3 * MTU), (Action::Write, 1), (Action::Read, 1)] {
        let mut has_lost = false;
        bench.intercept(move |frame| !frame.is_request() || std::mem::replace(&mut has_lost, true));
        let job = bench.job(ends, action, len);
        bench.run([&job]);
    }

    bench.intercept(|frame| {
        mark_congestion(&mut frame.bytes);
        true
    });
    let job = bench.job(ends, Action::Write, 1);
    bench.run([&job]);
}

/// Each kind of refusal, on a connection of its own.
fn refuse(bench: &mut Bench, plan: Plan) {
    let cases = [
        (Action::Write, Status::RemoteAccess),
        (Action::Send, Status::RemoteDma),
        (Action::Send, Status::RemoteLength),
    ];
    for (action, status) in cases {
        let ends = bench.connect(plan);
        let mut job = bench.job(ends, action, 8);
        match status {
            Status::RemoteLength => job.remote[0].length -= 1,
            _ => job.remote[0].key ^= 1 << 31,
        }
        assert_eq!(bench.attempt(&job), status);
    }
}

/// Has the engine send all that it can in a mode, and returns what tshark made of it.
fn judged(mode: Mode) -> Vec<Reading> {
    let frames = RefCell::new(Vec::new());
    for vlan in VLANS {
        on_bench(&setup(), mode, |bench, plan| {
            bench.drivers.iter_mut().for_each(|driver| driver.set_vlan(vlan).unwrap());
            let ends = bench.connect(plan.impatient());
            transfer(bench, ends);
            recover(bench, ends);
            refuse(bench, plan);
            frames.borrow_mut().extend(bench.settle().into_iter().map(|frame| frame.bytes));
        });
    }
    let frames = frames.into_inner();
    let pcap = write_pcap(&frames);
    let readings = assert_tshark_agrees(&pcap);
    assert_eq!([check(&pcap).unwrap().frames, readings.len()], [frames.len(); 2]);
    println!("{} frames were judged", frames.len());
    readings
}

/// Asserts that the frames with a tag had just these values, and so did those without.
#[track_caller]
fn assert_occurred<T: Ord + std::fmt::Debug>(
    readings: &[Reading],
    value: impl Fn(&Reading) -> Option<T>,
    expected: impl IntoIterator<Item = T>,
) {
    let expected = BTreeSet::from_iter(expected);
    for vlan in VLANS {
        let found = readings.iter().filter(|reading| reading.vlan == vlan).filter_map(&value);
        assert_eq!(BTreeSet::from_iter(found), expected, "with {vlan:?}");
    }
}

/// Each opcode of a mode, with each pad that it can have.
fn opcodes_and_pads(mode: Mode) -> impl Iterator<Item = (u8, usize)> {
    Opcode::all().filter(move |opcode| opcode.is_rc() == (mode == Mode::Rc)).flat_map(|opcode| {
        let may_be_short = opcode.operation().has_payload() && (opcode.is_last() || !opcode.is_rc());
        (0..if may_be_short { 4 } else { 1 }).map(move |pad| (opcode.code(), pad))
    })
}

fn opcode_and_pad(reading: &Reading) -> Option<(u8, usize)> {
    Some((reading.headers.opcode.code(), reading.pad))
}

#[test]
fn tshark_and_scapy_accept_every_rc_packet() {
    let readings = judged(Mode::Rc);
    assert_occurred(&readings, opcode_and_pad, opcodes_and_pads(Mode::Rc));
    let syndrome = |Reading { headers, .. }: &Reading| {
        (headers.opcode.operation() == Operation::Acknowledge).then_some(headers.aeth.syndrome)
    };
    // ACK, RNR, and the NAKs: sequence, invalid, access and operational.
    assert_occurred(&readings, syndrome, [0x1f, 0x21, 0x60, 0x61, 0x62, 0x63]);
}

#[test]
fn dissector_and_scapy_accept_every_multipath_packet() {
    let readings = judged(Mode::Multipath);
    assert_occurred(&readings, opcode_and_pad, opcodes_and_pads(Mode::Multipath));
    let status = |reading: &Reading| Some(reading.headers.feedback.status as u8);
    assert_occurred(&readings, status, 0..=Status::RemoteDma as u8);
}
