//! ACKs, NAKs, and what follows a NAK.

use plait_driver::{Counter, Queue, Segment, Status, Work};
use plait_testbench::Transfer;
use plait_wire::Headers;

use crate::harness::{
    ACK, Bench, MTU, NAK_ACCESS, NAK_INVALID, NAK_OPERATION, NAK_SEQUENCE, Peer, Plan, RNR, in_rc, op,
    verdicts,
};

const FULL: &[u8] = &[7; MTU as usize];

/// Sends empty WRITEs with these indices, and returns the verdicts on them.
fn ping(bench: &mut Bench, peer: &Peer, indices: &[u32]) -> Vec<(i32, u8)> {
    indices.iter().for_each(|&index| peer.send(peer.request(op::WRITE_ONLY, index), &[]));
    verdicts(&bench.settle())
}

#[test]
fn ack_is_sent_when_it_is_asked_for_and_for_duplicates() {
    in_rc(|bench, plan| {
        let (peer, buffer) = (bench.peer(plan), bench.buffer(1, 4 * MTU));
        let packet = |code, index, ack_request| Headers {
            ack_request,
            ..peer.request_for(code, index, buffer.whole())
        };
        peer.send(packet(op::WRITE_FIRST, 0, false), FULL);
        peer.send(packet(op::WRITE_MIDDLE, 1, true), FULL);
        peer.send(packet(op::WRITE_MIDDLE, 2, false), FULL);
        peer.send(packet(op::WRITE_LAST, 3, false), FULL);
        assert_eq!(verdicts(&bench.settle()), [(1, ACK)]);

        peer.send(packet(op::WRITE_FIRST, 0, false), &[9; MTU as usize]);
        assert_eq!(verdicts(&bench.settle()), [(3, ACK)]);
        buffer.assert_holds(&[buffer.whole()], &FULL.repeat(4));
    });
}

#[test]
fn ack_waits_until_the_bytes_are_in_memory() {
    in_rc(|bench, plan| {
        let (peer, buffer) = (bench.peer(plan), bench.buffer(1, MTU));
        bench.rig.pause_writes(1, 2000);
        for _ in 0..2 {
            peer.send(peer.request_for(op::WRITE_ONLY, 0, buffer.whole()), FULL);
        }
        bench.run_for(1900);
        assert!(bench.frames().is_empty());
        assert_eq!(verdicts(&bench.settle()).last(), Some(&(0, ACK)));
    });
}

#[test]
fn each_gap_draws_one_nak_and_then_silence() {
    in_rc(|bench, plan| {
        let peer = bench.peer(plan);
        assert_eq!(ping(bench, &peer, &[0, 2, 3, 4]), [(0, ACK), (1, NAK_SEQUENCE)]);
        assert_eq!(ping(bench, &peer, &[2, 5, (1 << 23) - 1]), []);
        assert_eq!(bench.count(1, Counter::RxOutOfOrder), 6);
        assert_eq!(ping(bench, &peer, &[1, 3, 4]), [(1, ACK), (2, NAK_SEQUENCE)]);
        assert_eq!(ping(bench, &peer, &[2]), [(2, ACK)]);
        // Half of the PSNs lie behind.
        assert_eq!(ping(bench, &peer, &[(1 << 23) + 4]), [(2, ACK)]);
    });
}

#[test]
fn rnr_nak_carries_the_qps_code_and_later_packets_draw_no_other() {
    in_rc(|bench, plan| {
        let (peer, buffer) =
            (bench.peer(plan.with(|profile| profile.rnr_code = 12)), bench.buffer(1, 2 * MTU));
        let send = || {
            peer.send(peer.request(op::SEND_FIRST, 0), FULL);
            peer.send(peer.request(op::SEND_LAST, 1), FULL);
        };
        for _ in 0..2 {
            send();
            assert_eq!(verdicts(&bench.settle()), [(0, RNR + 12)]);
        }
        bench.post_buffer(peer.end, 5, &[buffer.whole()]);
        bench.run_for(100);
        send();
        assert_eq!(verdicts(&bench.settle()).last(), Some(&(1, ACK)));
        assert_eq!(bench.completed(peer.end, Queue::Receive), [(5, Status::Ok)]);
    });
}

#[test]
fn duplicate_send_takes_no_second_receive() {
    in_rc(|bench, plan| {
        let (peer, buffers) = (bench.peer(plan), [(); 2].map(|()| bench.buffer(1, 4)));
        (0..2).for_each(|id| bench.post_buffer(peer.end, id, &[buffers[id as usize].whole()]));
        bench.run_for(100);
        for _ in 0..2 {
            peer.send(peer.request(op::SEND_ONLY, 0), b"once");
            assert_eq!(verdicts(&bench.settle()), [(0, ACK)]);
        }
        assert_eq!(bench.completed(peer.end, Queue::Receive), [(0, Status::Ok)]);
        buffers[1].assert_untouched();
    });
}

/// An opcode, the length that its headers state, and that of its payload.
type Packet = (u8, u32, u32);

/// Checks that the last of these packets is an invalid request, and writes nothing.
#[track_caller]
fn assert_invalid(bench: &mut Bench, plan: Plan, packets: &[Packet]) {
    let (peer, buffer) = (bench.peer(plan), bench.buffer(1, 4 * MTU));
    bench.post_buffer(peer.end, 0, &[buffer.whole()]);
    bench.run_for(100);
    for (index, &(code, length, payload)) in packets.iter().enumerate() {
        peer.send(
            peer.request_for(code, index as u32, buffer.segment(0, length)),
            &vec![7; payload as usize],
        );
    }
    let good = packets.len() - 1;
    assert_eq!(verdicts(&bench.settle()).last(), Some(&(good as i32, NAK_INVALID)), "{packets:x?}");
    buffer.assert_holds(&[buffer.whole()], &FULL.repeat(good));
}

