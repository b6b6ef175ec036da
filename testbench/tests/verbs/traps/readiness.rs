//! A receiver that is not ready.

use plait_driver::{Action, Counter, Queue, Status};

use crate::harness::{MTU, RNR, Seen, TIMEOUT, in_both_modes, in_rc};

#[test]
fn timeout_does_not_cut_an_rnr_wait_short() {
    /// The 80 µs of code 6.
    const WAIT: u32 = 4 * TIMEOUT;
    in_both_modes(|bench, plan| {
        let plan = plan.impatient().with(|profile| profile.rnr_code = 6);
        let ends = bench.connect(plan.set(|settings| (settings.rnr_delay, settings.retry_limit) = (WAIT, 0)));
        let job = bench.job(ends, Action::Send, 100);
        bench.submit(ends[0], &[job.work()]);
        bench.await_frames(1, Seen::is_not_ready);
        bench.expect(&job);
        bench.finish(&job);

        let frames = bench.frames();
        let refusal = frames.iter().find(|frame| frame.is_not_ready()).unwrap();
        let retry = frames.iter().find(|frame| frame.is_request() && frame.cycle > refusal.cycle).unwrap();
        assert!((WAIT..WAIT + 3000).contains(&((retry.cycle - refusal.cycle) as u32)), "{frames:#?}");
        assert_eq!(bench.count(0, Counter::Timeouts), 0);
    });
}

/// Each receive comes only after a refusal, so every retry meets another until the tail of the queue is sent.
#[test]
fn rnr_limit_of_seven_means_for_ever_and_retries_reach_the_tail() {
    in_both_modes(|bench, plan| {
        let ends = bench.connect(plan.set(|settings| settings.rnr_limit = 7));
        let messages =
            [(Action::Send, 2 * MTU), (Action::WriteImmediate, 2 * MTU), (Action::SendImmediate, 1)];
        let jobs = messages.map(|(action, len)| bench.job(ends, action, len));
        let tail = bench.job(ends, Action::Write, 100);
        bench.submit(ends[0], &[jobs[0].work(), jobs[1].work(), jobs[2].work(), tail.work()]);
        for (job, (index, refusals)) in jobs.iter().zip([(0, 10), (3, 2), (4, 2)]) {
            bench.frames();
            bench.await_frames(refusals, |frame| frame.is_not_ready() && frame.index() == index);
            bench.expect(job);
            bench.finish(job);
        }
        bench.finish(&tail);
    });
}

#[test]
fn lower_rnr_limit_fails_the_request_after_that_many_retries() {
    in_both_modes(|bench, plan| {
        for limit in [0, 2] {
            let ends = bench.connect(plan.set(|settings| settings.rnr_limit = limit));
            let jobs =
                [Action::Write, Action::Send, Action::Write].map(|action| bench.job(ends, action, 100));
            bench.submit(ends[0], &jobs.each_ref().map(|job| job.work()));
            let statuses = [Status::Ok, Status::NotReadyExceeded, Status::Flushed];
            assert_eq!(bench.statuses(ends[0], Queue::Send), statuses);
            let tries = bench.settle().into_iter().filter(|frame| frame.is_request() && frame.index() == 1);
            assert_eq!(tries.count(), usize::from(limit) + 1);
        }
    });
}

#[test]
fn rnr_code_zero_waits_655_ms_and_is_counted() {
    const TICKS_PER_CYCLE: u16 = 255;
    const WAIT: u64 = 655_360_000 / 4 / TICKS_PER_CYCLE as u64;
    in_rc(|bench, plan| {
        let plan = plan.with(|profile| profile.rnr_code = 0);
        let ends = bench.connect(plan.set(|settings| settings.timeout = 1 << 29));
        let job = bench.job(ends, Action::Send, 100);
        bench.drivers[0].set_clock_step(256 * TICKS_PER_CYCLE).unwrap();
        bench.submit(ends[0], &[job.work()]);
        bench.await_frames(1, Seen::is_not_ready);
        assert_eq!(bench.frames().last().unwrap().headers.aeth.syndrome, RNR);
        bench.expect(&job);
        bench.run_for(WAIT);
        assert!(bench.frames().is_empty());

        let waited = bench.rig.cycle();
        assert!(bench.finish(&job).cycle - waited < WAIT / 50);
        assert_eq!(bench.count(1, Counter::RxNotReady), 1);
        assert_eq!([Counter::GoBacks, Counter::Timeouts].map(|counter| bench.count(0, counter)), [1, 0]);
    });
}
