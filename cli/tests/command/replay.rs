//! `plait replay`.

use std::fs;

use plait_testbench::{
    BuiltSize, Engine, Evidence, HostLink, Message, Mode, Op, Scenario, Setup, Traffic, Trial,
};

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

/// The scenario of the fixtures.
fn small_scenario() -> Scenario {
    Scenario::new(Setup { engine: Engine::Model, ..Setup::default() }, Traffic::of(1, Message::write(129)))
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
    let desk = Desk::with("case.json", include_str!("../case-version-1.json"));
    assert_eq!(Trial::load(&desk.path("case.json")).unwrap(), Trial::from(small_scenario()));
    assert_eq!(Scenario::load(&desk.path("case.json")).unwrap(), small_scenario());
    let ran = desk.plait("replay case.json");
    assert!(ran.status == Some(0) && ran.out.starts_with("every check passed"), "{ran:#?}");
}

#[test]
fn case_saved_in_version_2_opens_with_its_operation_and_mode() {
    let desk = Desk::with("case.json", include_str!("../case-version-2.json"));
    assert_eq!(
        Trial::load(&desk.path("case.json")).unwrap(),
        Trial::new(small_scenario(), Op::Read, Mode::Rc)
    );
    assert!(Scenario::load(&desk.path("case.json")).is_err());
    let ran = desk.plait("replay case.json");
    assert!(ran.status == Some(0) && ran.out.starts_with("every check passed"), "{ran:#?}");
}

#[test]
fn case_saved_in_version_3_opens_with_its_hardware() {
    let desk = Desk::with("case.json", include_str!("../case-version-3.json"));
    let mut trial = Trial::from(small_scenario());
    (trial.size, trial.link, trial.first_qp) = (BuiltSize::Large, HostLink::Pcie3x16, 8191);
    assert_eq!(Trial::load(&desk.path("case.json")).unwrap(), trial);
    assert!(Scenario::load(&desk.path("case.json")).is_err());
    assert_eq!(Trial::load(&trial.investigate(desk.0.path()).unwrap().case).unwrap(), trial);
}

#[test]
fn failing_read_is_replayed_as_a_read() {
    let (desk, mut trial) = (Desk::new(), Trial::new(small_scenario(), Op::Read, Mode::Rc));
    trial.scenario.setup.planted_bug = Some(100);
    assert_eq!(Trial::load(&trial.investigate(desk.0.path()).unwrap().case).unwrap(), trial);
    let ran = desk.plait("replay case.json");
    assert!(ran.status == Some(1) && ran.err.contains("NIC 0: a DMA write of 128 bytes"), "{ran:#?}");
}

#[test]
fn damaged_case_is_refused_with_its_name() {
    let (desk, _) = save(Setup { engine: Engine::Packet, ..Setup::default() });
    let text = fs::read_to_string(desk.path("case.json")).unwrap();
    let cases = [
        (text[..100].to_owned(), "case.json: EOF while parsing"),
        (
            text.replace("\"version\": 3", "\"version\": 4"),
            "case.json: this program reads versions 1 to 3, not 4",
        ),
        (text.replace("\"version\": 3", "\"version\": 2"), "case.json: unknown field `config`"),
        (text.replace("\"default\"", "\"huge\""), "case.json: unknown variant `huge`"),
        (text.replace("\"default\"", "\"small\""), "case.json: bitmap: 256 is outside 1 to 64"),
        (
            text.replace("\"first_qp\": 0", "\"first_qp\": 1024"),
            "case.json: first_qp: 1024 is outside 0 to 1023",
        ),
        (text.replace("\"write\"", "\"flush\""), "case.json: unknown variant `flush`"),
        (text.replace("\"write\"", "\"fetch-add\""), "case.json: size: a fetch-and-add has 8 bytes, not 129"),
        (text.replace("\"op\": \"write\",", ""), "case.json: missing field `op`"),
        (text.replace("\"seed\": 1", "\"seed\": -1"), "expected u64 at line 8"),
        (text.replace("\"qps\": 1", "\"qps\": 0"), "case.json: qps: 0 is outside 1 to 1024"),
        (text.replace("\"timeout\": null", "\"timeout\": 0"), "case.json: timeout: 0 ticks is outside"),
        (text.replace("100000000000", "0"), "case.json: path-rate: 0 Gb/s is outside"),
    ];
    for (text, message) in cases {
        Desk::with("case.json", text).plait("replay case.json").assert_refused(message);
    }
    plait("replay none.json").assert_refused("none.json: No such file");
}