#[test]
fn opcode_out_of_its_sequence_is_an_invalid_request() {
    let full = |code| (code, 3 * MTU, MTU);
    in_rc(|bench, plan| {
        for code in [op::WRITE_MIDDLE, op::WRITE_LAST, op::SEND_MIDDLE, op::SEND_LAST] {
            assert_invalid(bench, plan, &[full(code)]);
        }
        for next in [full(op::WRITE_FIRST), full(op::SEND_MIDDLE), full(op::SEND_ONLY), (op::READ, 8, 0)] {
            assert_invalid(bench, plan, &[full(op::WRITE_FIRST), next]);
        }
        for next in [full(op::SEND_FIRST), full(op::WRITE_LAST), (op::FETCH_ADD, 8, 0)] {
            assert_invalid(bench, plan, &[full(op::SEND_FIRST), next]);
        }
    });
}

#[test]
fn payload_that_belies_its_headers_or_the_mtu_is_an_invalid_request() {
    let cases: [&[Packet]; 8] = [
        &[(op::WRITE_ONLY, 100, 101)],
        &[(op::WRITE_ONLY, 100, 99)],
        &[(op::WRITE_ONLY, MTU + 4, MTU + 4)],
        &[(op::SEND_ONLY, 0, MTU + 4)],
        &[(op::WRITE_FIRST, 100, MTU)],
        &[(op::WRITE_FIRST, MTU + 8, MTU), (op::WRITE_LAST, 0, 9)],
        &[(op::WRITE_FIRST, MTU + 8, MTU), (op::WRITE_LAST, 0, 7)],
        &[(op::WRITE_FIRST, MTU + 8, MTU), (op::WRITE_MIDDLE, 0, MTU)],
    ];
    in_rc(|bench, plan| cases.iter().for_each(|packets| assert_invalid(bench, plan, packets)));
}

#[test]
fn unsupported_opcode_is_an_invalid_request() {
    // SEND with invalidate, and two that are reserved.
    in_rc(|bench, plan| {
        [0x16, 0x17, 0x15, 0x1f].into_iter().for_each(|code| assert_invalid(bench, plan, &[(code, 0, 8)]))
    });
}

#[test]
fn fatal_nak_flushes_both_queues_without_software_and_silences_the_qp() {
    in_rc(|bench, plan| {
        for nak in [NAK_INVALID, NAK_ACCESS, NAK_OPERATION] {
            let (peer, buffer) = (bench.peer(plan), bench.buffer(1, 100));
            bench.post_buffer(peer.end, 1, &[]);
            bench.submit(peer.end, &[Work::send(2, &[]), Work::send(3, &[])]);
            bench.settle();
            let entries = bench.count(1, Counter::Completions);
            let mut place = buffer.whole();
            match nak {
                NAK_INVALID => place.length -= 1,
                NAK_ACCESS => place = Segment { key: !place.key, ..place },
                _ => bench.rig.fail_dma(1, Transfer::RingWrite, 0),
            }
            peer.send(peer.request_for(op::WRITE_ONLY, 0, place), &[7; 100]);
            // Nobody polls meanwhile, so the driver has no part in it.
            bench.rig.run_for(2000).unwrap();
            assert!(bench.count(1, Counter::Completions) >= entries + 2, "NAK {nak:#x}");

            assert_eq!(verdicts(&bench.settle()), [(0, nak)]);
            assert_eq!(bench.completed(peer.end, Queue::Receive), [(1, Status::Flushed)]);
            assert_eq!(bench.completed(peer.end, Queue::Send), [(2, Status::Flushed), (3, Status::Flushed)]);
            assert_eq!(ping(bench, &peer, &[0, 1, 2]), []);
            buffer.assert_untouched();
        }
    });
}

#[test]
fn answers_leave_in_the_order_of_their_psns() {
    in_rc(|bench, plan| {
        let (peer, buffer) = (bench.peer(plan), bench.buffer(1, 20 * MTU));
        peer.send(peer.request_for(op::READ, 0, buffer.whole()), &[]);
        peer.send(peer.request(op::WRITE_ONLY, 20), &[]);
        peer.send(peer.request_for(op::FETCH_ADD, 21, buffer.segment(0, 8)), &[]);
        peer.send(peer.request_for(op::READ, 22, buffer.segment(0, 1)), &[]);
        peer.send(peer.request_for(op::READ, 23, buffer.segment(20 * MTU, 1)), &[]);
        let frames = bench.settle();
        assert_eq!(Vec::from_iter(frames.iter().map(|frame| frame.index())), Vec::from_iter(0..24));
        assert_eq!(verdicts(&frames[23..]), [(23, NAK_ACCESS)]);
    });
}

#[test]
fn read_and_atomic_see_the_write_just_before_them() {
    in_rc(|bench, plan| {
        let (peer, buffer) = (bench.peer(plan), bench.buffer(1, 8));
        bench.rig.pause_writes(1, 1000);
        peer.send(peer.request_for(op::WRITE_ONLY, 0, buffer.whole()), &5u64.to_le_bytes());
        peer.send(Headers { operand: 2, ..peer.request_for(op::FETCH_ADD, 1, buffer.whole()) }, &[]);
        peer.send(peer.request_for(op::READ, 2, buffer.whole()), &[]);
        bench.await_frames(1, |frame| frame.code() == op::RESPONSE_ONLY);
        let [.., atomic, read] = &bench.frames()[..] else { panic!("too few answers") };
        assert_eq!((atomic.headers.original, &read.payload[..]), (5, &7u64.to_le_bytes()[..]));
    });
}
