//! Scenario files.

use std::fs;
use std::path::Path;

use crate::{Desk, plait};

const SCENARIO: &str = r#"# A comment
version = 1
engine = "packet"
size = "100KB"
count = 2
bidirectional = true
path-rate = ["100G", "40G"]
path_delay = "2us,5us"
paths = 2
loss = 0.01
fail = ["1@8us"]
"#;
const FLAGS: &str = "--engine packet --count 2 --bidirectional --path-rate 100G,40G --path-delay 2us,5us --paths 2 --loss 1% --fail 1@8us";

#[test]
fn file_means_what_its_flags_would() {
    let expected = plait(&format!("run {FLAGS} --size 100KB --json")).json(0);
    let from_windows = format!("\u{feff}{}", SCENARIO.replace('\n', "\r\n"));
    for text in [SCENARIO, &from_windows, &SCENARIO.replace("version = 1", "")] {
        assert_eq!(Desk::with("s.toml", text).plait("run s.toml --json").json(0), expected);
    }
}

#[test]
fn flags_override_the_file_and_take_the_blame() {
    let desk = Desk::with("s.toml", SCENARIO);
    assert_eq!(
        desk.plait("run s.toml --size 5 --json").json(0),
        plait(&format!("run {FLAGS} --size 5 --json")).json(0)
    );
    assert_eq!(desk.plait("run s.toml --bidirectional=false --json").json(0)["bidirectional"], false);
    desk.plait("run s.toml --count 0").assert_refused("--count: 0 is outside");
}

#[test]
fn mistake_is_blamed_on_its_file_and_line() {
    let cases = [
        ("sise = 5", "s.toml:3: sise: unknown key; did you mean size?"),
        ("size = \"5 apples\"", "s.toml:3: size: invalid value '5 apples'"),
        ("size = 5MB", "s.toml:3:"),
        ("mtu = 1500", "s.toml:3: mtu: 1500 is not 256"),
        ("loss = [0.1, 0.2]", "s.toml:3: loss: 2 values for 4 paths"),
        ("engine = \"fpga\"", "s.toml:3: engine: invalid value 'fpga'"),
        ("start_psn = 2", "s.toml:3: start_psn: it is already set at s.toml:2"),
        ("[network]", "s.toml:3: network: no key takes a table"),
        ("colour = 1\nversion = 2", "s.toml:4: version: this program reads version 1, not 2"),
    ];
    for (line, message) in cases {
        Desk::with("s.toml", format!("\nstart-psn = 1\n{line}\n"))
            .plait("run s.toml")
            .assert_refused(message);
    }
}

#[test]
fn unreadable_file_is_named() {
    plait("run none.toml").assert_refused("none.toml: No such file");
    Desk::with("s.toml", "").plait("run s.toml").assert_refused("s.toml: it sets nothing");
    Desk::with("s.toml", b"\xff\xfes\0").plait("run s.toml").assert_refused("s.toml: it is not UTF-8");
    Desk::with("s.toml", vec![b' '; 2 << 20]).plait("run s.toml").assert_refused("s.toml: it is over 1 MiB");
}

#[test]
fn every_example_has_a_version_and_passes() {
    let examples =
        Vec::from_iter(fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples")).unwrap());
    assert!(!examples.is_empty());
    for path in examples.into_iter().map(|entry| entry.unwrap().path()).filter(|path| path.is_file()) {
        let text = fs::read_to_string(&path).unwrap();
        assert!(text.contains("\nversion = 1\n"), "{}", path.display());
        let report = Desk::with("s.toml", text).plait("run s.toml --engine model --json").json(0);
        assert_eq!(report["verified"], true, "{}", path.display());
    }
}
