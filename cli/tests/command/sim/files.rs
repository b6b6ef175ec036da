//! Files that a simulation reads and writes.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use super::{FLOWS, SMALL, STAR};
use crate::Desk;

fn desk() -> Desk {
    let desk = Desk::with("star.txt", STAR);
    fs::write(desk.path("flows.txt"), FLOWS).unwrap();
    desk
}

#[test]
fn fct_has_a_line_for_each_flow_in_conweaves_format() {
    let desk = desk();
    let report =
        desk.plait("sim --preset conweave --topology star.txt --flows flows.txt --fct a.txt --json").json(0);
    // A frame of 1,048 bytes takes 83.84 ns on each of two links, and its answer 4.8 ns; the delays are 4 us.
    assert_eq!(
        fs::read_to_string(desk.path("a.txt")).unwrap(),
        "0 1 10000 100 5000 2000000000 4512 4579\n1 0 10000 100 1000 2001000000 4177 4243\n"
    );
    assert_eq!(report["fct_us"]["max"], 4.51264);
    assert_eq!(desk.files(), ["a.txt", "flows.txt", "star.txt"]);
}

#[test]
fn unfinished_run_still_writes_the_flows_that_finished() {
    let desk = desk();
    let command = "sim --topology star.txt --flows flows.txt --fail-link 2-1@500us --fct a.txt --json";
    let report = desk.plait(command).json(1);
    assert_eq!(report["unfinished_flows"][0]["start_us"], 1000.0);
    let lines = fs::read_to_string(desk.path("a.txt")).unwrap();
    assert!(lines.starts_with("0 1 ") && lines.lines().count() == 1, "{lines}");
}

#[test]
fn unit_that_a_file_cannot_tell_is_assumed_aloud_or_set_by_a_flag() {
    let matrix = "Nodes 8\nConnections 2\n0->5 start 0 size 100\n1->6 start 5000 size 100\n";
    let desk = Desk::with("a.cm", matrix);
    let text = desk.plait(&format!("{SMALL} --flows a.cm")).out;
    assert!(text.contains("\nAssumed ") && text.contains("microseconds"), "{text}");
    let elapsed = |flag| {
        desk.plait(&format!("{SMALL} --flows a.cm {flag} --json")).json(0)["elapsed_us"].as_f64().unwrap()
            as u64
    };
    assert_eq!([elapsed(""), elapsed("--start-unit ps")], [5008, 8]);
}

#[test]
fn output_may_not_replace_an_input() {
    let desk = desk();
    for input in ["flows.txt", "./star.txt"] {
        let ran = desk.plait(&format!("sim --topology star.txt --flows flows.txt --fct {input}"));
        ran.assert_refused("is an input of this run");
    }
    assert_eq!(fs::read_to_string(desk.path("flows.txt")).unwrap(), FLOWS);
}

#[test]
fn refused_run_leaves_an_older_file_alone() {
    let desk = Desk::with("a.txt", "older");
    desk.plait("sim --flows none.txt --fct a.txt").assert_refused("none.txt");
    assert_eq!(fs::read_to_string(desk.path("a.txt")).unwrap(), "older");
    assert_eq!(desk.files(), ["a.txt"]);
}

#[test]
fn long_run_shows_progress_and_leaves_nothing_when_interrupted() {
    let desk = Desk::new();
    let mut command = desk.command(&format!("{SMALL} --size 1TB --fct a.txt --json"));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let progress = BufReader::new(child.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap().success());
    let output = child.wait_with_output().unwrap();
    assert!(progress.contains("% done at ") && progress.ends_with("0 of 8 flows"), "{progress}");
    assert_eq!((output.status.code(), output.stdout, desk.files()), (Some(130), vec![], vec![]));
}
