//! One QP's troubles stay its own.

use plait_driver::{Action, Counter, Mode, Queue, Status};
use plait_wire::Operation;

use crate::harness::{Bench, End, Job, MTU, PAGE, Peer, Plan, Seen, VERBS, in_both_modes, in_rc, op};

/// Flushing a failed QP pauses its engine for up to 2 µs, so that no DMA outlives its work.
const FLUSH: u64 = 500;

/// For a bystander of each mode, the cycles that these verbs take alone, and as `trouble` starts.
fn time_bystanders(bench: &mut Bench, verbs: &[Action], trouble: impl Fn(&mut Bench)) -> [[u64; 2]; 2] {
    let mut time = |mode, is_troubled: bool| {
        let ends = bench.connect(Plan::of(mode));
        let jobs = Vec::from_iter(verbs.iter().map(|&action| bench.job(ends, action, 50 * MTU)));
        if is_troubled {
            trouble(bench);
        }
        bench.run(&jobs)
    };
    let modes = [Mode::Multipath, Mode::Rc];
    let alone = modes.map(|mode| time(mode, false));
    [0, 1].map(|index| [alone[index], time(modes[index], true)])
}

#[test]
fn error_of_another_qp_costs_a_bystander_no_more_than_its_flush() {
    let cases =
        [(Action::Write, 0), (Action::Read, 0), (Action::Read, 1), (Action::Send, 1), (Action::FetchAdd, 1)];
    in_both_modes(|bench, plan| {
        for (action, culprit) in cases {
            let failures = bench.count(0, Counter::QpFailures);
            let times = time_bystanders(bench, &[Action::Write, Action::Read], |bench| {
                let ends = bench.connect(plan);
                let mut job = bench.job(ends, action, 2 * MTU);
                [&mut job.local, &mut job.remote][culprit][0].key ^= 1 << 31;
                bench.start([&job; 4]);
            });
            let is_brief = |&[alone, beside]: &[u64; 2]| beside <= alone + FLUSH;
            assert!(times.iter().all(is_brief), "{action:?} at NIC {culprit}: {times:?}");
            assert_eq!(bench.count(0, Counter::QpFailures), failures + 2);
        }
    });
}

/// Atomics are carried out one at a time, and what arrives meanwhile must not overrun the ingress buffer.
#[test]
fn atomics_of_another_qp_cost_a_stream_no_frames_and_little_time() {
    in_both_modes(|bench, plan| {
        let times = time_bystanders(bench, &[Action::Write, Action::Send].repeat(3), |bench| {
            let ends = bench.connect(plan);
            let job = bench.job(ends, Action::FetchAdd, 8);
            bench.submit(ends[0], &[job.work(); 64]);
        });
        assert!(times.iter().all(|&[alone, beside]| beside <= alone + alone / 10), "{times:?}");
        assert!(bench.count(1, Counter::RxAtomics) >= 4);
        assert_eq!(bench.count(1, Counter::RxOverruns), 0);
    });
}

/// Many QPs borrow turns, so that atomics come in pairs.
#[test]
fn atomics_of_many_qps_cost_a_stream_at_line_rate_no_frames_and_little_time() {
    in_both_modes(|bench, plan| {
        let ends = bench.connect(Plan::of(Mode::Multipath).mtu(PAGE));
        let jobs = [(); 8].map(|()| bench.job(ends, Action::Write, 500_000));
        let alone = bench.run(&jobs);
        for _ in 0..32 {
            let ends = bench.connect(plan);
            let job = bench.job(ends, Action::FetchAdd, 8);
            bench.submit(ends[0], &[job.work(); 64]);
        }
        let beside = bench.run(&jobs);
        assert!(beside <= alone + alone / 10, "{beside} cycles, and {alone} alone");
        assert!(bench.count(1, Counter::RxAtomics) > 64);
        assert_eq!(bench.count(1, Counter::RxOverruns), 0);
    });
}

