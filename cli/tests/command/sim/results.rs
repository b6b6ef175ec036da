//! What a simulation prints.

use serde_json::json;

use super::SMALL;
use crate::plait;

#[test]
fn no_flags_run_a_permutation_of_128_hosts() {
    let ran = plait("sim");
    assert_eq!((ran.status, &*ran.err), (Some(0), ""));
    for words in
        ["leaf-spine:16x8x8, 128 hosts", "permutation of 2 MB, 128 flows", "62,592 sent", "\nVerified"]
    {
        assert!(ran.out.contains(words), "{words}: {}", ran.out);
    }
}

#[test]
fn json_gives_every_setting_and_every_promised_key() {
    let flags = "--preset conweave --headers plait --size 50KB --mtu 1500 --buffer 2MiB --pfc --routing drill \
                 --loss 1% --bitmap 64 --span 128 --without probes --degrade-spines 1@25G --seed 9 \
                 --fail-link 8-10@1s --dma-latency 1us --until 2s";
    let report = plait(&format!("{SMALL} {flags} --json")).json(0);
    let expected = json!({
        "topology": "leaf-spine:2x4x2", "preset": "conweave", "headers": "plait", "pattern": "permutation",
        "size": 50_000, "mtu": 1500, "buffer": 2 << 20, "pfc": true, "trim": false, "routing": "drill",
        "transport": "plait", "loss": 0.01, "bitmap": 64, "span": 128, "without": "probes", "seed": 9,
        "degrade_spines": { "count": 1, "rate_gbps": 25.0 }, "fail_link": [{ "nodes": [8, 10], "at_us": 1e6 }],
        "dma_latency_us": 1.0, "warmup_us": 0.0, "until_us": 2e6, "path_choice": null, "verified": true,
        "failure": null, "hosts": 8, "flows": 8, "finished": 8, "data_packets": 8 * 34, "mismatches": 0,
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(report.get(key), Some(value), "{key}");
    }
    for key in ["dropped", "retransmits", "spurious_retransmits", "bitmap_overflows", "pauses", "timeouts"] {
        assert!(report[key].is_u64(), "{key}");
    }
    for key in ["fct_us", "slowdown"] {
        let figures = ["min", "p50", "p99", "max"].map(|name| report[key][name].as_f64().unwrap());
        assert!(figures.is_sorted() && report[key]["mean"].is_f64(), "{key}: {figures:?}");
    }
}

#[test]
fn seed_decides_the_result() {
    let run =
        |seed| plait(&format!("{SMALL} --workload hadoop --duration 100us --seed {seed} --json")).json(0);
    assert_eq!(run(5), run(5));
    assert_ne!(run(5)["fct_us"], run(6)["fct_us"]);
}

#[test]
fn flag_that_the_transport_lacks_is_stated_as_ignored() {
    let command = format!("{SMALL} --size 9KB --transport mprdma --bitmap 32 --span 256");
    let text = plait(&command).out;
    assert!(text.contains("mprdma, bitmap 32, MTU") && text.contains("--span is ignored"), "{text}");
    let report = plait(&format!("{command} --json")).json(0);
    assert!(report["span"].is_null() && report["assumptions"].to_string().contains("--span is ignored"));
}

#[test]
fn stuck_flows_are_listed_with_status_1() {
    let command = format!("{SMALL} --pattern all-to-all --size 9KB --transport dcqcn --loss 1");
    let ran = plait(&command);
    assert_eq!((ran.status, &*ran.err), (Some(1), "error: 32 of 56 flows did not finish\n"));
    assert_eq!(ran.out.matches("   stuck: ").count(), 20, "{}", ran.out);
    assert!(ran.out.ends_with("and 12 more\n") && !ran.out.contains("Verified"), "{}", ran.out);

    let report = plait(&format!("{command} --json")).json(1);
    assert_eq!([&report["finished"], &report["unfinished"]], [24, 32]);
    assert_eq!(report["verified"], false);
    for flow in report["unfinished_flows"].as_array().unwrap() {
        let [from, to] = ["source", "destination"].map(|end| flow[end].as_u64().unwrap() / 4);
        assert!(from != to && flow["state"] == "stuck", "{flow}");
    }
}

#[test]
fn endless_flows_stop_at_the_time_limit() {
    let ran = plait(&format!("{SMALL} --size 1000TB --until 100us"));
    assert_eq!((ran.status, &*ran.err), (Some(1), "error: 8 of 8 flows did not finish within 100 us\n"));
    assert!(ran.out.contains("1000 TB") && ran.out.contains("Simulated    100 us"), "{}", ran.out);
}