/// The first and the last cycle in a waveform.
fn extent(desk: &Desk, name: &str) -> (u64, u64) {
    let text = fs::read_to_string(desk.path(name)).unwrap();
    let mut times = text.lines().filter_map(|line| Some(line.strip_prefix('#')?.parse::<u64>().ok()? / 4));
    (times.next().unwrap(), times.next_back().unwrap())
}

const WAVEFORM: &str = if cfg!(feature = "rtl") { "nic1-rtl.vcd" } else { "nic1-model.vcd" };

#[test]
fn waveforms_hold_only_the_cycles_before_the_failure_or_those_asked_for() {
    let (desk, evidence) = save(Setup { planted_bug: Some(100), ..Setup::default() });
    let end = evidence.outcome.done.cycles;
    for (flags, expected) in [("", (end - 2000, end)), ("--window 5us..6us", (1250, 1499))] {
        assert_eq!(desk.plait(&format!("replay case.json {flags}")).status, Some(1));
        assert_eq!([WAVEFORM, "nic0-model.vcd"].map(|name| extent(&desk, name)), [expected; 2], "{flags}");
    }
    desk.plait("replay case.json --window 6us..5us").assert_refused("it must end after it starts");
}

#[test]
fn run_records_a_window_and_takes_any_other_at_sign_as_part_of_the_name() {
    let desk = Desk::new();
    for (flag, name, first) in [("a.vcd@9us..", "a.vcd", 2250), ("me@home.vcd@..1us", "me@home.vcd", 0)] {
        assert_eq!(desk.plait(&format!("run --size 1 --vcd {flag}")).status, Some(0));
        assert_eq!(extent(&desk, name).0, first);
    }
    assert_eq!(extent(&desk, "me@home.vcd").1, 249);
    desk.plait("run --vcd a.vcd@9..10").assert_refused("--vcd: the window 9..10: expected a time");
}

#[test]
fn events_follow_a_message_from_its_doorbell_to_its_completion() {
    let (desk, _) = save(Setup { engine: Engine::Model, ..Setup::default() });
    assert_eq!(desk.plait("replay case.json").status, Some(0));
    let events = fs::read_to_string(desk.path("events.log")).unwrap();
    let mut lines = events.lines();
    for story in [
        "0 host writes command Connect 0",
        "0 host writes SendDoorbell 0 to",
        "0 DMA read tag=",
        "0 sends MP Write qp=0",
        "1 receives MP Write qp=0",
        "1 DMA write tag=",
        "1 sends MP Feedback",
        "0 receives MP Feedback",
        "0 completes Send 0 of QP 0, bytes=129",
    ] {
        assert!(lines.any(|line| line.contains(story)), "no `{story}` in its place:\n{events}");
    }
}

#[cfg(feature = "rtl")]
#[test]
fn layout_names_only_signals_and_struct_fields_that_the_waveform_has() {
    let (desk, _) = save(Setup::default());
    assert_eq!(desk.plait("replay case.json --window ..4ns").status, Some(0));
    let [waveform, layout] =
        [WAVEFORM, "plait.gtkw"].map(|name| fs::read_to_string(desk.path(name)).unwrap());
    let (mut scopes, mut signals) = (Vec::new(), std::collections::HashSet::new());
    for line in waveform.lines() {
        match Vec::from_iter(line.split_whitespace())[..] {
            ["$scope", _, name, _] => scopes.push(name),
            ["$upscope", _] => scopes.truncate(scopes.len() - 1),
            ["$var", _, _, _, ref name @ .., _] => {
                signals.insert(format!("{}.{}", scopes.join("."), name.concat()));
            }
            _ => {}
        }
    }
    let wanted = Vec::from_iter(layout.split_whitespace().filter(|word| word.starts_with("TOP")));
    assert!(wanted.iter().any(|signal| signal.ends_with("s7_actions_o.label.psn[23:0]")));
    assert_eq!(Vec::from_iter(wanted.into_iter().filter(|signal| !signals.contains(*signal))), [""; 0]);
}
