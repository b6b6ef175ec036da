//! The whole flow on `rtl/sample.sv`. These tests need Yosys.

use std::path::Path;

use plait_synth::{Settings, synthesise};

fn sample() -> Settings {
    let rtl = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/rtl");
    Settings { top: "sample".to_owned(), rtl: Some(rtl), ..Settings::default() }
}

#[test]
fn figures_match_those_worked_out_on_paper() {
    let report = synthesise(&sample()).unwrap();
    assert_eq!((report.area.bram36, report.area.latches, report.lut_levels), (1.0, 1, 2.0));

    let path = &report.paths[0];
    assert!(path.from.starts_with("source_q[") && path.to == "parity_q", "{path}");

    let module = |name| report.modules.iter().find(|module| module.instance == name).unwrap();
    assert_eq!((module("u_first").area.luts, module("u_first").lut_levels), (1, 1.0));
    assert_eq!((module("u_second").area.luts, module("u_second").lut_levels), (1, 2.0));
    assert_eq!((module("u_state").area.bram36, module("u_state.u_wide").area.bram36), (1.0, 1.0));

    let memories: Vec<_> = report.qp_memories.iter().map(|m| (m.name.as_str(), m.in_block_ram)).collect();
    assert_eq!(memories, [("u_state.u_narrow.mem", false), ("u_state.u_wide.mem", true)]);
    assert_eq!(report.state_bytes_per_qp, (32.0 + 1.0 / 16.0) / 8.0);
}

#[test]
fn flattening_drops_the_modules_and_still_finds_the_memories() {
    let report = synthesise(&Settings { flatten: true, ..sample() }).unwrap();
    assert!(report.modules.is_empty());
    assert_eq!(
        report.qp_memories.iter().map(|memory| memory.in_block_ram).collect::<Vec<_>>(),
        [false, true]
    );
}

#[test]
fn only_memory_of_a_design_is_found_in_its_instance() {
    let report = synthesise(&Settings { top: "sample_lone".to_owned(), ..sample() }).unwrap();
    let memories: Vec<_> = report.qp_memories.iter().map(|m| (m.name.as_str(), m.in_block_ram)).collect();
    assert_eq!(memories, [("u_only.mem", true)]);
}

#[test]
fn unknown_top_is_an_error_that_names_it() {
    let error = synthesise(&Settings { top: "absent".to_owned(), ..sample() }).unwrap_err().to_string();
    assert!(error.contains("'absent'"), "{error}");
}
