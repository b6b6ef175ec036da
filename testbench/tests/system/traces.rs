//! A trace agrees with the engines' own counters, and changes nothing.

use plait_driver::Counter;
use plait_fabric::{Faults, Link, Rate, Time};
use plait_testbench::{Engine, Message, Mode, Op, Recording, Scenario, Setup, Trace, Traffic, Trial};

use crate::harness::engine;

/// Loss, copies, unequal paths and a bitmap that overflows.
fn hard_scenario(engine: Engine) -> Scenario {
    let faults = Faults { loss: 0.02, duplicate: 0.02, corrupt: 0.01, ..Faults::default() };
    let paths =
        [40, 40, 10].map(|gbps| Link { rate: Rate::from_gbps(gbps), delay: Time::from_us(2), faults });
    let stall = if engine == Engine::Packet { 0.0 } else { 0.05 };
    let setup = Setup { engine, paths: paths.to_vec(), stall, ..Setup::default() };
    let traffic = Traffic { qps: 2, bidirectional: true, ..Traffic::of(3, Message::write(50_001)) };
    let mut scenario = Scenario::new(setup, traffic);
    (scenario.options.mtu, scenario.options.bitmap) = (1024, 16);
    scenario
}

#[test]
fn trace_agrees_with_the_counters_and_leaves_the_outcome_alone() {
    for engine in [engine(Engine::Cosim), Engine::Packet] {
        let (scenario, mut trace) = (hard_scenario(engine), Trace::default());
        let outcome = scenario.run_traced(&Recording::default(), Some(&mut trace), &mut |_| {}).unwrap();
        assert_eq!(format!("{outcome:?}"), format!("{:?}", scenario.run().unwrap()));

        let (end, totals) = trace.history.samples().last().unwrap();
        assert_eq!((*end, totals.placed_bytes, totals.completed), (outcome.elapsed, 12 * 50_001, 12));
        assert!(totals.arrived_bytes > totals.placed_bytes && totals.carried[0] > totals.carried[2]);
        assert_eq!((trace.finished.len(), trace.finished.iter().max()), (4, Some(end)));

        let [placed, overflows] =
            [Counter::RxPlaced, Counter::RxBitmapOverflows].map(|c| outcome.counter(c).unwrap());
        let (within, beyond) = trace.reordering.split_at(16);
        assert!(overflows > 0);
        assert_eq!([within.iter().sum::<u64>(), beyond.iter().sum()], [placed, overflows], "{engine:?}");
    }
}

#[test]
fn trace_of_data_that_has_no_feedback_places_every_byte_once() {
    let (multipath, rc) = (Mode::Multipath, Mode::Rc);
    for (op, mode) in [(Op::Read, multipath), (Op::FetchAdd, multipath), (Op::Send, rc), (Op::Read, rc)] {
        let (mut trial, mut trace) =
            (Trial::new(hard_scenario(engine(Engine::Cosim)), op, mode), Trace::default());
        if op.is_atomic() {
            trial.scenario.traffic.messages[0].length = Op::ATOMIC_LENGTH;
        }
        let outcome = trial.run_traced(&Recording::default(), Some(&mut trace), &mut |_| {}).unwrap();
        assert!(outcome.failure.is_none(), "{op} in {mode:?}: {outcome:?}");
        let (_, totals) = trace.history.samples().last().unwrap();
        let bytes = trial.scenario.traffic.total_bytes();
        assert_eq!((totals.placed_bytes, totals.completed), (bytes, 12), "{op} in {mode:?}");
        assert!(
            op.is_atomic() || totals.arrived_bytes > bytes && trace.reordering.len() > 1,
            "{op} in {mode:?}"
        );
    }
}
