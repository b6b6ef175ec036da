//! However busy some QPs keep a part that all share, the others get their turns.

use plait_driver::{Action, Counter, Mode, Queue};
use plait_testbench::Setup;

use crate::harness::{Bench, End, Job, MTU, PAGE, Peer, Plan, Seen, in_both_modes, on_bench, op};
use crate::system::setup;

/// Carries out a job within `limit` cycles, while `besiege` runs the bench.
#[track_caller]
fn run_besieged(bench: &mut Bench, job: &Job, limit: u64, mut besiege: impl FnMut(&mut Bench)) {
    let start = bench.rig.cycle();
    bench.start([job]);
    while !bench.has_completed(job.ends[0], Queue::Send) {
        assert!(bench.rig.cycle() - start < limit, "{:?} is starved", job.action);
        besiege(bench);
    }
    bench.finish(job);
}

/// The flooded QP has a send posted, so its turn stands first in the queue that all share.
#[test]
fn flood_of_feedback_for_one_qp_leaves_others_their_turns() {
    in_both_modes(|bench, plan| {
        let flooded = bench.connect(Plan::of(Mode::Multipath));
        let own = bench.job(flooded, Action::Write, 20 * MTU);
        bench.run([&own]);
        let feedback = bench.frames().into_iter().rfind(|frame| frame.nic == 1).unwrap();
        // A little more than its QP can take, which is one in seven cycles.
        let besiege = |bench: &mut Bench| {
            (0..15).for_each(|_| bench.deliver(&feedback));
            bench.run_for(100);
        };
        let ends = bench.connect(plan);
        (0..20).for_each(|_| besiege(bench));
        bench.submit(flooded[0], &[own.work()]);
        let job = bench.job(ends, Action::Write, 10 * MTU);
        run_besieged(bench, &job, 5000, besiege);
    });
}

/// Each resend counts as a full packet, so together they ask for more than the link has.
#[test]
fn resends_of_many_qps_leave_turns_for_new_requests() {
    in_both_modes(|bench, plan| {
        let waiting: Vec<[End; 2]> = (0..120).map(|_| bench.connect(plan.mtu(PAGE))).collect();
        let ends = bench.connect(plan);
        for &ends in &waiting {
            let job = bench.job(ends, Action::Send, 8);
            bench.submit(ends[0], &[job.work()]);
        }
        bench.await_frames(2 * waiting.len(), Seen::is_not_ready);
        // The first stands behind those QPs that have yet to send anything.
        for (action, limit) in [(Action::Write, 120_000), (Action::Write, 8000), (Action::Read, 12_000)] {
            let job = bench.job(ends, action, 2 * MTU);
            run_besieged(bench, &job, limit, |bench| bench.run_for(100));
        }
    });
}

/// Requests that repeat a PSN cancel the responses that wait, but those leave the pool only when they are visited.
#[test]
fn reads_of_one_peer_leave_others_room_in_the_reply_pool() {
    const LONG: u32 = 1 << 20;
    for repeats in [false, true] {
        in_both_modes(|bench, plan| {
            let (rc, source) = (Plan::of(Mode::Rc).mtu(PAGE), bench.buffer(1, LONG));
            for _ in 0..8 {
                let reader = bench.peer(rc);
                reader.send(reader.request_for(op::READ, 0, source.whole()), &[]);
            }
            let (peer, mut index) = (bench.peer(rc), 0);
            bench.intercept(|frame| frame.headers.qp != Peer::QP);
            let mut besiege = |bench: &mut Bench| {
                for _ in 0..2 {
                    peer.send(peer.request_for(op::READ, index, source.whole()), &[]);
                    index += if repeats { 0 } else { LONG / PAGE };
                }
                bench.run_for(20);
            };
            let ends = bench.connect(plan.set(|settings| settings.retry_limit = 0));
            (0..400).for_each(|_| besiege(bench));
            assert!(bench.count(1, Counter::ReplyOverruns) > 0);
            let job = bench.job(ends, Action::Read, 100);
            run_besieged(bench, &job, 20_000, besiege);
            assert_eq!(bench.count(0, Counter::TxResends), 0);
        });
    }
}

/// Each flooder asks for one atomic again and again, without waiting for its answer.
#[test]
fn flood_of_atomics_leaves_other_qps_their_turns() {
    // One that has been answered must sit out a round, and each flooder may borrow a turn before it.
    const ROUND: u64 = 16_384;
    const TURN: u64 = 4096;
    for flooders in [1, 6] {
        in_both_modes(|bench, plan| {
            let word = bench.buffer(1, 8);
            let flood = Vec::from_iter((0..flooders).map(|_| {
                let peer = bench.peer(Plan::of(Mode::Rc));
                peer.frame(peer.request_for(op::FETCH_ADD, 0, word.whole()), &[])
            }));
            bench.intercept(|frame| frame.headers.qp != Peer::QP);
            let mut flood = flood.iter().cycle();
            let mut besiege = |bench: &mut Bench| {
                flood.by_ref().take(2).for_each(|frame| bench.rig.inject(1, frame.clone(), false));
                bench.run_for(40);
            };
            let ends = bench.connect(plan);
            (0..100).for_each(|_| besiege(bench));
            for _ in 0..3 {
                let job = bench.job(ends, Action::FetchAdd, 8);
                run_besieged(bench, &job, 2 * (ROUND + (flooders + 1) * TURN), &mut besiege);
            }
            assert!(bench.count(1, Counter::RxNotReady) > 5 * bench.count(1, Counter::RxReplays));
            assert_eq!(bench.count(1, Counter::RxOverruns), 0);
        });
    }
}

/// The port is held back, as when it is shared with the host's own traffic.
#[test]
fn feedback_that_fills_the_port_lets_data_out() {
    on_bench(&Setup { stall: 0.8, ..setup() }, Mode::Multipath, |bench, plan| {
        let flooded = bench.connect(plan);
        let first = bench.job(flooded, Action::Write, 8);
        bench.run([&first]);
        let request = bench.frames().into_iter().find(Seen::is_request).unwrap();
        let besiege = |bench: &mut Bench| {
            (0..12).for_each(|_| bench.deliver(&request));
            bench.run_for(100);
        };
        let [a, b] = bench.connect(plan);
        (0..20).for_each(|_| besiege(bench));
        let job = bench.job([b, a], Action::Write, 2 * MTU);
        run_besieged(bench, &job, 10_000, besiege);
    });
}
