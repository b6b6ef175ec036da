//! Random scenarios with every operation in both modes. Each message must take effect whole, once and
//! in order.

use plait_testbench::{Message, Mode, Op, Scenario, Traffic, Trial};
use plait_transport::READ_PIECE;
use proptest::prelude::*;

use crate::harness::{folder, smallest_failure};
use crate::properties::{chance, faulty_paths, scenario, traffic};

/// 100 µs, a tenth of the usual.
const RC_TIMEOUT: u32 = 25_000;

/// Makes the messages and the span suit the operation.
fn fit(mut scenario: Scenario, op: Op, mode: Mode) -> Trial {
    for Message { length, immediate, .. } in &mut scenario.traffic.messages {
        *length = if op.is_atomic() { Op::ATOMIC_LENGTH } else { *length };
        *immediate &= op.is_push();
    }
    scenario.options.span = scenario.options.span.max(READ_PIECE);
    Trial::new(scenario, op, mode)
}

fn passes(trial: &Trial) -> Result<(), String> {
    let outcome = trial.run().map_err(|failure| failure.to_string())?;
    outcome.failure.as_ref().map_or(Ok(()), |failure| Err(failure.to_string()))?;
    let Scenario { options, traffic, .. } = &trial.scenario;
    let counted = (outcome.done.messages, outcome.done.bytes, outcome.wire.data_packets);
    let posted = (traffic.total_messages(), traffic.total_bytes(), packets(traffic, options.mtu));
    if counted == posted {
        Ok(())
    } else {
        Err(format!("messages, bytes and packets: {counted:?}, not {posted:?}"))
    }
}

fn packets(traffic: &Traffic, mtu: u32) -> u64 {
    let messages = traffic.messages.iter().map(|message| Message::write(message.length.div_ceil(mtu).max(1)));
    Traffic { messages: messages.collect(), ..*traffic }.total_bytes()
}

/// Short runs of one operation, with every fault of the network and the hosts.
fn faulty_trials(op: Op, mode: Mode) -> impl Strategy<Value = Trial> {
    let traffic = if op.is_atomic() { traffic(3, 24, 0) } else { traffic(3, 6, 12_000) };
    scenario(faulty_paths(), chance(40), traffic).prop_map(move |mut scenario| {
        // An RC QP has one path, and dies with it. It also waits out many timeouts, in which nothing happens.
        if mode == Mode::Rc {
            scenario.options.timeout = Some(RC_TIMEOUT);
            scenario.setup.paths.iter_mut().for_each(|path| path.faults.fails_at = None);
        }
        fit(scenario, op, mode)
    })
}

/// Tries that many cases of each operation in each mode, after a change to each.
pub fn check_every_verb(cases: u32, change: impl Fn(&mut Trial)) {
    for op in [Op::Write, Op::Send, Op::Read, Op::FetchAdd, Op::CompareSwap] {
        for mode in [Mode::Multipath, Mode::Rc] {
            let trials = faulty_trials(op, mode).prop_map(|mut trial| {
                change(&mut trial);
                trial
            });
            check(cases, trials);
        }
    }
}

fn check(cases: u32, trials: impl Strategy<Value = Trial>) {
    if let Some(smallest) = smallest_failure(cases, trials, passes) {
        let failure = passes(&smallest).unwrap_err();
        panic!("{smallest:?}\n{failure}\n{}", smallest.investigate(&folder()).unwrap());
    }
}

macro_rules! survivors {
    ($($name:ident: $op:ident, $mode:ident;)*) => {
        $(#[test]
        fn $name() {
            check(6, faulty_trials(Op::$op, Mode::$mode));
        })*
    };
}

survivors! {
    sends_survive_every_fault: Send, Multipath;
    reads_survive_every_fault: Read, Multipath;
    fetch_and_adds_survive_every_fault: FetchAdd, Multipath;
    compare_and_swaps_survive_every_fault: CompareSwap, Multipath;
    rc_writes_survive_every_fault: Write, Rc;
    rc_sends_survive_every_fault: Send, Rc;
    rc_reads_survive_every_fault: Read, Rc;
    rc_fetch_and_adds_survive_every_fault: FetchAdd, Rc;
    rc_compare_and_swaps_survive_every_fault: CompareSwap, Rc;
}
