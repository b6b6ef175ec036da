//! Every `--op` in either `--mode`.

use serde_json::json;

use crate::{Desk, plait};

const MODES: [&str; 2] = ["multipath", "rc"];
const TRANSFERS: [&str; 5] = ["write", "write-imm", "send", "send-imm", "read"];
const ATOMICS: [&str; 2] = ["fetch-add", "cmp-swap"];

#[test]
fn every_transfer_is_verified_and_only_its_payload_counts_as_data() {
    for (op, mode) in TRANSFERS.into_iter().flat_map(|op| MODES.map(|mode| (op, mode))) {
        let flags = "--size 2500 --count 3 --qps 2 --mtu 1024 --offset 4093 --start-psn 0xfffffc";
        let report = plait(&format!("run --op {op} --mode {mode} {flags} --json")).json(0);
        let expected = json!({
            "op": op, "mode": mode, "verified": true, "bytes": 15_000, "messages": 6, "data_packets": 18,
            "retransmits": 0,
        });
        for (key, value) in expected.as_object().unwrap() {
            assert_eq!(report[key], *value, "{key} of {op} in {mode} mode");
        }
    }
}

#[test]
fn atomics_have_8_bytes_and_execute_once_though_frames_are_copied() {
    for (op, mode) in ATOMICS.into_iter().flat_map(|op| MODES.map(|mode| (op, mode))) {
        let flags = "--count 20 --offset 5 --duplicate 0.3";
        let report = plait(&format!("run --op {op} --mode {mode} {flags} --json")).json(0);
        let figures =
            [&report["size"], &report["bytes"], &report["data_packets"], &report["counters"]["rx_atomics"]];
        assert_eq!(figures, [8, 160, 20, 20], "{op} in {mode} mode");
        assert_ne!(report["counters"]["rx_replays"], 0, "{op} in {mode} mode");
        assert_eq!([&report["retransmits"], &report["spurious_retransmits"]], [0, 0], "{op} in {mode} mode");
    }
}

#[test]
fn rc_keeps_to_one_path_and_multipath_does_not() {
    for (mode, used) in MODES.into_iter().zip([4, 1]) {
        let report = plait(&format!("run --engine model --op read --mode {mode} --json")).json(0);
        let paths = report["paths"].as_array().unwrap();
        assert_eq!(paths.iter().filter(|path| path["packets"] != 0).count(), used, "{mode}");
    }
}

#[test]
fn packet_engine_sends_at_nearly_the_models_rate() {
    for op in ["send", "send-imm"] {
        let [model, packet] = ["model", "packet"].map(|engine| {
            let report = plait(&format!("run --engine {engine} --op {op} --count 4 --json")).json(0);
            report["goodput_gbps"].as_f64().unwrap()
        });
        assert!((packet / model - 1.0).abs() < 0.03, "{op}: {packet} Gb/s, not {model}");
    }
}

#[test]
fn scenario_file_chooses_the_operation_and_the_mode() {
    let ran = Desk::with("s.toml", "op = \"cmp-swap\"\nmode = \"rc\"\ncount = 2\n").plait("run s.toml");
    let plan = "2 compare-and-swaps of 8 B on 1 RC QP, by NIC 0 of NIC 1's memory";
    assert!(ran.out.starts_with(plan) && ran.out.contains("each atomic executed once"), "{ran:#?}");
    Desk::with("s.toml", "op = \"fetch-add\"\nsize = 16\n")
        .plait("run s.toml")
        .assert_refused("s.toml:2: size: a fetch-and-add has 8 bytes");
}
