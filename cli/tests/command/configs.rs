//! `plait run --config` and `--dma`.

use serde_json::json;

use crate::{Desk, plait};

#[test]
fn every_engine_runs_every_size_and_the_bitmap_follows_it() {
    let engines = ["model", "packet", "rtl", "cosim"];
    for engine in engines.into_iter().take(if cfg!(feature = "rtl") { 4 } else { 2 }) {
        for (config, bitmap) in [("small", 64), ("large", 256)] {
            let report =
                plait(&format!("run --engine {engine} --config {config} --size 20KB --json")).json(0);
            let settings = ["config", "bitmap", "span", "verified"].map(|key| &report[key]);
            assert_eq!(json!(settings), json!([config, bitmap, bitmap, true]), "{engine}");
        }
    }
}

#[test]
fn more_than_is_built_is_refused_with_the_size_that_has_it() {
    for (flags, words) in [
        ("--qps 1025", "--qps: 1025 is outside 1 to 1024, the range of --config default; use --config large"),
        (
            "--config small --qps 65",
            "--qps: 65 is outside 1 to 64, the range of --config small; use --config default",
        ),
        ("--config small --bitmap 128", "--bitmap: 128 is outside 1 to 64, the range of --config small; use"),
        ("--config small --span 65 --engine packet", "--span: 65 is outside 1 to 64, the range of --config"),
        ("--config large --qps 8193", "the range of --config large; none has that many"),
    ] {
        plait(&format!("run {flags}")).assert_refused(words);
    }
}

#[test]
fn scenario_file_chooses_the_hardware_and_flags_override_it() {
    let desk =
        Desk::with("s.toml", "config = 'large'\ndma = 'pcie3x16'\nqps = 1025\nsize = 64\nengine = 'model'");
    let report = desk.plait("run s.toml --json").json(0);
    assert_eq!(
        json!(["config", "dma", "messages"].map(|key| &report[key])),
        json!(["large", "pcie3x16", 1025])
    );
    let ideal = desk.plait("run s.toml --dma ideal --json").json(0);
    assert!(ideal["elapsed_us"].as_f64() < report["elapsed_us"].as_f64());
    desk.plait("run s.toml --config default").assert_refused("s.toml:3: qps: 1025 is outside 1 to 1024");
}

#[test]
fn every_size_records_waveforms() {
    for config in ["small", "large"] {
        let desk = Desk::new();
        desk.plait(&format!("run --config {config} --size 64 --path-delay 0 --vcd w.vcd --json")).json(0);
        let waveform = std::fs::read_to_string(desk.path("w.vcd")).unwrap();
        assert!(waveform.contains("tx_tdata_o"));
        assert_eq!(waveform.contains("u_framer"), cfg!(feature = "rtl"));
    }
}
