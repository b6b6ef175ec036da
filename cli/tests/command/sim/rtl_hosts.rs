//! `--rtl-hosts`.

use serde_json::json;

use super::SMALL;
use crate::plait;

#[test]
fn rtl_hosts_finish_verified_and_as_fast_as_packet_level_ones() {
    let flags = format!("{SMALL} --size 300KB --dma-latency 1us --json");
    let (mixed, plain) = (plait(&format!("{flags} --rtl-hosts 0,4")).json(0), plait(&flags).json(0));
    assert_eq!([&mixed["verified"], &mixed["mismatches"]], [&json!(true), &json!(0)]);
    assert_eq!([&mixed["rtl_hosts"], &mixed["data_packets"]], [&json!([0, 4]), &plain["data_packets"]]);
    let [mixed, plain] = [mixed, plain].map(|report| report["fct_us"]["mean"].as_f64().unwrap());
    assert!(mixed != plain && (mixed / plain - 1.0).abs() < 0.1, "{mixed} against {plain}");
}

#[test]
fn what_the_rtl_cannot_do_is_refused() {
    let cases = [
        ("0 --transport irn", "plait, not irn"),
        ("0 --without probes", "--without"),
        ("0 --preset conweave", "not 1000"),
        ("0 --bitmap 512", "at most 256"),
        ("0 --span 257", "at most 256"),
        ("0 --size 2GB", "over 1 GiB"),
        ("0,99", "node 99 is not a host"),
        ("first", "first"),
    ];
    for (flags, words) in cases {
        let ran = plait(&format!("{SMALL} --rtl-hosts {flags}"));
        assert_eq!((ran.status, &*ran.out), (Some(2), ""), "{flags}");
        assert!(ran.err.contains("--rtl-hosts") && ran.err.contains(words), "{flags}: {}", ran.err);
    }
}
