//! The engine in each configuration of `rtl/configs.txt`.

use plait_synth::{Settings, survey};

/// The LUTs of the engine, and its bytes of shared memory.
fn figures(config: &str) -> (u64, u64) {
    let configs = include_str!("../../rtl/configs.txt");
    let line = configs.lines().find(|line| line.starts_with(config)).unwrap();
    let value =
        |flag| line.split_whitespace().find_map(|word| word.strip_prefix(flag)?.parse().ok()).unwrap();
    let mut survey =
        survey(&Settings { qps: value("-GQPS="), bitmap: value("-GBITMAP="), ..Settings::default() })
            .unwrap();
    survey.report.paths.truncate(3);
    survey.ram_paths.truncate(3);
    println!("{survey}");
    assert_eq!(survey.report.area.latches, 0);
    (survey.report.area.luts, survey.shared_bytes)
}

#[test]
#[ignore = "takes ten minutes"]
fn every_size_synthesises_and_eight_times_the_qps_take_under_15_percent_more_luts() {
    let [(small, _), (default, shared), (large, large_shared)] = ["small", "default", "large"].map(figures);
    assert!(small < default && large * 100 < default * 115, "{small}, {default} and {large} LUTs");
    assert_eq!(large_shared, shared);
}
