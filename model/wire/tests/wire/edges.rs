//! Frames at the edges of what is accepted.

use std::net::Ipv4Addr;

use plait_wire::FrameError::{Foreign, Malformed, Oversized, Truncated};
use plait_wire::{Address, Ecn, Envelope, FrameError, Headers, MAX_FRAME, Observed, Opcode, RoceFrame, Vlan};
use plait_wire::{mark_congestion, trim};

use crate::strategies::reseal;

/// Where the IP header, the UDP header and the BTH start.
const IP: usize = 14;
const UDP: usize = 34;
const BTH: usize = 42;
const SEND_ONLY: u8 = 0x04;

fn frame_from(ip: u32, code: u8, payload: usize) -> Vec<u8> {
    let source = Address { mac: [2; 6], ip: Ipv4Addr::from_bits(ip) };
    let envelope = Envelope { source, destination: Address::default(), dscp: 0, ecn: Ecn::Capable };
    Headers { opcode: Opcode::new(code).unwrap(), ..Headers::default() }
        .to_frame(&envelope, &vec![7; payload])
}

fn frame(code: u8, payload: usize) -> Vec<u8> {
    frame_from(1, code, payload)
}

fn payload_len(frame: &[u8]) -> Result<usize, FrameError> {
    Ok(Headers::parse(&RoceFrame::check_on(frame, None, Vlan::of(frame))?)?.1.len())
}

/// A SEND of 8 bytes with one byte changed, and the ICRC that then fits.
fn changed(at: usize, byte: u8) -> Result<usize, FrameError> {
    let mut frame = frame(SEND_ONLY, 8);
    frame[at] = byte;
    reseal(&mut frame);
    payload_len(&frame)
}

#[test]
fn shortest_and_longest_frames_are_taken_and_no_others() {
    for vlan in [None, Some(Vlan(1))] {
        let mut shortest = frame(SEND_ONLY, 0);
        vlan.inspect(|vlan| vlan.insert(&mut shortest));
        assert_eq!(payload_len(&shortest), Ok(0));
        // Its length is judged before its protocol.
        shortest[IP + Vlan::len_of(vlan)] = 0;
        assert_eq!(payload_len(&shortest[..shortest.len() - 1]), Err(Truncated));
    }
    let padded = |len| payload_len(&[frame(SEND_ONLY, 0), vec![0; len - 58]].concat());
    assert_eq!([MAX_FRAME, MAX_FRAME + 1].map(padded), [Ok(0), Err(Oversized)]);
}

#[test]
fn each_rule_of_the_envelope_refuses_a_frame_alone() {
    let foreign = [(12, 0x86), (IP, 0x46), (IP + 6, 0x20), (IP + 7, 1), (IP + 9, 6), (UDP + 3, 0)];
    assert_eq!(foreign.map(|(at, byte)| changed(at, byte)), [Err(Foreign); 6]);
    let malformed = [(UDP + 5, 28), (BTH + 1, 1), (BTH + 2, 0xfe), (BTH + 3, 0)];
    assert_eq!(malformed.map(|(at, byte)| changed(at, byte)), [Err(Malformed); 4]);
    // Neither the flag that forbids fragments nor full membership of the partition is needed.
    assert_eq!([changed(IP + 6, 0), changed(BTH + 2, 0x7f), changed(BTH + 1, 0x30)], [Ok(8), Ok(8), Ok(5)]);
}

#[test]
fn lengths_that_agree_must_still_be_whole_words_and_hold_a_bth() {
    let with_length = |ip_length: u8| {
        let mut frame = frame(SEND_ONLY, 8);
        (frame[IP + 3], frame[UDP + 5]) = (ip_length, ip_length - 20);
        reseal(&mut frame[..(IP + usize::from(ip_length)).max(58)]);
        payload_len(&frame)
    };
    assert_eq!([40, 44, 46, 48].map(with_length), [Err(Malformed), Ok(0), Err(Malformed), Ok(4)]);
}

#[test]
fn ip_checksum_holds_when_its_carry_carries_again() {
    for low in (0..=0xffff).step_by(0x100).chain(0x7a00..0x7b00) {
        let header = &frame_from(0xffff_0000 | low, SEND_ONLY, 0)[IP..UDP];
        let sum: u32 = header.chunks(2).map(|pair| u32::from(pair[0]) << 8 | u32::from(pair[1])).sum();
        assert_eq!(sum % 0xffff, 0, "{low:#x}");
    }
}

#[test]
fn only_ipv4_that_is_capable_and_has_its_header_is_marked() {
    let is_marked = |change: fn(&mut Vec<u8>)| {
        let mut frame = frame(SEND_ONLY, 0);
        change(&mut frame);
        mark_congestion(&mut frame);
        frame[IP + 1] & 3 == Ecn::Congested as u8
    };
    let changes: [fn(&mut Vec<u8>); 4] =
        [|it| it.truncate(UDP), |it| it.truncate(UDP - 1), |it| it[12] = 0x86, |it| it[IP + 1] = 0xfc];
    assert_eq!(changes.map(is_marked), [true, false, false, false]);
}

#[test]
fn trimming_leaves_a_frame_that_is_no_longer_than_its_label() {
    for (payload, vlan, len) in
        [(24, None, 82), (28, None, 82), (20, Some(Vlan(1)), 82), (28, Some(Vlan(1)), 86)]
    {
        let mut frame = frame(SEND_ONLY, payload);
        vlan.inspect(|vlan| vlan.insert(&mut frame));
        trim(&mut frame);
        assert_eq!((frame.len(), payload_len(&frame).is_ok()), (len, payload < 28));
    }
}

#[test]
fn bystander_reads_what_is_there_of_a_packet_that_no_nic_would_take() {
    let mut frame = frame(SEND_ONLY, 5);
    (frame[BTH], frame[BTH + 2], frame[BTH + 3]) = (0x64, 0x12, 0x34);
    let packet = Observed::new(&frame[UDP..]).unwrap();
    assert_eq!((packet.partition(), packet.payload_len(), packet.headers()), (0x1234, Some(5), None));
    assert_eq!([53, 54].map(|len| Observed::new(&frame[UDP..len]).is_some()), [false, true]);
    frame[UDP + 5] += 1;
    assert_eq!(Observed::new(&frame[UDP..]).unwrap().payload_len(), None);
}

#[test]
fn icrc_under_ipv6_leaves_out_the_class_the_flow_label_and_the_hop_limit() {
    let (ip, mut frame) = ([0x60; 40], frame(SEND_ONLY, 0));
    let mut masked = [&[0xff; 8], &ip[..], &frame[UDP..54]].concat();
    [9, 10, 11, 15, 54, 55, 60].into_iter().for_each(|at| masked[at] = 0xff);
    masked[8] = 0x6f;
    frame[54..].copy_from_slice(&crc32fast::hash(&masked).to_le_bytes());
    let packet = Observed::new(&frame[UDP..]).unwrap();
    let tolerated = (0..ip.len()).filter(|&at| {
        let mut changed = ip;
        changed[at] ^= 1;
        packet.has_good_icrc(&changed)
    });
    assert_eq!(Vec::from_iter(tolerated), [0, 1, 2, 3, 7]);
}

#[test]
fn only_a_cnp_has_the_becn_bit() {
    const CNP: u8 = 0x81;
    assert_eq!([CNP, SEND_ONLY].map(|code| frame(code, 0)[BTH + 4]), [0x40, 0]);
}
