//! One QP's troubles stay its own.

use plait_driver::{Action, Counter, Mode, Queue, Status};
use plait_wire::Operation;

use crate::harness::{Bench, COPIES, End, Job, MTU, PAGE, Peer, Plan, Seen, VERBS, in_both_modes, in_rc, op};

/// The cycles that one request of each verb takes on a new connection.
fn time_bystander(bench: &mut Bench, plan: Plan, trouble: impl FnOnce(&mut Bench)) -> u64 {
    let ends = bench.connect(plan);
    let jobs = VERBS.map(|action| bench.job(ends, action, 50 * MTU));
    trouble(bench);
    bench.run(&jobs)
}

/// Checks that trouble on other QPs delays a bystander of either mode by no more than one part in `slack`.
#[track_caller]
fn assert_harmless(bench: &mut Bench, slack: u64, trouble: impl Fn(&mut Bench)) {
    let plans = [Mode::Multipath, Mode::Rc].map(Plan::of);
    let alone = plans.map(|plan| time_bystander(bench, plan, |_| {}));
    for (plan, alone) in plans.into_iter().zip(alone) {
        let troubled = time_bystander(bench, plan, &trouble);
        assert!(
            troubled <= alone + alone / slack,
            "{troubled} cycles, and {alone} alone, in {:?}",
            plan.profile.mode
        );
    }
}

#[test]
fn errors_of_other_qps_do_not_stall_a_bystander() {
    in_both_modes(|bench, plan| {
        assert_harmless(bench, 10, |bench| {
            let mut jobs = Vec::new();
            // An atomic whose own list is bad is carried out all the same, so it is left out.
            let local = COPIES.map(|action| (action, 0));
            for (action, culprit) in local.into_iter().chain(VERBS.map(|action| (action, 1))) {
                let ends = bench.connect(plan);
                let mut job = bench.job(ends, action, 2 * MTU);
                [&mut job.local, &mut job.remote][culprit][0].key ^= 1 << 31;
                jobs.push(job);
            }
            jobs.iter().for_each(|job| bench.start([job; 4]));
        });
        assert!(bench.count(0, Counter::QpFailures) >= 16);
    });
}

#[test]
fn receivers_that_post_no_buffers_do_not_stall_a_bystander() {
    in_both_modes(|bench, plan| {
        // Their retries do use the link: up to 32 KiB every 10 µs, which is a quarter of it.
        assert_harmless(bench, 4, |bench| {
            for _ in 0..2 {
                let ends = bench.connect(plan);
                let job = bench.job(ends, Action::Send, 2 * MTU);
                bench.submit(ends[0], &[job.work(); 4]);
            }
            bench.frames();
            bench.await_frames(2, Seen::is_not_ready);
        });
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
