//! DMAs that fail: of entries, lists, page tables, payloads, the words of atomics and their log.

use plait_driver::Status::{LocalDma, Ok as Good, RemoteDma, RetryExceeded};
use plait_driver::{Action, Counter, Queue, Status};
use plait_testbench::{Dma, Transfer};
use plait_wire::Operation;

use crate::harness::{Bench, Job, MTU, Plan, VERBS, in_both_modes};

/// A job on a new connection, whose packets lie across two pages and its local list across two segments.
fn intricate_job(bench: &mut Bench, plan: Plan, action: Action) -> Job {
    let ends = bench.connect(plan.impatient().set(|settings| settings.retry_limit = 2));
    let [near, far] = [0, 1].map(|nic| bench.paged_buffer(nic, 4000, 2 * MTU));
    let mut job = Job::new(ends, action, near, far).narrowed([92, 8], MTU + 100);
    if !action.is_atomic() {
        job.local = vec![job.near.segment(0, MTU), job.near.segment(MTU + 1, 100)];
    }
    job
}

/// Fails in turn each DMA that a job needs. It must succeed all the same, or fail and blame that host.
/// Either way nothing else is touched, and its receive does not claim a message that is not there.
fn fail_each_dma(action: Action) {
    in_both_modes(|bench, plan| {
        bench.intercept(|_| true);
        let job = intricate_job(bench, plan, action);
        (0..2).for_each(|nic| drop(bench.rig.capture_dmas(nic)));
        bench.run([&job]);
        let mut failures = [0, 0];
        for (nic, mut dmas) in [0, 1].map(|nic| (nic, bench.rig.capture_dmas(nic))) {
            // The last write is the completion, without which there is nothing to see.
            if nic == 0 || action.needs_receive() {
                assert!(dmas.pop().is_some_and(|Dma { is_write, len, .. }| is_write && len == 8));
            }
            for (is_write, kind) in [(false, Transfer::RingRead), (true, Transfer::RingWrite)] {
                for spared in 0..dmas.iter().filter(|dma| dma.is_write == is_write).count() {
                    println!("NIC {nic} fails a {kind:?} after {spared}");
                    let job = intricate_job(bench, plan, action);
                    bench.rig.fail_dma(nic, kind, spared);
                    let status = bench.attempt(&job);
                    bench.settle();
                    assert!([Good, [LocalDma, RemoteDma][nic]].contains(&status), "{status:?}");
                    assert_truthful(bench, &job, status);
                    failures[nic] += usize::from(status != Good);
                }
            }
        }
        assert!(failures.iter().all(|&count| count > 0), "{failures:?}");
    });
}

fn assert_truthful(bench: &mut Bench, job: &Job, status: Status) {
    let is_received = bench.completed(job.ends[1], Queue::Receive).contains(&(0, Good));
    if status == Good || is_received {
        job.assert_carried_out();
    }
    job.near.assert_untouched_outside(job.near.whole());
    job.far.assert_untouched_outside(job.remote[0]);
}

#[test]
fn any_failed_dma_of_a_write_is_overcome_or_reported() {
    fail_each_dma(Action::WriteImmediate);
}

#[test]
fn any_failed_dma_of_a_send_is_overcome_or_reported() {
    fail_each_dma(Action::Send);
}

#[test]
fn any_failed_dma_of_a_read_is_overcome_or_reported() {
    fail_each_dma(Action::Read);
}

#[test]
fn any_failed_dma_of_an_atomic_is_overcome_or_reported() {
    fail_each_dma(Action::FetchAdd);
}

#[test]
fn atomic_whose_log_cannot_be_read_is_never_run_again_or_answered_wrongly() {
    in_both_modes(|bench, plan| {
        let ends = bench.connect(plan.impatient());
        let job = bench.job(ends, Action::FetchAdd, 8);
        bench.intercept(|frame| !frame.is(Operation::AtomicResponse));
        bench.start([&job]);
        bench.await_frames(1, |frame| frame.is(Operation::AtomicResponse));
        let once = job.far.word(0);

        bench.intercept(|_| true);
        bench.rig.capture_dmas(1);
        bench.rig.fail_dma(1, Transfer::RingRead, 0);
        match bench.statuses(ends[0], Queue::Send) {
            [Good] => job.assert_carried_out(),
            status => assert_eq!(status, [RemoteDma]),
        }
        assert!(bench.rig.capture_dmas(1).iter().any(|dma| !dma.is_write && !job.far.meets(dma)));
        assert_eq!((job.far.word(0), bench.count(1, Counter::RxAtomics)), (once, 1));
    });
}

#[test]
fn every_verb_gives_up_on_a_dead_peer() {
    in_both_modes(|bench, plan| {
        bench.intercept(|_| false);
        let plan = plan.impatient().set(|settings| settings.retry_limit = 1);
        let jobs = VERBS.map(|action| {
            let ends = bench.connect(plan);
            bench.job(ends, action, 2 * MTU)
        });
        jobs.iter().for_each(|job| bench.start([job]));
        for job in &jobs {
            assert_eq!(bench.statuses(job.ends[0], Queue::Send), [RetryExceeded]);
            job.assert_untouched();
        }
    });
}
