//! Unsignalled requests, guarded completion queues, and the states of a QP.

use plait_driver::Status::{Flushed, LocalAccess, Ok as Good, RemoteAccess, RetryExceeded};
use plait_driver::{Action, Counter, Cq, Error, Location, QpConfig, QpState, Queue, Work};

use crate::harness::{Bench, End, Job, MTU, Plan, VERBS, in_both_modes, in_multipath};

#[test]
fn unsignalled_requests_are_carried_out_and_cost_no_entries() {
    in_both_modes(|bench, plan| {
        let ends = bench.connect(plan);
        for action in VERBS {
            let (quiet, last) =
                ([(); 3].map(|()| bench.job(ends, action, 2 * MTU)), bench.job(ends, action, 1));
            let entries = bench.count(0, Counter::Completions);
            for job in &quiet {
                bench.expect(job);
                bench.submit(ends[0], &[job.work().unsignalled()]);
            }
            bench.settle();
            quiet.iter().for_each(Job::assert_carried_out);
            assert_eq!(
                bench.completed(ends[1], Queue::Receive).len(),
                3 * usize::from(action.needs_receive())
            );
            assert_eq!(bench.count(0, Counter::Completions), entries, "{action:?}");

            bench.run([&last]);
            assert_eq!(bench.count(0, Counter::Completions), entries + 1, "{action:?}");
            assert_eq!(bench.completed(ends[0], Queue::Send), []);
            assert_eq!(
                bench.drivers[0].room(ends[0].qp, Queue::Send).unwrap(),
                bench.config(0, plan).send_depth
            );
        }
    });
}

#[test]
fn unsignalled_request_that_fails_is_reported_and_those_that_succeeded_are_not() {
    in_both_modes(|bench, plan| {
        for status in [RemoteAccess, LocalAccess, RetryExceeded] {
            for pause in [0, 3000] {
                let ends = bench.connect(plan.impatient().set(|settings| settings.retry_limit = 0));
                let (source, sink) = (bench.buffer(0, 100), bench.buffer(1, 100));
                let (good, mut bad, mut remote) = ([source.whole()], [source.whole()], sink.at(0));
                bad[0].key ^= u32::from(status == LocalAccess) << 31;
                remote.key ^= u32::from(status == RemoteAccess) << 31;
                bench.intercept(move |frame| status != RetryExceeded || frame.index() < 2);

                let write = |id| Work::write(id, &good, sink.at(0)).unsignalled();
                bench.submit(ends[0], &[write(0), write(1)]);
                bench.run_for(pause);
                bench.submit(ends[0], &[Work::write(2, &bad, remote).unsignalled(), write(3)]);
                let done = [(); 2].map(|()| bench.next(ends[0], Queue::Send).completion);
                assert_eq!(
                    done.map(|done| (done.id, done.status)),
                    [(2, status), (3, Flushed)],
                    "after {pause}"
                );
            }
        }
    });
}

/// A connection whose requests complete in a guarded queue with room for three entries.
fn guarded(bench: &mut Bench, plan: Plan) -> (End, Cq) {
    let send_cq = bench.drivers[0].create_guarded_cq(3).unwrap();
    let config = QpConfig { send_cq, ..bench.config(0, plan) };
    let qp = bench.drivers[0].create_qp_with(config, plan.profile).unwrap();
    let ends = [End { nic: 0, qp }, bench.create_qp(1, plan)];
    bench.join(ends, plan);
    bench.intercept(|_| true);
    (ends[0], send_cq)
}

/// Completes requests one at a time, so that each has an entry of its own.
fn complete_singly(bench: &mut Bench, end: End, ids: std::ops::Range<u64>) {
    for id in ids {
        bench.submit(end, &[Work::write(id, &[], Location::default())]);
        bench.run_for(1000);
    }
}

fn poll(bench: &mut Bench, cq: Cq) -> Result<Option<u64>, Error> {
    Ok(bench.drivers[0].poll(cq)?.map(|done| done.id))
}

#[test]
fn guarded_cq_that_is_read_in_time_serves_lap_after_lap() {
    in_multipath(|bench, plan| {
        let (end, cq) = guarded(bench, plan);
        for first in (0..12).step_by(3) {
            complete_singly(bench, end, first..first + 3);
            let ids = [(); 4].map(|()| poll(bench, cq).unwrap());
            assert_eq!(ids, [Some(first), Some(first + 1), Some(first + 2), None]);
        }
        assert_eq!(
            [Counter::Completions, Counter::CqOverruns].map(|counter| bench.count(0, counter)),
            [12, 0]
        );
    });
}

