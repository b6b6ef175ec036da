//! Dragonflies, credits and stalls.

use std::fs;

use crate::{Desk, plait};

const CROWDED: &str = "sim --topology dragonfly:2x4x2 --workload hadoop --load 0.9 --duration 150us --json";

#[test]
fn dragonfly_with_small_buffers_never_deadlocks_and_no_flow_is_reordered() {
    for flags in
        ["minimal", "valiant", "ugal --destinations next-group", "reroute --destinations next-group", "ecmp"]
    {
        let report =
            plait(&format!("{CROWDED} --transport dcqcn --pfc --buffer 150KB --routing {flags}")).json(0);
        assert!(report["pauses"].as_u64().unwrap() > 100, "{flags}");
        assert_eq!([&report["dropped"], &report["out_of_order"]], [0, 0], "{flags}");
    }
    let report =
        plait(&format!("{CROWDED} --transport ib --threshold 0 --buffer 30KB --routing valiant")).json(0);
    assert_eq!(report["stalls"][2]["tier"], "Global");
    assert!(report["stalls"][2]["fitf"].as_f64().unwrap() > 0.01);
}

#[test]
fn rerouted_flows_finish_where_their_last_packets_can_be_lost() {
    let report = plait(&format!("{CROWDED} --destinations next-group --routing reroute --loss 2%")).json(0);
    assert!(report["dropped"].as_u64().unwrap() > 1000);
}

#[test]
fn stalls_of_an_incast_are_those_of_its_senders_by_tier_in_csv_json_and_the_page() {
    // Each of four senders may use a quarter of the link, so it is idle for the rest; and so is no other host.
    let (desk, command) =
        (Desk::new(), "sim --topology leaf-spine:1x8x1 --pattern incast:4 --size 20MB --json");
    let flags = "--transport ib --threshold 0 --buffer 50KB --stalls stalls.csv --report page.html";
    let report = desk.plait(&format!("{command} {flags}")).json(0);
    let (nics, figure) = (&report["stalls"][0], |key: &str| report["stalls"][0][key].as_f64().unwrap());
    assert!(
        (figure("fitf") - 0.75 / 2.0).abs() < 0.002 && (figure("stalled_share") - 0.5).abs() < 0.005,
        "{nics}"
    );
    let csv = fs::read_to_string(desk.path("stalls.csv")).unwrap();
    assert!(csv.starts_with(&format!(
        "tier,ports,intervals,fitf,max_fitf,stalled_share\nNIC,8,{},0.37",
        nics["intervals"]
    )));
    assert!(csv.ends_with(&format!("Tier 1 down,8,{},0,0,0\n", nics["intervals"])), "{csv}");
    assert!(fs::read_to_string(desk.path("page.html")).unwrap().contains("aria-label=\"Forced idle time"));
    let coarse = desk.plait(&format!("{command} {flags} --stall-interval 1ms")).json(0);
    assert_eq!((&coarse["stalls"][0]["intervals"], &coarse["fct_us"]), (&7.into(), &report["fct_us"]));
    assert!((coarse["stalls"][0]["fitf"].as_f64().unwrap() - figure("fitf")).abs() < 1e-9);
}

#[test]
fn threshold_is_a_share_of_the_switchs_own_buffer() {
    let incast = "sim --topology leaf-spine:1x16x1 --preset conweave --pattern incast:2 --size 5MB --json";
    let times =
        [0, 8].map(|it| plait(&format!("{incast} --transport ib --threshold {it}")).json(0)["fct_us"].take());
    assert_ne!(times[0], times[1]);
}

#[test]
fn whole_nic_that_is_held_back_shows_its_stalls() {
    let incast = "sim --topology leaf-spine:1x5x1 --pattern incast:4 --size 300KB --pfc --buffer 60KB --json";
    let report = plait(&format!("{incast} --rtl-hosts 1,2,3,4")).json(0);
    assert!(report["stalls"][0]["fitf"].as_f64().unwrap() > 0.05, "{}", report["stalls"]);

    let desk = Desk::new();
    for (stall, has_map) in [(0.0, false), (0.5, true)] {
        let report =
            desk.plait(&format!("run --size 100KB --stall {stall} --report page.html --json")).json(0);
        assert_eq!(report["counters"]["xmit_wait"] != 0, has_map);
        assert_eq!(fs::read_to_string(desk.path("page.html")).unwrap().contains("Forced idle time"), has_map);
    }
}
