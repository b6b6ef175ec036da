//! The families of cases, and what each must reach.

use std::cell::RefCell;

use plait_testbench::Rig;
use plait_wire::Opcode;

use crate::case::Case;
use crate::coverage::Coverage;
use crate::generate::{Mix, Network, case};
use crate::harness::{Done, on_rig, smallest_failure, try_on_rig};
use crate::judge::Mode::{self, Multipath, Rc};
use crate::judge::Verb::{CompareSwap, FetchAdd, Read, Send, Write};
use crate::judge::{History, judge};
use crate::run::Run;

const EVERYTHING: Mix = Mix {
    modes: &[Multipath, Rc],
    verbs: &[Write, Write, Write, Send, Send, Send, Read, Read, Read, FetchAdd, CompareSwap],
    connections: 10,
    steps: 30,
    packets: 20,
    network: Network::Faulty,
    errors: false,
};
const MULTIPATH: Mix = Mix { modes: &[Multipath], ..EVERYTHING };
const RC: Mix = Mix { modes: &[Rc], ..EVERYTHING };
const MANY_QPS: Mix = Mix { connections: 40, steps: 80, packets: 4, ..EVERYTHING };
const DEAD_PATH: Mix = Mix { connections: 20, steps: 40, packets: 6, network: Network::Dying, ..EVERYTHING };
const RACES: Mix = Mix { connections: 4, steps: 20, packets: 6, network: Network::Unequal, ..EVERYTHING };
const ATOMICS: Mix =
    Mix { verbs: &[FetchAdd, FetchAdd, CompareSwap, CompareSwap, Read, Write], packets: 1, ..EVERYTHING };
const CONGESTION: Mix = Mix {
    verbs: &[Write, Send, Read],
    connections: 4,
    steps: 16,
    packets: 40,
    network: Network::Congested,
    ..EVERYTHING
};
const ERRORS: Mix = Mix { connections: 24, steps: 60, packets: 5, errors: true, ..EVERYTHING };
const ERRORS_WITHOUT_LOSS: Mix = Mix { network: Network::Unequal, ..ERRORS };

/// Plays a case, shows its history to `witness`, and has it judged.
fn play(rig: &Rig, case: &Case, coverage: &mut Coverage, witness: fn(&History)) -> Done {
    rig.capture();
    let mut run = Run::new(rig, case)?;
    let played = run.play();
    witness(&run.history);
    played?;
    let overlaps = judge(&run.history).unwrap_or_else(|complaint| panic!("{complaint}"));
    coverage.add_history(case, &run.history, overlaps);
    coverage.add_case(case);
    coverage.add_frames(&rig.capture(), &rig.wire_stats());
    for station in &mut run.stations {
        coverage.add_counters(&station.driver.counters()?);
    }
    coverage.add("cycles", rig.cycle());
    Ok(())
}

fn check(cases: u32, mix: Mix) -> Coverage {
    let coverage = RefCell::default();
    let attempt = |case: &Case, witness| {
        try_on_rig(&case.setup, |rig| play(rig, case, &mut coverage.borrow_mut(), witness))
    };
    if let Some(smallest) = smallest_failure(cases, case(mix), |case| attempt(case, |_| {})) {
        println!("the smallest failing case: {smallest:?}");
        attempt(&smallest, |history| println!("its history:\n{history}")).ok();
        on_rig(&smallest.setup, |rig| play(rig, &smallest, &mut Coverage::default(), |_| {}));
        panic!("the failure did not repeat");
    }
    println!("{}", coverage.borrow());
    coverage.into_inner()
}

impl Coverage {
    #[track_caller]
    fn reached<S: AsRef<str>>(&self, least: u64, names: impl IntoIterator<Item = S>) {
        let missed = names.into_iter().filter(|name| self.count(name.as_ref()) < least);
        let missed = Vec::from_iter(missed.map(|name| name.as_ref().to_owned()));
        assert!(missed.is_empty(), "the cases reached these fewer than {least} times: {missed:?}");
    }

    #[track_caller]
    fn reached_in(&self, modes: &[Mode], names: &[&str]) {
        self.reached(
            1,
            modes.iter().flat_map(|mode| names.iter().map(move |name| format!("{mode:?} {name}"))),
        );
    }

