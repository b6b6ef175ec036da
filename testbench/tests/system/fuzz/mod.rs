//! Software and a network that do anything at all. Nothing is promised of the result, but the RTL and the
//! model must stay equal and keep the rules of their ports, and once the QPs are reset the engines must
//! work as new.

mod actions;
mod frames;
mod software;
mod victim;

use std::cell::RefCell;
use std::collections::BTreeSet;

use plait_driver::Counter;
use plait_testbench::{Rig, Setup};
use proptest::prelude::*;
use proptest::sample::select;

use self::actions::{Action, actions, entries, host, network, registers};
use self::victim::{Options, Victim};
use crate::harness::{on_rig, setup, smallest_failure, try_on_rig};

/// Between them, the cases must make each of the `expected` counters move, or they show too little.
fn fuzz(cases: u32, mischief: impl Strategy<Value = Action>, expected: &[Counter]) {
    let moved = RefCell::new(BTreeSet::<Counter>::new());
    let play = |rig: &Rig, (_, options, actions): &(Setup, Options, Vec<(usize, Action)>)| {
        let mut victim = Victim::new(rig, *options)?;
        actions.iter().try_for_each(|(nic, action)| victim.suffer(*nic, action))?;
        rig.run_for(3000)?;
        for counters in victim.counters()? {
            moved.borrow_mut().extend(Counter::ALL.iter().filter(|&&counter| counters[counter] > 0));
        }
        victim.recover()
    };
    let setups = (any::<u64>().no_shrink(), select(&[0.0, 0.3])).prop_map(|(seed, stall)| Setup {
        seed,
        stall,
        ..setup()
    });
    let options = any::<(bool, bool)>().prop_map(|(rc_first, tagged)| Options { rc_first, tagged });
    let test = |case: &(Setup, _, _)| try_on_rig(&case.0, |rig| play(rig, case));
    let smallest = smallest_failure(cases, (setups, options, actions(mischief)), test);
    if let Some(case @ (setup, options, actions)) = &smallest {
        println!(
            "the smallest failing case, with seed {}, stall {} and {options:?}:",
            setup.seed, setup.stall
        );
        actions.iter().for_each(|(nic, action)| println!("  NIC {nic}: {action:?}"));
        on_rig(setup, |rig| play(rig, case));
        panic!("the failure did not repeat");
    }
    let still = Vec::from_iter(expected.iter().filter(|counter| !moved.borrow().contains(*counter)));
    assert!(still.is_empty(), "no case moved {still:?}");
}

#[test]
fn any_register_access_keeps_lock_step() {
    use Counter::*;
    let verbs = [RxPlaced, RxReads, RxAtomics, TxReplies, WaitOrder, Completions, CqOverruns];
    fuzz(24, registers(), &[&verbs[..], &[RxStale, RxForeign, TxFaults, QpFailures]].concat());
}

#[test]
fn any_entry_list_or_page_table_keeps_lock_step() {
    use Counter::*;
    fuzz(16, entries(), &[RxPlaced, RxReads, RxAtomics, RxRefused, TxFaults, QpFailures]);
}

#[test]
fn any_frame_keeps_lock_step() {
    use Counter::*;
    let refusals = [RxMacErrors, RxTruncated, RxForeign, RxMalformed, RxBadIcrc, RxNoSuchQp, RxStale];
    let deeper = [RxPlaced, RxDuplicates, RxBitmapOverflows, RxNotReady, RxRefused, StaleFeedback];
    let verbs = [RxReads, RxAtomics, RxReplays, RxOutOfOrder, RxUnasked, RxCnps, TxCnps, GoBacks];
    fuzz(24, network(), &[&refusals[..], &deeper, &verbs].concat());
}

#[test]
fn everything_at_once_keeps_lock_step() {
    use Counter::*;
    fuzz(
        24,
        prop_oneof![2 => registers(), 1 => entries(), 4 => network(), 1 => host()],
        &[RxPlaced, RxReads, RxAtomics, TxFaults, DmaWriteErrors],
    );
}
