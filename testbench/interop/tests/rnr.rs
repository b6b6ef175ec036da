//! A receiver that is not ready.

use plait_driver::{Action, Queue, Status};
use plait_testbench::Port;
use plait_wire::TICK_NS;
use rand_pcg::Pcg64Mcg;

use crate::harness::{Pair, RNR_FOREVER, Terms, wait_for};
use crate::plan::Plan;

const MTU: u32 = 1024;
/// The timer code that Linux programs use, and its wait in nanoseconds.
const CODE: (u8, u64) = (12, 640_000);

/// A SEND is refused at its first packet, and a WRITE with an immediate at its last.
const CASES: [(Action, usize); 4] = [
    (Action::Send, 0),
    (Action::SendImmediate, 3000),
    (Action::WriteImmediate, 1),
    (Action::WriteImmediate, 3000),
];

/// The frames that the responder has sent.
fn answers(pair: &Pair, port: &Port) -> u64 {
    if pair.sides[1].is_engine() { port.stats().sent } else { port.stats().received }
}

/// The receives come only after more refusals than a retry count could cover.
pub fn recovers(pair: &mut Pair, port: &Port, rng: &mut Pcg64Mcg) {
    for (action, len) in CASES {
        let terms = Terms { rnr_limit: RNR_FOREVER, ..Terms::clean(MTU) };
        pair.connect(&terms, &format!("{action:?} of {len} bytes, received late"));
        let plan = Plan::new(pair, &[(0, action, len), (0, Action::Send, 5), (0, Action::Read, 5)], rng);
        let enough = answers(pair, port) + 40;
        plan.post_requests(pair);
        wait_for("RNR NAKs", || {
            pair.poll();
            assert_eq!(pair.statuses(0, Queue::Send), []);
            (answers(pair, port) >= enough).then_some(())
        });
        plan.post_receives(pair);
        plan.check(pair);
    }
}

pub fn gives_up(pair: &mut Pair, port: &Port, rng: &mut Pcg64Mcg) {
    for (action, rnr_limit) in [(Action::Send, 0), (Action::Send, 3), (Action::WriteImmediate, 2)] {
        let terms = Terms { rnr_limit, rnr_code: CODE.0, ..Terms::clean(MTU) };
        pair.connect(&terms, &format!("{action:?}, never received, with {rnr_limit} RNR retries"));
        let plan = Plan::new(pair, &[(0, action, 100)], rng);
        let (earlier, start) = (answers(pair, port), port.cycle());
        plan.post_requests(pair);
        pair.await_completions([1, 0]);
        assert_eq!(pair.statuses(0, Queue::Send), [Status::NotReadyExceeded]);
        assert_eq!(answers(pair, port) - earlier, u64::from(rnr_limit) + 1, "RNR NAKs");
        if pair.sides[0].is_engine() {
            let waited = (port.cycle() - start) * u64::from(TICK_NS);
            assert!(waited >= u64::from(rnr_limit) * CODE.1, "the engine waited only {waited} ns");
        }
        assert_eq!(pair.sides.each_mut().map(|side| side.has_failed()), [true, false]);
        pair.compare_memory(&plan.before);
    }
}
