//! Answers that are lost, late, repeated or shared.

use plait_driver::{Action, Counter, Queue, Status, Work};
use plait_wire::Operation;

use crate::harness::{ACK, Job, MTU, NAK_SEQUENCE, Seen, TIMEOUT, in_both_modes, in_rc, op, verdicts};

fn indices(frames: &[Seen]) -> Vec<i32> {
    frames.iter().map(Seen::index).collect()
}

#[test]
fn duplicate_read_inside_a_write_leaves_the_write_alone() {
    in_rc(|bench, plan| {
        let (peer, source, sink) = (bench.peer(plan), bench.buffer(1, 100), bench.buffer(1, 3 * MTU));
        let read = peer.request_for(op::READ, 0, source.whole());
        let parts = [1, 2, 3].map(|byte| vec![byte; MTU as usize]);
        peer.send(read, &[]);
        peer.send(peer.request_for(op::WRITE_FIRST, 1, sink.whole()), &parts[0]);
        bench.settle();

        peer.send(read, &[]);
        let replay = bench.settle();
        assert_eq!((indices(&replay), &replay[0].payload), (vec![0], &source.gather(&[source.whole()])));
        peer.send(peer.request(op::WRITE_MIDDLE, 2), &parts[1]);
        peer.send(peer.request(op::WRITE_LAST, 3), &parts[2]);
        assert_eq!(verdicts(&bench.settle()).last(), Some(&(3, ACK)));
        sink.assert_holds(&[sink.whole()], &parts.concat());
        source.assert_untouched();
    });
}

/// A requester takes an ACK of a READ's PSN to mean that the response was lost.
#[test]
fn duplicate_write_after_a_read_is_not_acknowledged_with_the_reads_psn() {
    in_rc(|bench, plan| {
        let (peer, buffer) = (bench.peer(plan), bench.buffer(1, 2 * MTU));
        let write = |index| peer.request_for(op::WRITE_ONLY, index, buffer.segment(0, 4));
        peer.send(write(0), b"zero");
        peer.send(write(1), b"one!");
        peer.send(peer.request_for(op::READ, 2, buffer.whole()), &[]);
        peer.send(peer.request_for(op::FETCH_ADD, 4, buffer.segment(8, 8)), &[]);
        bench.settle();
        peer.send(write(0), b"zero");
        assert_eq!(verdicts(&bench.settle()), [(1, ACK)]);
        buffer.assert_holds(&[buffer.whole()], b"one!");
    });
}

#[test]
fn burst_of_naks_for_one_loss_draws_one_retry_and_the_next_waits_for_the_timeout() {
    in_rc(|bench, plan| {
        let plan = plan.set(|settings| settings.timeout = 2 * TIMEOUT);
        let (peer, source) = (bench.peer(plan), bench.buffer(1, 100));
        let source = [source.whole()];
        bench.submit(peer.end, &[0, 1, 2, 3].map(|id| Work::send(id, &source)));
        assert_eq!(indices(&bench.settle()), [0, 1, 2, 3]);

        for _ in 0..5 {
            peer.acknowledge(1, NAK_SEQUENCE);
            bench.run_for(500);
        }
        assert_eq!(indices(&bench.settle()), [1, 2, 3]);
        assert_eq!([Counter::GoBacks, Counter::Timeouts].map(|counter| bench.count(1, counter)), [1, 0]);
        assert_eq!(bench.completed(peer.end, Queue::Send), [(0, Status::Ok)]);

        bench.await_frames(1, Seen::is_request);
        assert_eq!(indices(&bench.settle()), [1, 2, 3]);
        assert_eq!([Counter::GoBacks, Counter::Timeouts].map(|counter| bench.count(1, counter)), [1, 1]);
        peer.acknowledge(3, ACK);
        assert_eq!(bench.statuses(peer.end, Queue::Send), [Status::Ok; 3]);
    });
}

#[test]
fn burst_of_responses_after_a_lost_one_draws_one_retry() {
    in_rc(|bench, plan| {
        let ends = bench.connect(plan);
        let mut is_first = true;
        bench.intercept(move |frame| {
            frame.index() != 2 || frame.is_request() || !std::mem::take(&mut is_first)
        });
        let job = bench.job(ends, Action::Read, 12 * MTU);
        bench.run([&job]);
        assert_eq!(bench.settle().iter().filter(|frame| frame.is_request()).count(), 2);
        assert_eq!([Counter::GoBacks, Counter::Timeouts].map(|counter| bench.count(0, counter)), [1, 0]);
    });
}

