//! Which frames the block takes, and that it leaves all else as it is.

use plait_verilator::Direction;
use plait_wire::host::{Counter, Register};
use plait_wire::{Ecn, Envelope, Headers, Vlan};

use crate::bench::card::{Card, U200};
use crate::bench::pair::address;
use crate::bench::pins::Pins;

/// Of an untagged frame: the destination MAC address, the EtherType and the IP version, the low byte of the
/// fragment offset, the protocol, the destination IP address and the destination port.
const TELLING_BYTES: [usize; 17] = [0, 1, 2, 3, 4, 5, 12, 13, 14, 21, 23, 30, 31, 32, 33, 36, 37];

fn card_on(vlan: Option<Vlan>) -> Card {
    let (mut card, ours) = (Card::new(U200, 1, 0.3), address(0));
    let [a, b, low @ ..] = ours.mac;
    card.write(Register::MacHi.address(), u16::from_be_bytes([a, b]).into());
    card.write(Register::MacLo.address(), u32::from_be_bytes(low));
    card.write(Register::Vlan.address(), Vlan::to_word(vlan));
    card.write(Register::Ip.address(), ours.ip.to_bits());
    assert_eq!(card.read(Register::Ip.address()), ours.ip.to_bits());
    card
}

fn roce(payload: usize) -> Vec<u8> {
    let envelope = Envelope { source: address(1), destination: address(0), dscp: 0, ecn: Ecn::Capable };
    Headers::default().to_frame(&envelope, &vec![0x5a; payload])
}

fn tagged(mut frame: Vec<u8>, vlan: Option<Vlan>) -> Vec<u8> {
    vlan.iter().for_each(|vlan| vlan.insert(&mut frame));
    frame
}

#[test]
fn engine_gets_just_the_roce_frames_for_its_address_and_the_host_all_others_untouched() {
    for (vlan, other_vlans) in
        [(None, [Some(Vlan(0)), Some(Vlan(9))]), (Some(Vlan(9)), [None, Some(Vlan(8))])]
    {
        let mut card = card_on(vlan);
        let near_misses = TELLING_BYTES.map(|at| {
            let mut frame = roce(10 * at);
            frame[at] ^= 2;
            tagged(frame, vlan)
        });
        let others = other_vlans.map(|other| tagged(roce(0), other));
        let (runt, jumbo) = (tagged(roce(0)[..37].to_vec(), vlan), card.pins.random_bytes(9214));
        let mut expected = Vec::new();
        for (number, frame) in near_misses.into_iter().chain(others).chain([runt, jumbo]).enumerate() {
            card.receive(tagged(roce(100 * number), vlan), false);
            expected.push(card.receive(frame, number % 5 == 0));
        }
        card.run_for(3000);
        assert!(card.received == expected);
        let counts = [Counter::RxFrames, Counter::RxForeign].map(|counter| card.read(counter.address()));
        assert_eq!(counts, [expected.len() as u32, 0]);
    }
}

#[test]
fn damaged_roce_frame_reaches_the_engine_as_damaged() {
    let mut card = card_on(None);
    card.receive(roce(300), true);
    card.run_for(100);
    assert_eq!((card.read(Counter::RxMacErrors.address()), card.received.len()), (1, 0));
}

#[test]
fn receipts_wait_for_a_host_that_is_slow_to_take_them() {
    let mut card = card_on(None);
    card.takes_receipts = false;
    (0..12).for_each(|_| drop(card.send(vec![0; 60])));
    card.run_for(300);
    card.takes_receipts = true;
    card.run_for(100);
    assert_eq!(card.receipts.len(), 12);
    assert_eq!(card.receipts, Vec::from_iter(card.sent.iter().map(|&(_, receipt)| receipt)));
}

#[test]
fn second_interface_and_the_other_taps_are_wires() {
    let mut pins = Pins::new(U200, 1, 0.0);
    let is_tap =
        |name: &str| ["if_", "sync_", "direct_"].iter().any(|tap| name.contains(&format!("_axis_{tap}")));
    let ports =
        pins.design.ports().iter().filter(|info| info.direction == Direction::Input && is_tap(&info.name));
    let inputs: Vec<_> = ports.cloned().collect();
    assert_eq!(inputs.len(), 52);
    for input in inputs.iter().cycle().take(16 * inputs.len()) {
        let noise = pins.random_bytes(input.width.div_ceil(8));
        pins.design.set_bytes(input.port, &noise);
        pins.design.settle().unwrap();
        let (side, rest) = input.name.split_at(1);
        let output = pins.get_bytes([if side == "s" { "m" } else { "s" }, rest]);
        let first = if rest.starts_with("_axis_if_") { input.width / 2 } else { 0 };
        let differs = |at: usize| (noise[at / 8] ^ output[at / 8]) >> (at % 8) & 1 == 1;
        assert!(!(first..input.width).any(differs), "{} does not pass", input.name);
    }
}