#[test]
fn receivers_that_post_no_buffers_do_not_stall_a_bystander() {
    in_both_modes(|bench, plan| {
        let times = time_bystanders(bench, &VERBS, |bench| {
            for _ in 0..2 {
                let ends = bench.connect(plan);
                let job = bench.job(ends, Action::Send, 2 * MTU);
                bench.submit(ends[0], &[job.work(); 4]);
            }
            bench.frames();
            bench.await_frames(2, Seen::is_not_ready);
        });
        // Their retries do use the link: up to 32 KiB every 10 µs, which is a quarter of it.
        assert!(times.iter().all(|&[alone, beside]| beside <= alone + alone / 4), "{times:?}");
        assert!(bench.count(1, Counter::RxNotReady) >= 12);
        assert_eq!(bench.count(0, Counter::QpFailures), 0);
    });
}

/// plait asks for a READ in pieces, so only a foreign peer asks for so much at once.
#[test]
fn very_long_rc_read_does_not_stall_a_bystander() {
    const LONG: u32 = 4 << 20;
    in_rc(|bench, plan| {
        let (peer, source) = (bench.peer(plan.mtu(PAGE)), bench.buffer(1, LONG));
        bench.intercept(|frame| frame.headers.qp != Peer::QP);
        let plans = [Mode::Multipath, Mode::Rc].map(Plan::of);
        let both_ways = |bench: &mut Bench| {
            plans.map(|plan| {
                let [a, b] = bench.connect(plan);
                let jobs = [[a, b], [b, a]].map(|ends| VERBS.map(|action| bench.job(ends, action, 100)));
                jobs.map(|jobs| bench.run(&jobs))
            })
        };
        let alone = both_ways(bench).concat();
        peer.send(peer.request_for(op::READ, 0, source.whole()), &[]);
        let beside = both_ways(bench).concat();
        assert!(
            beside.iter().zip(&alone).all(|(&beside, &alone)| beside < 2 * alone),
            "{beside:?} {alone:?}"
        );

        let responses = bench.frames().iter().filter(|frame| frame.payload.len() == PAGE as usize).count();
        assert!((100..LONG / PAGE).contains(&(responses as u32)), "{responses} responses so far");
    });
}

#[test]
fn send_that_waits_for_a_receive_does_not_hold_up_responses_of_its_qp() {
    in_both_modes(|bench, plan| {
        let [a, b] = bench.connect(plan);
        let fetches = |bench: &mut Bench| {
            let jobs = [Action::Read, Action::FetchAdd].map(|action| bench.job([b, a], action, 50 * MTU));
            bench.run(&jobs)
        };
        let (alone, send) = (fetches(bench), bench.job([a, b], Action::Send, 2 * MTU));
        bench.submit(a, &[send.work()]);
        bench.await_frames(1, Seen::is_not_ready);
        let beside = fetches(bench);
        assert!(beside <= alone + alone / 10, "{beside} cycles, and {alone} alone");
        assert_eq!(bench.completed(a, Queue::Send), []);
        bench.expect(&send);
        bench.finish(&send);
    });
}

/// Runs a job, replaces both its QPs with ones of the same numbers and PSNs, and returns its frames.
fn frames_of_a_dead_connection(bench: &mut Bench, job: &Job, plan: Plan) -> (Vec<Seen>, [End; 2]) {
    bench.intercept(|_| true);
    bench.frames();
    bench.run([job]);
    let (frames, heirs) = (bench.settle(), job.ends.map(|end| bench.recreate(end, plan)));
    bench.join(heirs, plan);
    (frames, heirs)
}