#[test]
fn atomic_whose_answer_is_lost_is_replayed_and_not_run_again() {
    in_both_modes(|bench, plan| {
        for action in [Action::FetchAdd, Action::CompareSwap] {
            let ends = bench.connect(plan.impatient());
            let mut lost = 0;
            bench.intercept(move |frame| {
                let is_doomed = frame.is(Operation::AtomicResponse) && frame.index() == 1 && lost < 2;
                lost += u32::from(is_doomed);
                !is_doomed
            });
            let (jobs, before) =
                ([(); 3].map(|()| bench.job(ends, action, 8)), bench.count(1, Counter::RxAtomics));
            bench.run(&jobs);
            let mut answers = bench.settle();
            answers.retain(|frame| frame.is(Operation::AtomicResponse) && frame.index() == 1);
            assert!(answers.len() >= 3);
            assert!(
                answers.iter().all(|frame| frame.headers.original.to_le_bytes()[..] == jobs[1].payload())
            );
            assert_eq!(bench.count(1, Counter::RxAtomics) - before, 3);
            jobs.iter().for_each(Job::assert_carried_out);
        }
    });
}

#[test]
fn one_answer_completes_every_signalled_request_that_it_covers_in_order() {
    in_both_modes(|bench, plan| {
        let [end, _] = bench.connect(plan);
        let (source, sink) = (bench.buffer(0, 2 * MTU), bench.buffer(1, 2 * MTU));
        bench.intercept(|frame| frame.nic == 0);
        let source = [source.whole()];
        let write = |id| Work::write(id, &source, sink.at(0));
        bench.submit(end, &[write(0), write(1).unsignalled(), write(2), write(3).unsignalled(), write(4)]);
        bench.await_frames(1, |frame| frame.nic == 1 && frame.index() == 9);
        assert_eq!(bench.completed(end, Queue::Send), []);

        let last = bench.frames().into_iter().find(|frame| frame.nic == 1 && frame.index() == 9).unwrap();
        bench.deliver(&last);
        bench.run_for(1000);
        assert_eq!(bench.completed(end, Queue::Send), [0, 2, 4].map(|id| (id, Status::Ok)));
    });
}

#[test]
fn timer_runs_only_while_an_answer_is_owed() {
    in_both_modes(|bench, plan| {
        let ends = bench.connect(plan.impatient().set(|settings| settings.retry_limit = 0));
        for action in [Action::Send, Action::Read, Action::FetchAdd, Action::Write] {
            bench.run_for(2 * u64::from(TIMEOUT));
            assert!(bench.frames().is_empty());
            let job = bench.job(ends, action, 100);
            bench.run([&job]);
            bench.settle();
        }
        assert_eq!([0, 1].map(|nic| bench.count(nic, Counter::Timeouts)), [0, 0]);
    });
}

#[test]
fn answers_that_come_in_reverse_never_move_the_window_back() {
    in_both_modes(|bench, plan| {
        // The span is full each time, so a PSN that is not freed would stall the next round.
        let ends = bench.connect(plan.set(|settings| settings.span = 16));
        bench.intercept(|frame| frame.nic == 0);
        for round in 1..=3 {
            let jobs = [(); 8].map(|()| bench.job(ends, Action::Write, 2 * MTU));
            bench.start(&jobs);
            bench.await_frames(1, |frame| frame.nic == 1 && frame.index() == 16 * round - 1);
            let answers = Vec::from_iter(bench.frames().into_iter().filter(|frame| frame.nic == 1));
            assert!(answers.len() >= 8);
            answers.iter().rev().for_each(|answer| bench.deliver(answer));
            for job in &jobs {
                bench.finish(job);
            }
            assert!(!bench.settle().iter().any(Seen::is_request));
            assert_eq!(bench.completed(ends[0], Queue::Send), []);
        }
        assert_eq!([Counter::TxData, Counter::TxResends].map(|counter| bench.count(0, counter)), [48, 0]);
    });
}
