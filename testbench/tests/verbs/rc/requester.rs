//! What the engine asks of a foreign responder, and what it makes of the answers.

use plait_driver::Status::{Flushed, Ok as Good, RemoteAccess, RemoteDma, RemoteLength, RetryExceeded};
use plait_driver::{Counter, Location, Queue, Work};
use plait_wire::Headers;

use crate::harness::{
    ACK, MTU, NAK_ACCESS, NAK_INVALID, NAK_OPERATION, NAK_SEQUENCE, Peer, RNR, Seen, in_rc, op,
};

const REMOTE: Location = Location { address: 0x1234_5678_9abc_def0, key: 0x0fed_cba9 };

fn indices(frames: &[Seen]) -> Vec<i32> {
    frames.iter().map(Seen::index).collect()
}

#[test]
fn pushes_have_the_standard_opcodes_and_headers() {
    in_rc(|bench, plan| {
        let (peer, source) =
            (bench.peer(plan.set(|settings| settings.seed = 0x123)), bench.buffer(1, 2 * MTU + 1));
        let (long, short) = ([source.whole()], [source.segment(0, MTU)]);
        let plain = [
            Work::send(0, &long),
            Work::send(0, &short),
            Work::write(0, &long, REMOTE),
            Work::write(0, &short, REMOTE),
        ];
        bench.submit(peer.end, &[plain, plain.map(|work| work.immediate(9))].concat());
        let frames = bench.settle();
        assert_eq!(
            Vec::from_iter(frames.iter().map(Seen::code)),
            [0, 1, 2, 4, 6, 7, 8, 10, 0, 1, 3, 5, 6, 7, 9, 11]
        );
        assert_eq!(indices(&frames), Vec::from_iter(0..16));
        for Seen { headers, .. } in &frames {
            assert_eq!((headers.qp, headers.stamp.port, headers.ack_request), (Peer::QP, 0xc123, true));
            assert_eq!(headers.immediate, if headers.opcode.has_immediate() { 9 } else { 0 });
        }
        let reth = |n: usize| (frames[n].headers.address, frames[n].headers.key, frames[n].headers.length);
        assert_eq!([4, 7].map(reth), [2 * MTU + 1, MTU].map(|length| (REMOTE.address, REMOTE.key, length)));
    });
}

#[test]
fn read_is_asked_for_in_pieces_of_sixteen_packets() {
    in_rc(|bench, plan| {
        let (peer, sink) = (bench.peer(plan), bench.buffer(1, 32 * MTU + 1));
        bench.submit(peer.end, &[Work::read(0, &[sink.whole()], REMOTE)]);
        let piece = |frame: &Seen| {
            (frame.code(), frame.index(), frame.headers.address - REMOTE.address, frame.headers.length)
        };
        let expected = [(0, 16 * MTU), (16, 16 * MTU), (32, 1)];
        assert_eq!(
            Vec::from_iter(bench.settle().iter().map(piece)),
            expected.map(|(index, length)| (op::READ, index, index as u64 * u64::from(MTU), length))
        );
    });
}

#[test]
fn sequence_nak_goes_back_into_the_middle_of_a_message() {
    in_rc(|bench, plan| {
        let (peer, source) = (bench.peer(plan), bench.buffer(1, 4 * MTU));
        bench.submit(peer.end, &[Work::send(0, &[source.whole()]), Work::send(1, &[source.segment(0, 1)])]);
        let first = bench.settle();
        // Each NAK shows progress, so each is of another loss.
        for index in [1, 3] {
            peer.acknowledge(index, NAK_SEQUENCE);
            let again = bench.settle();
            assert!(
                again
                    .iter()
                    .map(|frame| &frame.bytes)
                    .eq(first[index as usize..].iter().map(|frame| &frame.bytes))
            );
        }
        peer.acknowledge(4, ACK);
        assert_eq!(bench.statuses(peer.end, Queue::Send), [Good; 2]);
    });
}

#[test]
fn fatal_nak_completes_what_came_before_and_flushes_the_rest() {
    in_rc(|bench, plan| {
        for (nak, status) in
            [(NAK_INVALID, RemoteLength), (NAK_ACCESS, RemoteAccess), (NAK_OPERATION, RemoteDma)]
        {
            let (peer, source) = (bench.peer(plan), bench.buffer(1, 2 * MTU));
            bench.post_buffer(peer.end, 0, &[]);
            bench.submit(peer.end, &[Work::send(0, &[source.whole()]); 3]);
            bench.settle();
            peer.acknowledge(3, nak);
            assert_eq!(bench.statuses(peer.end, Queue::Send), [Good, status, Flushed]);
            assert_eq!(bench.statuses(peer.end, Queue::Receive), [Flushed]);
            assert!(bench.settle().is_empty());
        }
    });
}