#[test]
fn requests_of_a_destroyed_qp_never_reach_its_successors_memory() {
    in_both_modes(|bench, plan| {
        for action in
            [Action::WriteImmediate, Action::Send, Action::Read, Action::FetchAdd, Action::CompareSwap]
        {
            let ends = bench.connect(plan);
            let old = bench.job(ends, action, 2 * MTU);
            let (mut frames, heirs) = frames_of_a_dead_connection(bench, &old, plan);
            // The old region is still registered, and a receive is posted: only the QP has changed.
            let (new, stale) = (bench.job(heirs, action, 2 * MTU), bench.count(1, Counter::RxStale));
            bench.expect(&new);
            bench.run_for(100);
            bench.rig.capture_dmas(1);
            frames.retain(Seen::is_request);
            frames.iter().for_each(|frame| bench.deliver(frame));
            let answers = bench.settle();
            assert!(answers.is_empty(), "{answers:#?}");
            assert_eq!(bench.rig.capture_dmas(1), [], "{action:?}");
            assert_eq!(bench.count(1, Counter::RxStale) - stale, frames.len() as u32);

            bench.submit(heirs[0], &[new.work()]);
            bench.finish(&new);
        }
    });
}

#[test]
fn answers_to_a_destroyed_qp_never_reach_its_successors_memory_or_complete_its_work() {
    in_both_modes(|bench, plan| {
        for action in VERBS {
            let ends = bench.connect(plan);
            let old = bench.job(ends, action, 2 * MTU);
            let (frames, heirs) = frames_of_a_dead_connection(bench, &old, plan.impatient());
            let new = bench.job(heirs, action, 2 * MTU);
            bench.intercept(|_| false);
            bench.start([&new]);
            bench.run_for(1500);
            assert_eq!(bench.frames().first().map(Seen::index), Some(0));
            frames.iter().filter(|frame| frame.nic == 1).for_each(|frame| bench.deliver(frame));
            bench.run_for(1500);
            assert_eq!(bench.completed(heirs[0], Queue::Send), [], "{action:?}");
            new.assert_untouched();

            bench.intercept(|_| true);
            bench.finish(&new);
            bench.settle();
        }
    });
}

#[test]
fn qp_drops_the_packets_of_the_other_mode() {
    in_both_modes(|bench, plan| {
        let other = Plan::of(if plan.is_rc() { Mode::Multipath } else { Mode::Rc });
        let plan = plan.impatient().set(|settings| settings.retry_limit = 0);
        let ends = [bench.create_qp(0, plan), bench.create_qp(1, other)];
        let [a, mut b] = ends.map(|end| bench.drivers[end.nic].endpoint(end.qp).unwrap());
        // The number that the responder would have in the requester's mode.
        b.qp = if plan.is_rc() { ends[1].qp.id().on_rc_wire(b.epoch) } else { ends[1].qp.id() };
        bench.drivers[0].connect(ends[0].qp, &b, &plan.settings).unwrap();
        bench.drivers[1].connect(ends[1].qp, &a, &other.settings).unwrap();
        let job = bench.job(ends, Action::Write, 100);
        assert_eq!(bench.attempt(&job), Status::RetryExceeded);
        assert!(bench.frames().iter().all(|frame| frame.nic == 0) && bench.count(1, Counter::RxStale) > 0);
        job.assert_untouched();
    });
}

#[test]
fn qp_destroyed_while_it_serves_a_read_sends_no_more_of_it() {
    in_both_modes(|bench, plan| {
        let ends = bench.connect(plan);
        let job = bench.job(ends, Action::Read, 400 * MTU);
        bench.start([&job]);
        bench.await_frames(20, |frame| frame.is(Operation::ReadResponse));
        let heir = bench.recreate(ends[1], plan);
        bench.rig.capture_dmas(1);
        let partner = bench.create_qp(0, plan);
        bench.join([partner, heir], plan);
        let next = bench.job([partner, heir], Action::Read, 2 * MTU);
        bench.run([&next]);
        assert!(!bench.rig.capture_dmas(1).iter().any(|dma| job.far.meets(dma)));
        assert_eq!(bench.completed(ends[0], Queue::Send), []);
    });
}
