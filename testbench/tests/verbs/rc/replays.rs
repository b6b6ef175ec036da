//! READs of any length, and READs and atomics that come again.

use plait_driver::Counter;
use plait_wire::Headers;

use crate::harness::{ACK, Buffer, MTU, Seen, in_rc, op, verdicts};

/// Checks that these frames answer a READ of `buffer` from its packet `first` to its end.
#[track_caller]
fn assert_responses(frames: &[Seen], buffer: &Buffer, first: u32) {
    let bytes = buffer.gather(&[buffer.whole()]);
    let parts = Vec::from_iter(bytes.chunks(MTU as usize).skip(first as usize));
    assert_eq!(frames.len(), parts.len());
    for (n, (frame, &part)) in frames.iter().zip(&parts).enumerate() {
        let code = match (n == 0, n + 1 == parts.len()) {
            (true, true) => op::RESPONSE_ONLY,
            (true, false) => op::RESPONSE_FIRST,
            (false, false) => op::RESPONSE_MIDDLE,
            (false, true) => op::RESPONSE_LAST,
        };
        assert_eq!((frame.code(), frame.index()), (code, first as i32 + n as i32));
        assert!(frame.payload == part, "{frame:?} has other bytes");
        assert!(code == op::RESPONSE_MIDDLE || frame.headers.aeth.syndrome == ACK);
    }
}

#[test]
fn read_longer_than_any_window_is_served_and_replayed_from_any_packet() {
    const PACKETS: u32 = 600;
    const LEN: u32 = PACKETS * MTU - 3;
    in_rc(|bench, plan| {
        let (peer, buffer) = (bench.peer(plan), bench.paged_buffer(1, 77, LEN));
        for first in [0, 0, 299, PACKETS - 2, PACKETS - 1] {
            peer.send(peer.request_for(op::READ, first, buffer.segment(first * MTU, LEN - first * MTU)), &[]);
            assert_responses(&bench.settle(), &buffer, first);
        }
        assert_eq!([Counter::RxReads, Counter::RxReplays].map(|counter| bench.count(1, counter)), [1, 4]);
        peer.send(peer.request(op::WRITE_ONLY, PACKETS), &[]);
        assert_eq!(verdicts(&bench.settle()), [(PACKETS as i32, ACK)]);
    });
}

#[test]
fn read_that_comes_again_while_it_is_being_served_is_answered_to_its_end() {
    in_rc(|bench, plan| {
        let (peer, buffer) = (bench.peer(plan), bench.buffer(1, 200 * MTU));
        peer.send(peer.request_for(op::READ, 0, buffer.whole()), &[]);
        bench.await_frames(20, |_| true);
        peer.send(peer.request_for(op::READ, 10, buffer.segment(10 * MTU, 190 * MTU)), &[]);
        let frames = bench.settle();
        assert_responses(&frames[frames.len() - 190..], &buffer, 10);
    });
}

#[test]
fn reads_past_what_the_engine_can_hold_go_unanswered_until_they_come_again() {
    const READS: u32 = 800;
    in_rc(|bench, plan| {
        let (peer, buffer) = (bench.peer(plan), bench.buffer(1, 4 * MTU));
        let read = |number| peer.send(peer.request_for(op::READ, 4 * number, buffer.whole()), &[]);
        for number in 0..READS {
            read(number);
            bench.rig.run_for(10).unwrap();
        }
        let answered = bench.settle().iter().filter(|frame| frame.code() == op::RESPONSE_LAST).count() as u32;
        let overruns = bench.count(1, Counter::ReplyOverruns);
        assert!(overruns > 0 && answered + overruns == READS, "{answered} answered, {overruns} not");
        read(0);
        assert_responses(&bench.settle(), &buffer, 0);
    });
}

#[test]
fn duplicate_read_is_checked_like_any_other() {
    in_rc(|bench, plan| {
        let (peer, buffer) = (bench.peer(plan), bench.buffer(1, 100));
        peer.send(peer.request_for(op::READ, 0, buffer.whole()), &[]);
        bench.settle();
        bench.rig.capture_dmas(1);
        peer.send(peer.request_for(op::READ, 0, buffer.segment(1, 100)), &[]);
        assert!(bench.settle().iter().all(|frame| frame.payload.is_empty()));
        assert_eq!(bench.rig.capture_dmas(1), []);
    });
}

#[test]
fn each_of_sixteen_outstanding_atomics_is_replayed_with_its_own_result() {
    // With other requests between them, their PSNs say nothing of their places in the log.
    for stride in [1, 3, 16] {
        in_rc(|bench, plan| {
            let (peer, word) = (bench.peer(plan), bench.buffer(1, 8));
            let first = word.word(0);
            let atomic = |n: u32| {
                let (before, code) =
                    (first + u64::from(n), [op::FETCH_ADD, op::COMPARE_SWAP][n as usize % 2]);
                let operand = if code == op::FETCH_ADD { 1 } else { before + 1 };
                Headers { operand, compare: before, ..peer.request_for(code, n * stride, word.whole()) }
            };
            let results = |frames: Vec<Seen>| {
                assert!(frames.iter().all(|frame| frame.code() == op::ATOMIC_ACKNOWLEDGE), "{frames:#?}");
                Vec::from_iter(
                    frames.iter().map(|frame| (frame.index() as u32, frame.headers.original - first)),
                )
            };
            let result = |n: u32| (n * stride, u64::from(n));
            for batch in [0..5, 5..21] {
                for n in batch.clone() {
                    peer.send(atomic(n), &[]);
                    for index in n * stride + 1..(n + 1) * stride {
                        peer.send(Headers { ack_request: false, ..peer.request(op::WRITE_ONLY, index) }, &[]);
                    }
                    // No faster than atomics are carried out, or the ingress buffer would overrun.
                    bench.run_for(400);
                }
                assert_eq!(results(bench.settle()), Vec::from_iter(batch.map(result)));
            }
            for order in [Vec::from_iter(5..21), Vec::from_iter((5..21).rev())] {
                order.iter().for_each(|&n| peer.send(atomic(n), &[]));
                assert_eq!(results(bench.settle()), Vec::from_iter(order.into_iter().map(result)));
            }

            // One that has left the log gets no result, and is not run again.
            peer.send(atomic(4), &[]);
            assert!(bench.settle().iter().all(|frame| frame.code() != op::ATOMIC_ACKNOWLEDGE));
            assert_eq!((word.word(0) - first, bench.count(1, Counter::RxAtomics)), (21, 21));
        });
    }
}

#[test]
fn duplicate_on_the_heels_of_an_atomic_gets_the_same_result() {
    in_rc(|bench, plan| {
        let (peer, word) = (bench.peer(plan), bench.buffer(1, 8));
        let first = word.word(0);
        for _ in 0..3 {
            peer.send(Headers { operand: 1, ..peer.request_for(op::FETCH_ADD, 0, word.whole()) }, &[]);
        }
        assert_eq!(Vec::from_iter(bench.settle().iter().map(|frame| frame.headers.original)), [first; 3]);
        assert_eq!(word.word(0), first + 1);
    });
}
