//! Messages of no bytes.

use plait_driver::{Action, Location, Queue, Segment, Status, Work};
use plait_wire::Operation;

use crate::harness::{Bench, End, MTU, Seen, in_both_modes, in_multipath, op};

const NOWHERE: Location = Location { address: u64::MAX, key: 0xdead_beef };
const NOTHING: [Segment; 1] = [Segment { address: u64::MAX, length: 0, key: 0xdead_beef }];

/// Runs a request that must succeed with no DMA at the responder, and returns what that sent.
fn answers_without_dma(bench: &mut Bench, end: End, work: Work) -> Vec<Seen> {
    bench.rig.capture_dmas(1);
    bench.submit(end, &[work]);
    assert_eq!(bench.statuses(end, Queue::Send), [Status::Ok]);
    let answers = bench.settle().into_iter().filter(|frame| frame.nic == 1).collect();
    assert_eq!(bench.rig.capture_dmas(1), []);
    answers
}

#[test]
fn empty_read_gets_one_empty_response_and_consults_no_region() {
    in_both_modes(|bench, plan| {
        let [end, _] = bench.connect(plan);
        let answers = answers_without_dma(bench, end, Work::read(0, &NOTHING, NOWHERE));
        let [response] = &answers[..] else { panic!("{answers:#?}") };
        assert!(response.is(Operation::ReadResponse) && response.payload.is_empty());
        assert_eq!(response.code() == op::RESPONSE_ONLY, plan.is_rc());
    });
}

#[test]
fn empty_write_is_acknowledged_whatever_its_key() {
    in_both_modes(|bench, plan| {
        let [end, _] = bench.connect(plan);
        assert_eq!(answers_without_dma(bench, end, Work::write(0, &NOTHING, NOWHERE)).len(), 1);
    });
}

#[test]
fn empty_message_uses_one_psn() {
    in_both_modes(|bench, plan| {
        let ends = bench.connect(plan);
        let empty =
            [Action::Write, Action::WriteImmediate, Action::Send, Action::SendImmediate, Action::Read];
        let mut jobs = Vec::from(empty.map(|action| bench.job(ends, action, 0)));
        jobs.push(bench.job(ends, Action::Write, 10));
        bench.run(&jobs);
        let requests = bench.frames().into_iter().filter(Seen::is_request);
        assert_eq!(Vec::from_iter(requests.map(|frame| frame.index())), [0, 1, 2, 3, 4, 5]);
    });
}

/// Collectives send their data as plain WRITEs, and announce it with such a message.
#[test]
fn empty_immediate_that_overtakes_data_completes_only_after_it() {
    in_both_modes(|bench, plan| {
        let ends = bench.connect(plan);
        let (data, flag) =
            (bench.job(ends, Action::Write, 4 * MTU), bench.job(ends, Action::WriteImmediate, 0));
        // RC drops what comes early, so there the WRITE's packet is only slow to reach memory.
        bench.intercept(move |frame| plan.is_rc() || !frame.is_request() || frame.index() != 1);
        bench.rig.pause_writes(1, if plan.is_rc() { 3000 } else { 0 });
        bench.start([&data, &flag]);
        bench.run_for(2900);
        assert!(bench.frames().iter().any(|frame| frame.headers.opcode.has_immediate()));
        assert_eq!(bench.completed(ends[1], Queue::Receive), []);

        bench.intercept(|_| true);
        assert_eq!(bench.statuses(ends[1], Queue::Receive), [Status::Ok]);
        data.assert_carried_out();
    });
}

#[test]
fn empty_send_that_overtakes_a_send_takes_its_own_receive() {
    in_multipath(|bench, plan| {
        let ends = bench.connect(plan);
        let jobs = [bench.job(ends, Action::Send, 100), bench.job(ends, Action::SendImmediate, 0)];
        let mut is_first = true;
        bench.intercept(move |frame| !(frame.is_request() && std::mem::take(&mut is_first)));
        bench.run(&jobs);
    });
}
