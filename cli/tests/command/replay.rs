//! `plait replay`.

use std::fs;

use plait_testbench::{Engine, Evidence, Message, Scenario, Setup, Traffic};

use crate::{Desk, plait};

/// Saves a case, and leaves only that on the desk.
fn save(setup: Setup) -> (Desk, Evidence) {
    let desk = Desk::new();
    let evidence =
        Scenario::new(setup, Traffic::of(1, Message::write(129))).investigate(desk.0.path()).unwrap();
    desk.files()
        .iter()
        .filter(|name| *name != "case.json")
        .for_each(|name| fs::remove_file(desk.path(name)).unwrap());
    (desk, evidence)
}

#[test]
fn failing_case_fails_in_the_same_cycle_and_leaves_waveforms() {
    let (desk, evidence) = save(Setup { planted_bug: Some(100), ..Setup::default() });
    let ran = desk.plait("replay case.json");
    assert!(
        ran.status == Some(1) && ran.err.contains(&evidence.outcome.failure.unwrap().to_string()),
        "{ran:#?}"
    );
    assert!(desk.path("frames.pcap").exists() && desk.path("nic1-model.vcd").exists());
    assert_eq!(desk.path("nic1-rtl.vcd").exists(), cfg!(feature = "rtl"));
}

#[test]
fn case_that_no_longer_fails_gives_status_0() {
    let ran = save(Setup::default()).0.plait("replay case.json");
    assert!(ran.status == Some(0) && ran.out.starts_with("every check passed"), "{ran:#?}");
}

#[test]
fn case_saved_in_version_1_opens() {
    let ran = Desk::with("case.json", include_str!("../case-version-1.json")).plait("replay case.json");
    assert!(ran.status == Some(0) && ran.out.starts_with("every check passed"), "{ran:#?}");
}

#[test]
fn damaged_case_is_refused_with_its_name() {
    let (desk, _) = save(Setup { engine: Engine::Packet, ..Setup::default() });
    let text = fs::read_to_string(desk.path("case.json")).unwrap();
    let cases = [
        (text[..100].to_owned(), "case.json: EOF while parsing"),
        (text.replace("\"version\": 1", "\"version\": 2"), "case.json: this program reads version 1, not 2"),
        (text.replace("\"seed\": 1", "\"seed\": -1"), "expected u64 at line 6"),
        (text.replace("\"qps\": 1", "\"qps\": 0"), "case.json: qps: 0 is outside 1 to 1024"),
        (text.replace("\"timeout\": null", "\"timeout\": 0"), "case.json: timeout: 0 ticks is outside"),
        (text.replace("100000000000", "0"), "case.json: path-rate: 0 Gb/s is outside"),
    ];
    for (text, message) in cases {
        Desk::with("case.json", text).plait("replay case.json").assert_refused(message);
    }
    plait("replay none.json").assert_refused("none.json: No such file");
}
