//! What waits for what: fences, READs and atomics after WRITEs, and the limits on those outstanding.

use std::collections::HashSet;

use plait_driver::{Action, Counter, Queue, Status, Work};
use plait_wire::Operation;

use crate::harness::{Bench, MTU, Seen, VERBS, in_both_modes};

/// Loses the first copy of the request with this index.
fn lose_request(bench: &mut Bench, index: i32) {
    let mut is_first = true;
    bench.intercept(move |frame| {
        !(frame.is_request() && frame.index() == index && std::mem::take(&mut is_first))
    });
}

#[test]
fn fenced_request_starts_only_when_every_earlier_one_has_completed() {
    in_both_modes(|bench, plan| {
        for action in VERBS {
            let ends = bench.connect(plan.impatient());
            let jobs = [(); 3].map(|()| bench.job(ends, action, 100));
            jobs.iter().for_each(|job| bench.expect(job));
            bench.intercept(|frame| frame.nic == 0);
            let waits = bench.count(0, Counter::WaitOrder);
            bench.submit(ends[0], &[jobs[0].work(), jobs[1].work(), jobs[2].work().fenced()]);
            bench.run_for(3000);
            let sent = bench.frames().into_iter().filter(Seen::is_request).map(|frame| frame.index());
            assert_eq!(HashSet::from_iter(sent), HashSet::from([0, 1]), "{action:?}");
            assert!(bench.count(0, Counter::WaitOrder) > waits);
            jobs[2].assert_untouched();

            bench.intercept(|_| true);
            for job in &jobs {
                bench.finish(job);
            }
            bench.settle();
        }
    });
}

#[test]
fn fenced_write_lands_over_an_earlier_one_that_had_to_be_resent() {
    in_both_modes(|bench, plan| {
        let [end, _] = bench.connect(plan);
        let (old, new, sink) = (bench.buffer(0, 4 * MTU), bench.buffer(0, 4 * MTU), bench.buffer(1, 4 * MTU));
        lose_request(bench, 1);
        let (first, second) = ([old.whole()], [new.whole()]);
        bench
            .submit(end, &[Work::write(0, &first, sink.at(0)), Work::write(1, &second, sink.at(0)).fenced()]);
        assert_eq!(bench.statuses(end, Queue::Send), [Status::Ok; 2]);
        sink.assert_holds(&[sink.whole()], &new.gather(&second));
    });
}

#[test]
fn fenced_send_carries_what_the_read_before_it_fetched() {
    in_both_modes(|bench, plan| {
        let ends = bench.connect(plan);
        let (read, sink) = (bench.job(ends, Action::Read, 4 * MTU), bench.buffer(1, 4 * MTU));
        bench.post_buffer(ends[1], 0, &[sink.whole()]);
        bench.rig.pause_writes(0, 4000);
        bench.submit(ends[0], &[read.work(), Work::send(0, &read.local).fenced()]);
        assert_eq!(bench.statuses(ends[0], Queue::Send), [Status::Ok; 2]);
        sink.assert_holds(&[sink.whole()], &read.payload());
    });
}

#[test]
fn read_and_atomic_see_an_earlier_write_that_had_to_be_resent() {
    in_both_modes(|bench, plan| {
        for is_read in [true, false] {
            let ends = bench.connect(plan);
            let (write, result) = (bench.job(ends, Action::Write, 4 * MTU), bench.buffer(0, 8));
            lose_request(bench, 0);
            let (sink, word) = ([result.whole()], write.far.at(0));
            let fetch =
                if is_read { Work::read(0, &sink, word) } else { Work::fetch_add(0, result.at(0), word, 0) };
            bench.submit(ends[0], &[write.work(), fetch]);
            bench.finish(&write);
            assert_eq!(bench.statuses(ends[0], Queue::Send), [Status::Ok]);
            result.assert_holds(&sink, &write.payload()[..8]);
        }
    });
}

#[test]
fn atomics_of_a_qp_run_in_order_though_one_is_lost() {
    const COUNT: u32 = 40;
    in_both_modes(|bench, plan| {
        let [end, _] = bench.connect(plan.impatient());
        let (results, word) = (bench.buffer(0, 8 * COUNT), bench.buffer(1, 8));
        let first = word.word(0);
        lose_request(bench, 3);
        let add = |n| Work::fetch_add(0, results.at(8 * n), word.at(0), 1);
        bench.submit(end, &Vec::from_iter((0..COUNT).map(add)));
        assert_eq!(bench.statuses(end, Queue::Send), [Status::Ok; COUNT as usize]);
        let added = (0..COUNT).map(|n| results.word(8 * n)).chain([word.word(0)]).map(|word| word - first);
        assert_eq!(Vec::from_iter(added), Vec::from_iter(0..=COUNT.into()));
    });
}

#[test]
fn atomics_of_many_qps_on_one_word_lose_no_update() {
    const EACH: u32 = 16;
    in_both_modes(|bench, plan| {
        let ends = [(); 4].map(|()| bench.connect(plan)[0]);
        let (results, word) = (ends.map(|_| bench.buffer(0, 8 * EACH)), bench.buffer(1, 8));
        let first = word.word(0);
        for (end, results) in ends.into_iter().zip(&results) {
            let add = |n| Work::fetch_add(0, results.at(8 * n), word.at(0), 1);
            bench.submit(end, &Vec::from_iter((0..EACH).map(add)));
        }
        for end in ends {
            assert_eq!(bench.statuses(end, Queue::Send), [Status::Ok; EACH as usize]);
        }
        let found = results.iter().flat_map(|results| (0..EACH).map(|n| results.word(8 * n) - first));
        assert_eq!((HashSet::<_>::from_iter(found), word.word(0) - first), (HashSet::from_iter(0..64), 64));
    });
}

#[test]
fn no_more_reads_or_atomics_are_outstanding_than_the_limit() {
    let cases =
        [(Action::Read, 1, 1), (Action::Read, 20, 20), (Action::FetchAdd, 3, 3), (Action::FetchAdd, 20, 16)];
    in_both_modes(|bench, plan| {
        for (action, limit, outstanding) in cases {
            let ends = bench.connect(plan.with(|profile| profile.read_limit = limit));
            let jobs = Vec::from_iter((0..outstanding + 2).map(|_| bench.job(ends, action, 100)));
            bench.intercept(|_| false);
            bench.start(&jobs);
            // Atomics are asked for about 410 cycles apart.
            bench.run_for(9000);
            let mut requests = bench.frames();
            requests.retain(|frame| frame.is(Operation::Read) || frame.is(Operation::FetchAdd));
            // RC counts a READ's pieces by a bound, which leaves up to one place in 16 unused.
            let least =
                if plan.is_rc() { (outstanding - (outstanding + 15) / 16).max(1) } else { outstanding };
            let asked = requests.iter().map(Seen::index).max().unwrap() + 1;
            assert!((least..=outstanding).contains(&asked), "{asked} of {action:?} with a limit of {limit}");

            bench.intercept(|_| true);
            requests.iter().for_each(|request| bench.deliver(request));
            for job in &jobs {
                bench.finish(job);
            }
            bench.settle();
        }
    });
}
