//! The pad, the ICRC, and what lower layers do to a frame.

use std::collections::HashSet;

use plait_driver::{Action, Counter, Queue, Status};

use crate::harness::{
    ACK, Bench, COPIES, MTU, NAK_INVALID, Seen, VERBS, at, icrc, in_both_modes, in_multipath, in_rc, op,
    reseal, verdicts,
};

/// A SEND Only of "plait" and three bytes of pad, with IP ID 0x1234, as scapy 2.8.0 builds it.
const SCAPY_SEND: &str = "02706c61690202706c616901080045000034123440004011a481c0000201c0000202c12312b7\
                          002000000430ffff0001800080fffffd706c616974eeeeee8d8f1783";

fn from_hex(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

/// Checks that a frame whose byte `at` has changed on the way is dropped for its ICRC.
#[track_caller]
fn assert_covered(bench: &mut Bench, frame: &Seen, at: usize) {
    let (nic, mut damaged) = (1 - frame.nic, frame.clone());
    let before = bench.count(nic, Counter::RxBadIcrc);
    damaged.bytes[at] ^= 1;
    bench.deliver(&damaged);
    bench.run_for(100);
    assert_eq!(bench.count(nic, Counter::RxBadIcrc), before + 1, "byte {at} of {frame:?}");
}

#[test]
fn icrc_covers_the_pad() {
    in_both_modes(|bench, plan| {
        let ends = bench.connect(plan);
        for action in COPIES {
            let jobs = [1, 2, 3].map(|len| bench.job(ends, action, len));
            bench.run(&jobs);
        }
        let padded = Vec::from_iter(bench.settle().into_iter().filter(|frame| !frame.payload.is_empty()));
        assert_eq!(padded.len(), 9);
        for frame in padded {
            let end = frame.bytes.len() - 4;
            assert_eq!(
                (frame.payload.len() + frame.pad(), &frame.bytes[end..]),
                (4, &icrc(&frame.bytes)[..])
            );
            assert_covered(bench, &frame, end - 1);
        }
    });
}

/// An implementation can agree with itself and with nobody else.
#[test]
fn padded_frame_of_another_implementation_is_taken() {
    let frame = from_hex(SCAPY_SEND);
    assert_eq!(icrc(&frame), frame[frame.len() - 4..]);
    in_rc(|bench, plan| {
        let (peer, buffer) = (bench.peer(plan), bench.buffer(1, 100));
        bench.post_buffer(peer.end, 0, &[buffer.whole()]);
        bench.run_for(100);
        bench.rig.inject(1, frame.clone(), false);
        assert_eq!(verdicts(&bench.settle()), [(0, ACK)]);
        buffer.assert_holds(&[buffer.whole()], b"plait");
    });
}

#[test]
fn pad_lies_before_the_icrc_and_never_reaches_memory() {
    in_both_modes(|bench, plan| {
        let ends = bench.connect(plan);
        bench.intercept(|frame| {
            let (end, pad) = (frame.bytes.len() - 4, frame.pad());
            assert_eq!(frame.bytes[end - pad..end], vec![0; pad]);
            assert!(frame.bytes[..end - pad].ends_with(&frame.payload));
            frame.bytes[end - pad..end].fill(0xee);
            reseal(&mut frame.bytes);
            true
        });
        for action in COPIES {
            let jobs = [1, 62, 63, MTU - 1, MTU + 1].map(|len| bench.job(ends, action, len));
            bench.run(&jobs);
        }
        assert_eq!(bench.frames().iter().filter(|frame| frame.pad() > 0).count(), 15);
    });
}

/// A lower layer that fills these in after the ICRC has been computed breaks it.
#[test]
fn icrc_covers_the_ip_id_and_the_source_port_as_they_are_sent() {
    in_both_modes(|bench, plan| {
        let ends = bench.connect(plan);
        let mut id = 0x1234_u16;
        bench.intercept(move |frame| {
            assert!(frame.bytes.ends_with(&icrc(&frame.bytes)), "{frame:?}");
            id += 7;
            frame.bytes[at::IP_ID..][..2].copy_from_slice(&id.to_be_bytes());
            reseal(&mut frame.bytes);
            true
        });
        let jobs = VERBS.map(|action| bench.job(ends, action, 8 * MTU));
        bench.run(&jobs);
        let frames = bench.settle();
        let ports = HashSet::<_>::from_iter(frames.iter().map(|frame| frame.headers.stamp.port));
        assert!(if plan.is_rc() { ports.len() == 1 } else { ports.len() >= 8 }, "{ports:?}");
        for at in [at::IP_ID, at::IP_ID + 1, at::SOURCE_PORT, at::SOURCE_PORT + 1] {
            assert_covered(bench, &frames[0], at);
        }
    });
}

#[test]
fn fields_that_switches_rewrite_are_masked_from_the_icrc() {
    in_both_modes(|bench, plan| {
        let ends = bench.connect(plan);
        bench.intercept(|frame| {
            frame.bytes[at::TOS] ^= 0xfc;
            frame.bytes[at::TTL] = 1;
            for at in [at::IP_CHECKSUM, at::IP_CHECKSUM + 1, at::UDP_CHECKSUM, at::UDP_CHECKSUM + 1] {
                frame.bytes[at] ^= 0x5a;
            }
            frame.bytes[at::BTH_CONGESTION] ^= 0xff;
            true
        });
        let jobs = VERBS.map(|action| bench.job(ends, action, 2 * MTU + 1));
        bench.run(&jobs);
        assert_eq!([0, 1].map(|nic| bench.count(nic, Counter::RxBadIcrc)), [0, 0]);
    });
}

#[test]
fn pad_on_a_first_or_middle_packet_is_an_invalid_request() {
    in_rc(|bench, plan| {
        for codes in [[op::WRITE_FIRST, op::WRITE_MIDDLE], [op::SEND_FIRST, op::SEND_MIDDLE]] {
            for good in 0..2 {
                let (peer, buffer) = (bench.peer(plan), bench.buffer(1, 3 * MTU));
                bench.post_buffer(peer.end, 0, &[buffer.whole()]);
                bench.run_for(100);
                for index in 0..=good {
                    let payload = vec![7; MTU as usize - usize::from(index == good)];
                    peer.send(peer.request_for(codes[index as usize], index, buffer.whole()), &payload);
                }
                assert_eq!(verdicts(&bench.settle()).last(), Some(&(good as i32, NAK_INVALID)));
                buffer.assert_holds(&[buffer.whole()], &vec![7; (good * MTU) as usize]);
            }
        }
    });
}

#[test]
fn short_packet_inside_a_multipath_message_is_refused() {
    in_multipath(|bench, plan| {
        for action in [Action::Write, Action::Send] {
            let ends = bench.connect(plan);
            bench.intercept(|frame| {
                if frame.is_request() && frame.index() == 0 {
                    frame.bytes[at::BTH_FLAGS] |= 1 << 4;
                    reseal(&mut frame.bytes);
                }
                true
            });
            let job = bench.job(ends, action, 2 * MTU);
            assert_eq!(bench.attempt(&job), Status::RemoteLength, "{action:?}");
        }
    });
}

fn unpadded_len(frame: &Seen) -> usize {
    at::IP + usize::from(u16::from_be_bytes([frame.bytes[at::IP_LENGTH], frame.bytes[at::IP_LENGTH + 1]]))
}

/// An empty RC SEND has 58 bytes, which a MAC pads to 60.
#[test]
fn ethernet_padding_is_not_taken_for_payload() {
    in_both_modes(|bench, plan| {
        let ends = bench.connect(plan);
        for padded_len in [60, 64, 65, 130] {
            bench.intercept(move |frame| {
                frame.bytes.truncate(unpadded_len(frame));
                frame.bytes.resize(frame.bytes.len().max(padded_len), 0xee);
                true
            });
            for len in [0, 1] {
                let mut job = bench.job(ends, Action::Send, 100);
                job.local[0].length = len;
                bench.run([&job]);
            }
        }
        let shortest = bench.frames().iter().map(unpadded_len).min();
        assert_eq!(shortest, Some(if plan.is_rc() { 58 } else { 86 }));
        assert_eq!(bench.completed(ends[1], Queue::Receive), []);
    });
}
