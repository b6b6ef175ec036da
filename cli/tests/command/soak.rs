//! `plait soak`, and `plait replay` of what it saves.

use std::fs;

use plait_testbench::Episode;
use serde_json::Value;

use crate::{Desk, plait};

const QUICK: &str = "soak --engine model --only siege --json";

#[test]
fn shards_add_up_to_the_whole_series_on_any_number_of_cores() {
    let run = |flags| plait(&format!("{QUICK} --episodes 3 {flags}")).json(0);
    let [whole, first, second] = ["--jobs 2", "--jobs 1 --shard 1/2", "--shard 2/2"].map(run);
    for key in ["episodes", "cycles", "bytes", "hostile_frames"] {
        let count = |report: &Value| report[key].as_u64().filter(|&count| count > 0).unwrap();
        assert_eq!(count(&whole), count(&first) + count(&second), "{key}");
    }
    assert_ne!(whole["cycles"], run("--seed 2")["cycles"]);
}

#[test]
fn soak_ends_with_the_episode_that_passes_its_cycles() {
    assert_eq!(plait(&format!("{QUICK} --cycles 1 --jobs 1")).json(0)["episodes"], 1);
}

#[test]
fn failing_episode_is_shrunk_saved_and_replayed() {
    let desk = Desk::new();
    let report = desk.plait(&format!("{QUICK} --planted-bug 100 --jobs 1 --out found")).json(1);
    let case = report["failures"][0]["case"].as_str().unwrap();
    let saved: Value = serde_json::from_slice(&fs::read(desk.path(case)).unwrap()).unwrap();
    assert!(saved["episode"]["steps"].as_array().unwrap().len() <= 3, "{saved:#}");

    let ran = desk.plait(&format!("replay {case}"));
    assert!(ran.status == Some(1) && ran.err.contains("write data is not zero"), "{ran:#?}");
    let events = fs::read_to_string(desk.path(case).with_file_name("events.log")).unwrap();
    assert!(
        events.contains("step 0: ") && events.lines().last().unwrap().contains("FAILED: cycle"),
        "{events}"
    );
}

#[test]
fn episode_saved_in_version_1_opens_with_every_kind_of_step() {
    let text = include_str!("../episode-version-1.json");
    let desk = Desk::with("case.json", text);
    let copy = Episode::load(&desk.path("case.json")).unwrap().save(&desk.path("copy")).unwrap();
    let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    assert_eq!(parse(&fs::read_to_string(copy).unwrap())["episode"], parse(text)["episode"]);
    let ran = desk.plait("replay case.json");
    assert!(ran.status == Some(0) && ran.out.starts_with("every check passed"), "{ran:#?}");
}

#[test]
fn damaged_episode_and_bad_flags_are_refused() {
    let text = include_str!("../episode-version-1.json");
    for (from, to, message) in [
        ("\"version\": 1", "\"version\": 2", "case.json: this program reads episodes of version 1, not 2"),
        ("\"drain\"", "\"dance\"", "case.json: unknown variant `dance`"),
        ("\"cycles\": 2000", "\"cycles\": 2000000000000", "case.json: steps: one counts to 2000000000000"),
        ("\"mtu\": 256", "\"mtu\": 255", "case.json: mtu: 255 is not"),
        ("\"model\"", "\"packet\"", "case.json: engine: the packet engine"),
    ] {
        assert!(text.contains(from), "{from}");
        Desk::with("case.json", text.replace(from, to)).plait("replay case.json").assert_refused(message);
    }
    plait("soak --time 10").assert_refused("such as 90s");
    plait("soak --shard 3/2").assert_refused("expected I/N");
    plait("soak --engine packet").assert_refused("--engine");
}
