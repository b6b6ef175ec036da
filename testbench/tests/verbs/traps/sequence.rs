//! Numbers that count, wrap and start again.

use plait_driver::{Action, Counter, Mode, Psn, Queue, Status, Work};
use plait_testbench::{Engine, Setup};
use plait_wire::{Aeth, Headers};

use crate::harness::{ACK, MTU, Plan, Seen, VERBS, in_both_modes, in_rc, on_bench, op, verdicts};
use crate::system::{engine, setup};

#[test]
fn psns_and_ring_indices_wrap_under_every_verb() {
    in_both_modes(|bench, plan| {
        for action in VERBS {
            // The low 16 bits of the first PSN are the first index of both rings.
            let ends = bench.connect(Plan { first_psns: [Psn::new(0xff_fffe); 2], ..plan }.impatient());
            let mut is_first = true;
            bench.intercept(move |frame| {
                frame.headers.psn.get() != 0xff_ffff || !std::mem::take(&mut is_first)
            });
            let jobs = [(); 4].map(|()| bench.job(ends, action, 3 * MTU));
            bench.run(&jobs);
            let psns = Vec::from_iter(bench.settle().iter().map(|frame| frame.headers.psn.get()));
            assert!(psns.contains(&0xff_ffff) && psns.contains(&0), "{action:?}");
        }
    });
}

#[test]
fn requester_completes_its_work_across_the_wrap_of_the_peers_msn() {
    in_rc(|bench, plan| {
        let peer = bench.peer(plan);
        bench.submit(peer.end, &[0, 1, 2, 3].map(|id| Work::send(id, &[])));
        bench.settle();
        for (index, msn) in [(0, 0xff_fffe), (1, 0xff_ffff), (2, 0), (3, 1)] {
            peer.send(
                Headers { aeth: Aeth { syndrome: ACK, msn }, ..peer.answer(op::ACKNOWLEDGE, index, ACK) },
                &[],
            );
            bench.run_for(500);
            assert_eq!(bench.completed(peer.end, Queue::Send), [(index.into(), Status::Ok)]);
        }
    });
}

/// The MSN cannot be preset, so this sends every message up to its wrap. It runs the model unless
/// `PLAIT_ENGINE` says otherwise.
#[test]
#[ignore = "sends 16.8 million messages"]
fn responders_msn_wraps_at_24_bits() {
    const BATCH: u32 = 64;
    on_bench(&Setup { engine: engine(Engine::Model), junk: false, ..setup() }, Mode::Rc, |bench, plan| {
        let peer = bench.peer(plan);
        for index in 0..Psn::SPACE - 2 {
            peer.send(Headers { ack_request: false, ..peer.request(op::WRITE_ONLY, index) }, &[]);
            if index % BATCH == 0 {
                while bench.count(1, Counter::RxPlaced) + BATCH < index {}
            }
        }
        assert!(bench.settle().is_empty());
        for (index, msn) in (Psn::SPACE - 2..).zip([0xff_ffff, 0, 1]) {
            peer.send(peer.request(op::WRITE_ONLY, index), &[]);
            assert_eq!(Vec::from_iter(bench.settle().iter().map(|frame| frame.headers.aeth.msn)), [msn]);
        }
    });
}

#[test]
fn msn_rises_once_a_message() {
    in_rc(|bench, plan| {
        let (peer, buffer) = (bench.peer(plan), bench.buffer(1, 3 * MTU));
        bench.post_buffer(peer.end, 0, &[buffer.whole()]);
        let steps = [
            (op::WRITE_FIRST, 0, 0),
            (op::WRITE_MIDDLE, 1, 0),
            (op::WRITE_LAST, 2, 1),
            (op::WRITE_LAST, 2, 1),
            (op::SEND_FIRST, 3, 1),
            (op::SEND_MIDDLE, 4, 1),
            (op::SEND_LAST, 5, 2),
        ];
        for (code, index, msn) in steps {
            peer.send(peer.request_for(code, index, buffer.whole()), &[0; MTU as usize]);
            let frames = bench.settle();
            assert_eq!((verdicts(&frames), frames[0].headers.aeth.msn), (vec![(index as i32, ACK)], msn));
        }
        let mut msns = |code, index, segment| {
            peer.send(peer.request_for(code, index, segment), &[]);
            let frames = bench.settle().into_iter().filter(|frame| frame.code() != op::RESPONSE_MIDDLE);
            Vec::from_iter(frames.map(|frame| frame.headers.aeth.msn))
        };
        assert_eq!(msns(op::READ, 6, buffer.whole()), [3, 3]);
        assert_eq!(msns(op::FETCH_ADD, 9, buffer.segment(0, 8)), [4]);
        // Neither replays nor a NAK count.
        msns(op::READ, 6, buffer.whole());
        msns(op::FETCH_ADD, 9, buffer.segment(0, 8));
        assert_eq!(msns(op::WRITE_ONLY, 11, buffer.segment(0, 0)), [4]);
        assert_eq!(msns(op::WRITE_ONLY, 10, buffer.segment(0, 0)), [5]);
    });
}

/// The old QP dies in the middle of a message, with holes in its bitmap, its timer running and its rates cut.
#[test]
fn recreated_qp_keeps_nothing_of_its_predecessor() {
    in_both_modes(|bench, plan| {
        let ends = bench.connect(plan.impatient());
        bench.intercept(|_| true);
        let job = bench.job(ends, Action::Send, 100 * MTU);
        let fresh = bench.run([&job]);

        bench.intercept(move |frame| {
            plait_wire::mark_congestion(&mut frame.bytes);
            !frame.is_request() || frame.index() % 8 != 0
        });
        if !plan.is_rc() {
            (0..16).for_each(|slot| bench.drivers[0].cap_slot(ends[0].qp, slot, Some(1 << 30)).unwrap());
        }
        let doomed = bench.job(ends, Action::Send, 100 * MTU);
        bench.start([&doomed]);
        bench.run_for(3000);
        assert!(bench.count(0, if plan.is_rc() { Counter::RxCnps } else { Counter::WaitLimiter }) > 0);

        // Its successor's first PSN lies among the holes, a little behind the highest that it received.
        let plan = Plan { first_psns: plan.first_psns.map(|psn| psn + 102), ..plan }.impatient();
        let ends = ends.map(|end| bench.recreate(end, plan));
        bench.settle();
        bench.join(ends, plan);
        bench.intercept(|_| true);
        let job = bench.job(ends, Action::Send, 100 * MTU);
        let timeouts = bench.count(0, Counter::Timeouts);
        assert!(bench.run([&job]).abs_diff(fresh) <= fresh / 50);
        let requests = bench.settle().into_iter().filter(Seen::is_request);
        assert_eq!(Vec::from_iter(requests.map(|frame| frame.index())), Vec::from_iter(102..202));
        assert_eq!(bench.count(0, Counter::Timeouts), timeouts);
    });
}
