//! What a run reports, and its exit status.

use std::process::Stdio;

use serde_json::json;

use crate::{Desk, plait};

#[test]
fn demonstration_runs_with_no_arguments() {
    let ran = plait("");
    assert_eq!(ran.status, Some(0), "{ran:#?}");
    assert!(
        ["over 4 paths", "Goodput", "Verified"].iter().all(|words| ran.out.contains(words)),
        "{}",
        ran.out
    );
    assert_eq!(ran.out.contains("agree on every output in every cycle"), cfg!(feature = "rtl"));
}

#[test]
fn summary_names_overruns_only_when_there_are_some() {
    let flood = plait("run --engine model --op write-imm --size 64 --count 50 --qps 64");
    assert!(flood.out.contains("dropped by a NIC that fell behind"), "{}", flood.out);
    assert!(!plait("run --engine model").out.contains("Overruns"));
}

#[test]
fn json_gives_the_settings_and_figures_that_add_up() {
    let flags = "--op write-imm --size 50KB --count 2 --qps 3 --mtu 1KiB --offset 3 --start-psn 0xfffff0 --loss 0.05 --seed 9";
    let report = plait(&format!("run {flags} --json")).json(0);
    let expected = json!({
        "op": "write-imm", "size": 50_000, "count": 2, "qps": 3, "mtu": 1024, "offset": 3, "start_psn": 0xff_fff0, "seed": 9,
        "verified": true, "mismatches": 0, "failure": null, "bytes": 300_000, "messages": 6, "data_packets": 6 * 49,
        "bitmap_overflows": 0, "timeouts": 0,
    });
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(report[key], *value, "{key}"));

    let figure = |key: &str| report[key].as_f64().unwrap();
    let over_paths =
        |key| report["paths"].as_array().unwrap().iter().map(|path| path[key].as_f64().unwrap()).sum::<f64>();
    assert_eq!(over_paths("packets"), figure("data_packets") + figure("retransmits"));
    assert!(figure("dropped") > 0.0 && figure("dropped") == over_paths("lost"));
    assert_eq!(figure("retransmits"), figure("dropped") + figure("spurious_retransmits"));
    assert!((figure("goodput_gbps") * figure("elapsed_us") - 2400.0).abs() < 1e-6);
    assert!((figure("messages_per_s") * figure("elapsed_us") - 6e6).abs() < 1e-3);
    assert!(figure("cycles") > figure("elapsed_us") * 250.0);
}

#[test]
fn seed_decides_the_result() {
    for engine in ["model", "packet"] {
        let run = |seed| {
            plait(&format!("run --engine {engine} --loss 0.05 --jitter 1us --seed {seed} --json")).json(0)
        };
        assert_eq!(run(3), run(3));
        assert_ne!(run(3)["elapsed_us"], run(4)["elapsed_us"]);
    }
}

#[cfg(feature = "rtl")]
#[test]
fn rtl_model_and_lock_step_give_one_result() {
    let [rtl, model, cosim] = ["rtl", "model", "cosim"].map(|engine| {
        let flags = "--size 100KB --bidirectional --loss 0.05 --duplicate 0.05 --corrupt 0.05 --stall 0.2";
        let mut report = plait(&format!("run --engine {engine} {flags} --json")).json(0);
        assert_eq!(report["engine"].take(), engine);
        report
    });
    assert_eq!([&rtl, &model], [&cosim; 2]);
}

#[test]
fn dead_paths_give_status_1_and_say_why() {
    for engine in ["model", "packet"] {
        let ran = plait(&format!(
            "run --engine {engine} --count 3 --fail 0@20us,1@20us --fail 2@20us,3@20us --json"
        ));
        let (report, reason) = (ran.json(1), "3 of 3 messages did not complete: retry limit exceeded");
        assert_eq!(
            [&report["verified"], &report["timeouts"], &report["failure"]],
            [&json!(false), &json!(8), &json!(reason)]
        );
        assert!(ran.err.contains(reason), "{ran:#?}");
    }
}

#[test]
fn host_that_never_answers_gives_status_1_and_no_hang() {
    let ran = plait("run --engine model --stall 1");
    assert!(ran.status == Some(1) && ran.err.contains("has held read_valid_o"), "{ran:#?}");
}

#[test]
fn empty_messages_are_counted() {
    for engine in ["model", "packet"] {
        let report = plait(&format!("run --engine {engine} --size 0 --count 10 --json")).json(0);
        assert_eq!([&report["messages"], &report["data_packets"], &report["bytes"]], [10, 10, 0]);
    }
}

#[test]
fn reader_that_has_gone_away_is_no_error() {
    let (desk, (reader, writer)) = (Desk::new(), std::io::pipe().unwrap());
    drop(reader);
    let output = desk.command("run --engine packet").stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}