#[test]
fn full_guarded_cq_never_overwrites_an_entry_and_spoils_no_other_queue() {
    in_both_modes(|bench, plan| {
        for read_before in [0, 2] {
            let ((end, cq), overruns) = (guarded(bench, plan), bench.count(0, Counter::CqOverruns));
            complete_singly(bench, end, 0..read_before);
            while poll(bench, cq).unwrap().is_some() {}
            complete_singly(bench, end, 10..17);
            assert_eq!([(); 3].map(|()| poll(bench, cq).unwrap()), [10, 11, 12].map(Some));
            assert!(matches!(poll(bench, cq), Err(Error::Exhausted(_))));

            // Reading it does not mend it.
            bench.rig.capture_dmas(0);
            complete_singly(bench, end, 20..21);
            assert!(!bench.rig.capture_dmas(0).iter().any(|dma| dma.is_write));
            assert_eq!(bench.count(0, Counter::CqOverruns), overruns + 1);

            let ends = bench.connect(plan);
            let job = bench.job(ends, Action::Send, 100);
            bench.run([&job]);
        }
    });
}

#[test]
fn qp_answers_once_it_is_ready_to_receive_and_not_before() {
    in_both_modes(|bench, plan| {
        let plan = plan.impatient();
        let ends = [0, 1].map(|nic| bench.create_qp(nic, plan));
        let [a, b] = ends.map(|end| bench.drivers[end.nic].endpoint(end.qp).unwrap());
        bench.drivers[0].connect(ends[0].qp, &b, &plan.settings).unwrap();
        let jobs = VERBS.map(|action| bench.job(ends, action, 100));
        bench.start(&jobs);
        bench.run_for(3000);
        assert!(bench.frames().iter().all(|frame| frame.nic == 0) && bench.count(1, Counter::RxStale) > 0);
        jobs.iter().for_each(Job::assert_untouched);

        bench.drivers[1].ready_to_receive(ends[1].qp, &a, &plan.settings).unwrap();
        for job in &jobs {
            bench.finish(job);
        }
        assert_eq!(bench.drivers[1].state(ends[1].qp).unwrap(), QpState::ReadyToReceive);
    });
}

#[test]
fn failed_request_flushes_both_queues_and_what_is_posted_later_until_a_reset() {
    in_both_modes(|bench, plan| {
        for action in [Action::Write, Action::Read, Action::FetchAdd] {
            let ends @ [a, _] = bench.connect(plan);
            let mut jobs =
                [action, action, Action::Send, Action::Read].map(|action| bench.job(ends, action, 100));
            jobs[1].remote[0].key ^= 1 << 31;
            bench.post_buffer(a, 0, &[]);
            bench.start(&jobs);
            assert_eq!(bench.statuses(a, Queue::Send), [Good, RemoteAccess, Flushed, Flushed], "{action:?}");
            assert_eq!(bench.drivers[0].state(a.qp).unwrap(), QpState::Error);
            jobs[0].assert_carried_out();
            bench.post_buffer(a, 0, &[]);
            assert_eq!(bench.attempt(&jobs[3]), Flushed);
            assert_eq!(bench.statuses(a, Queue::Receive), [Flushed; 2]);
            jobs[3].assert_untouched();

            ends.iter()
                .for_each(|end| bench.drivers[end.nic].reset_qp(end.qp, plan.first_psns[end.nic]).unwrap());
            bench.completed(ends[1], Queue::Receive);
            bench.join(ends, plan);
            let jobs = VERBS.map(|action| bench.job(ends, action, 100));
            bench.run(&jobs);
        }
    });
}

#[test]
fn multipath_responder_outlives_a_request_that_it_refused() {
    in_multipath(|bench, plan| {
        let ends = bench.connect(plan);
        let mut job = bench.job(ends, Action::Read, 100);
        job.remote[0].key ^= 1 << 31;
        bench.post_buffer(ends[1], 0, &[]);
        assert_eq!(bench.attempt(&job), RemoteAccess);
        bench.settle();
        assert_eq!(bench.completed(ends[1], Queue::Receive), []);
        assert_eq!(bench.count(1, Counter::QpFailures), 0);
    });
}
