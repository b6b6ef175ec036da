//! Scenario files.

use std::fs;
use std::path::Path;

use super::{FLOWS, SMALL, STAR};
use crate::{Desk, plait};

const SCENARIO: &str = r#"version = 1
topology = "leaf-spine:2x4x2"
workload = "solar"
load = 0.5
duration = "50us"
trim = true
degrade_spines = "1@50G"
fail-link = ["8-10@20us", "9-10@20us"]
"#;
const NETWORK: &str = "--trim --degrade-spines 1@50G --fail-link 8-10@20us --fail-link 9-10@20us --json";

#[test]
fn file_means_what_its_flags_would() {
    assert_eq!(
        Desk::with("s.toml", SCENARIO).plait("sim s.toml --load 0.2 --json").json(0),
        plait(&format!("{SMALL} {NETWORK} --workload solar --load 0.2 --duration 50us")).json(0)
    );
}

#[test]
fn traffic_on_the_command_line_replaces_the_files() {
    let desk = Desk::with("s.toml", SCENARIO);
    assert_eq!(
        desk.plait("sim s.toml --pattern incast:3 --size 5KB --json").json(0),
        plait(&format!("{SMALL} {NETWORK} --pattern incast:3 --size 5KB")).json(0)
    );
    desk.plait("sim s.toml --size 5KB").assert_refused("--size: it goes with --pattern");
}

#[test]
fn paths_are_relative_to_the_file() {
    let desk = Desk::new();
    fs::create_dir(desk.path("in")).unwrap();
    let files = [
        ("star.txt", STAR),
        ("flows.txt", FLOWS),
        ("cdf.txt", "0 0\n1000 100\n"),
        ("a.toml", "topology = 'star.txt'\nflows = 'flows.txt'\nfct = 'fct.txt'"),
        ("b.toml", "topology = 'fat-tree:4'\nworkload = 'cdf.txt'\nduration = '1us'"),
        ("c.toml", SCENARIO),
    ];
    files.iter().for_each(|(name, text)| fs::write(desk.path("in").join(name), text).unwrap());
    assert_eq!(desk.plait("sim in/a.toml --json").json(0)["flow_file"], "in/flows.txt");
    assert!(desk.path("in/fct.txt").exists());
    assert_eq!(desk.plait("sim in/b.toml --json").json(0)["workload"], "in/cdf.txt");
    assert_eq!(desk.plait("sim in/c.toml --json").json(0)["workload"], "solar");
    desk.plait("sim in/a.toml --flows flows.txt").assert_refused("--flows: cannot read flows.txt");
}

#[test]
fn mistake_is_blamed_on_its_file_and_line() {
    let cases = [
        ("trimm = true", "s.toml:2: trimm: unknown key; did you mean trim?"),
        ("zzz = 1", "s.toml:2: zzz: unknown key; `plait sim --help` lists them"),
        ("degrade-spines = '9@25G'", "s.toml:2: degrade-spines: the topology has 8 spines"),
        ("load = 0.5", "s.toml:2: load: it goes with --workload"),
        ("flows = 'none.txt'", "s.toml:2: flows: cannot read none.txt"),
    ];
    for (line, message) in cases {
        Desk::with("s.toml", format!("version = 1\n{line}\n")).plait("sim s.toml").assert_refused(message);
    }
}

#[test]
fn every_example_has_a_version_and_passes() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/sim");
    let examples = Vec::from_iter(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()));
    assert!(!examples.is_empty());
    for path in examples {
        let text = fs::read_to_string(&path).unwrap();
        assert!(text.contains("\nversion = 1\n"), "{}", path.display());
        let shorter = if text.contains("\nduration = ") { "--duration 200us" } else { "" };
        let report = Desk::with("s.toml", text).plait(&format!("sim s.toml {shorter} --json")).json(0);
        assert_eq!(report["verified"], true, "{}", path.display());
    }
}
