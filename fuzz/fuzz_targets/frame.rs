//! The frame parser. Whatever it accepts must read the same when it has been built again.

#![no_main]

use plait_wire::{Headers, Packet, RoceFrame, Vlan, icrc, mark_congestion, trim};

/// Where the IP header starts, and the end of the BTH, in a frame with no VLAN tag.
const IP: usize = 14;
const SHORTEST: usize = 54;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    read(bytes);
    // The fuzzer would hardly ever find a right ICRC.
    let tag = Vlan::len_of(Vlan::of(bytes));
    let Some(&[high, low]) = bytes.get(tag + IP + 2..tag + IP + 4) else { return };
    let covered = (tag + IP + usize::from(u16::from_be_bytes([high, low]))).saturating_sub(icrc::LEN);
    if let Some(covered) = bytes.get(..covered).filter(|covered| covered.len() >= tag + SHORTEST) {
        read(&[covered, &icrc::compute(covered).to_le_bytes()].concat());
    }
});

fn read(bytes: &[u8]) {
    let vlan = Vlan::of(bytes);
    std::hint::black_box(Headers::parse_trimmed(bytes, None, vlan));
    let Ok(frame) = RoceFrame::check_on(bytes, None, vlan) else { return };
    std::hint::black_box(Packet::parse(&frame).ok());
    let Ok((headers, payload)) = Headers::parse(&frame) else { return };

    let mut again = headers.to_frame(&frame.envelope(), payload);
    mark_congestion(&mut again);
    assert_eq!(
        RoceFrame::check(&again, None).and_then(|frame| Headers::parse(&frame)),
        Ok((headers, payload))
    );
    trim(&mut again);
    std::hint::black_box(Headers::parse_trimmed(&again, None, None));
}