#[test]
fn rnr_nak_is_waited_out_by_its_own_code() {
    in_rc(|bench, plan| {
        let peer = bench.peer(plan);
        bench.submit(peer.end, &[Work::send(0, &[])]);
        bench.settle();
        for (code, microseconds) in [(1, 10), (2, 20), (3, 30), (5, 60)] {
            peer.acknowledge(0, RNR + code);
            let refused = bench.rig.cycle();
            bench.await_frames(1, Seen::is_request);
            let waited = bench.frames()[0].cycle - refused;
            assert!(
                (250 * microseconds..250 * microseconds + 2000).contains(&waited),
                "{waited} for code {code}"
            );
        }
    });
}

#[test]
fn only_timeouts_count_as_retries() {
    in_rc(|bench, plan| {
        let peer = bench.peer(plan.impatient().set(|settings| settings.retry_limit = 2));
        bench.submit(peer.end, &[Work::send(0, &[])]);
        bench.await_frames(1, Seen::is_request);
        peer.acknowledge(0, NAK_SEQUENCE);
        assert_eq!(bench.statuses(peer.end, Queue::Send), [RetryExceeded]);
        assert_eq!(indices(&bench.frames()), [0; 4]);
    });
}

#[test]
fn answers_for_psns_that_are_not_outstanding_are_ignored() {
    in_rc(|bench, plan| {
        let (peer, sink) = (bench.peer(plan), bench.buffer(1, 100));
        bench.submit(peer.end, &[Work::send(0, &[]), Work::send(1, &[sink.whole()])]);
        bench.settle();
        peer.acknowledge(0, ACK);
        for (index, syndrome) in [(2, ACK), (1000, ACK), (0, NAK_ACCESS), (5, NAK_ACCESS), (0, RNR + 1)] {
            peer.acknowledge(index, syndrome);
        }
        peer.send(peer.answer(op::RESPONSE_ONLY, 2, ACK), &[7; 100]);
        assert!(bench.settle().is_empty());
        assert_eq!(bench.completed(peer.end, Queue::Send), [(0, Good)]);
        sink.assert_untouched();
        // No credits, which is not an error.
        peer.acknowledge(1, 0);
        assert_eq!(bench.statuses(peer.end, Queue::Send), [Good]);
    });
}

#[test]
fn ack_does_not_complete_a_read_or_an_atomic_whose_response_was_lost() {
    in_rc(|bench, plan| {
        for code in [op::RESPONSE_ONLY, op::ATOMIC_ACKNOWLEDGE] {
            let (peer, sink) = (bench.peer(plan.impatient()), bench.buffer(1, 8));
            let (list, is_read) = ([sink.whole()], code == op::RESPONSE_ONLY);
            let work = if is_read {
                Work::read(0, &list, REMOTE)
            } else {
                Work::fetch_add(0, sink.at(0), REMOTE, 1)
            };
            bench.submit(peer.end, &[work]);
            bench.settle();
            peer.acknowledge(0, ACK);
            bench.await_frames(1, Seen::is_request);
            assert_eq!((indices(&bench.frames()), bench.completed(peer.end, Queue::Send)), (vec![0], vec![]));

            let bytes = 77u64.to_le_bytes();
            peer.send(
                Headers { original: 77, ..peer.answer(code, 0, ACK) },
                if is_read { &bytes } else { &[] },
            );
            assert_eq!(bench.statuses(peer.end, Queue::Send), [Good]);
            sink.assert_holds(&list, &bytes);
        }
    });
}

#[test]
fn response_of_the_wrong_length_or_kind_never_completes_a_read_or_overruns_it() {
    in_rc(|bench, plan| {
        for (code, len) in [(op::RESPONSE_ONLY, 101), (op::RESPONSE_ONLY, 99), (op::ATOMIC_ACKNOWLEDGE, 0)] {
            let plan = plan.impatient().set(|settings| settings.retry_limit = 0);
            let (peer, sink) = (bench.peer(plan), bench.buffer(1, 200));
            bench.submit(peer.end, &[Work::read(0, &[sink.segment(0, 100)], REMOTE)]);
            bench.settle();
            peer.send(peer.answer(code, 0, ACK), &vec![7; len]);
            assert_ne!(bench.statuses(peer.end, Queue::Send), [Good], "{code:#x} with {len} bytes");
            sink.assert_untouched_outside(sink.segment(0, 100));
        }
    });
}

#[test]
fn response_to_a_push_never_reaches_memory() {
    in_rc(|bench, plan| {
        let (peer, source) = (bench.peer(plan), bench.buffer(1, 100));
        // A READ leaves its list behind in the ring, for a push a lap later.
        let depth = bench.config(1, plan).send_depth as u32;
        let list = [source.whole()];
        bench.submit(peer.end, &[Work::read(0, &list, REMOTE)]);
        bench.settle();
        peer.send(peer.answer(op::RESPONSE_ONLY, 0, ACK), &source.gather(&list));
        assert_eq!(bench.statuses(peer.end, Queue::Send), [Good]);
        bench.submit(peer.end, &vec![Work::write(0, &list, REMOTE); depth as usize]);
        bench.settle();
        peer.acknowledge(depth - 1, ACK);
        bench.settle();
        peer.send(peer.answer(op::RESPONSE_ONLY, depth, ACK), &[7; 100]);
        bench.settle();
        source.assert_untouched();
        assert_eq!(bench.count(1, Counter::RxUnasked), 1);
    });
}