    /// Every kind of work and of packet of a mode, and every fault with its recovery.
    #[track_caller]
    fn reached_all_of(&self, mode: Mode) {
        let reached = |names: &[&str]| self.reached_in(&[mode], names);
        reached(&[
            "Write",
            "WriteImmediate",
            "Send",
            "SendImmediate",
            "Read",
            "FetchAdd",
            "match",
            "mismatch",
        ]);
        reached(&[
            "MTU 256", "MTU 512", "MTU 1024", "MTU 2048", "MTU 4096", "tagged", "untagged", "PSN wrap",
        ]);
        reached(&[
            "0 segments",
            "1 segments",
            "2 segments",
            "3 segments",
            "4 segments",
            "contiguous",
            "paged",
        ]);
        reached(&["from host 0", "from host 1", "fenced", "unsignalled"]);
        let operations = ["Write", "Send", "Read", "ReadResponse"];
        self.reached(1, operations.map(|operation| format!("{mode:?} repeated {operation}")));
        let opcodes =
            Opcode::all().filter(|opcode| opcode.is_rc() == (mode == Rc) && opcode.to_string() != "Cnp");
        self.reached(1, opcodes.map(|opcode| format!("{mode:?} packet {opcode}")));
        self.reached(1, ["drops", "copies", "RxBadIcrc", "jitter", "outage", "stalls"]);
        self.reached(1, ["RxDuplicates", "RxReplays", "RxOutOfOrder", "RxNotReady", "WaitOrder"]);
    }
}

#[test]
fn multipath_verbs_survive_every_fault() {
    let coverage = check(7, MULTIPATH);
    coverage.reached_all_of(Multipath);
    coverage
        .reached(1, ["WaitRnr", "LinkLosses", "SweepLosses", "PathChanges", "RxBitmapOverflows", "WaitSpan"]);
}

#[test]
fn rc_verbs_survive_every_fault() {
    let coverage = check(6, RC);
    coverage.reached_all_of(Rc);
    coverage.reached(1, ["GoBacks", "Timeouts"]);
}

#[test]
fn many_qps_of_both_modes_share_the_engines() {
    let coverage = check(3, MANY_QPS);
    coverage.reached(30, ["QPs with work"]);
    coverage.reached_in(&[Multipath, Rc], &["Write", "Send", "Read"]);
}

#[test]
fn dead_path_fails_only_the_rc_connections_on_it() {
    let coverage = check(2, DEAD_PATH);
    coverage.reached(1, ["dying path", "PathChanges", "Rc Requests RetryExceeded", "Multipath Read"]);
}

#[test]
fn overlapping_requests_keep_the_order_that_is_promised() {
    let overlaps = ["fenced overlaps", "awaited overlaps", "unfenced overlaps", "overlaps across QPs"];
    check(5, RACES).reached(30, overlaps);
}

#[test]
fn atomics_from_many_qps_run_once_in_one_order() {
    let coverage = check(4, ATOMICS);
    coverage.reached(4, ["contended words"]);
    coverage.reached_in(
        &[Multipath, Rc],
        &["repeated FetchAdd", "repeated CompareSwap", "repeated AtomicResponse"],
    );
    coverage.reached_in(&[Multipath, Rc], &["FetchAdd", "match", "mismatch"]);
}

#[test]
fn congestion_does_no_harm() {
    check(4, CONGESTION).reached(1, ["TxCnps", "RxCnps"]);
}

fn reached_every_error(coverage: &Coverage) {
    let requests =
        ["Requests RemoteAccess", "Requests LocalAccess", "Requests RemoteLength", "Requests Flushed"];
    coverage.reached_in(&[Multipath, Rc], &requests);
    coverage.reached_in(&[Multipath, Rc], &["Receives Flushed"]);
    coverage.reached(1, ["DmaWriteErrors", "QpFailures", "RxRefused"]);
}

#[test]
fn errors_fail_their_own_work_and_flush_the_rest() {
    let coverage = check(4, ERRORS);
    coverage.reached_in(&[Multipath, Rc], &["Requests Flushed", "Receives Flushed"]);
    coverage.reached(1, ["DmaWriteErrors", "QpFailures", "RxRefused", "drops"]);
}

#[test]
fn errors_have_their_exact_status_when_nothing_is_lost() {
    reached_every_error(&check(5, ERRORS_WITHOUT_LOSS));
}

#[test]
#[ignore = "takes some minutes in lock step"]
fn many_more_cases_of_everything_at_once() {
    let everything = Mix { connections: 6, steps: 40, ..EVERYTHING };
    let coverage = check(100, everything);
    [Multipath, Rc].into_iter().for_each(|mode| coverage.reached_all_of(mode));
    check(30, Mix { network: Network::Dying, ..everything }).reached(1, ["Rc Requests RetryExceeded"]);
    reached_every_error(&check(200, Mix { errors: true, ..everything }));
}
