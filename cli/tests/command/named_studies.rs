//! The four reconstructions, and their targets.

use std::collections::BTreeMap;
use std::fs;

use crate::{Desk, plait};

/// The medians, by part, scheme, point and measure.
struct Results(BTreeMap<[String; 4], f64>);

fn study(arguments: &str) -> Results {
    let desk = Desk::new();
    desk.plait(&format!("study {arguments} --out out --json")).json(0);
    let page = fs::read_to_string(desk.path("out/report.html")).unwrap();
    assert!(
        page.contains("<svg")
            && page.contains("<table")
            && page.contains("reconstruction")
            && !page.contains("NaN")
    );
    let mut file = csv::Reader::from_path(desk.path("out/results.csv")).unwrap();
    let row = |row: csv::StringRecord| ([0, 1, 2, 3].map(|at| row[at].to_owned()), row[4].parse().unwrap());
    Results(file.records().map(|record| row(record.unwrap())).collect())
}

impl Results {
    #[track_caller]
    fn get(&self, key: [&str; 4]) -> f64 {
        self.0[&key.map(str::to_owned)]
    }
}

fn check_dragonfly(results: &Results, loads: &[&str]) {
    let of = |scheme, load, measure| results.get(["Adversarial", scheme, load, measure]);
    for load in loads {
        let [ugal, reroute, plait] =
            ["UGAL", "Reroute", "plait, mixed"].map(|it| of(it, load, "mean_fct_us"));
        assert!(reroute < 0.75 * ugal && plait < reroute, "at {load}%: {ugal}, {reroute}, {plait}");
    }
    let [ugal, reroute, plait] =
        ["UGAL", "Reroute", "plait, mixed"].map(|it| of(it, "100", "carried_percent"));
    assert!(reroute > 1.13 * ugal && plait > reroute, "{ugal}, {reroute}, {plait}");
    let disorder = results
        .0
        .iter()
        .filter(|([_, scheme, _, measure], _)| scheme == "Reroute" && measure == "out_of_order");
    assert_eq!(Vec::from_iter(disorder.map(|(_, &count)| count)), [0.0; 9]);
}

#[test]
fn detours_beat_minimal_routing_only_under_adversarial_traffic() {
    let results = study("dragonfly --quick");
    let time = |part, scheme| results.get([part, scheme, "40", "mean_fct_us"]);
    assert!(time("Uniform", "Minimal") < time("Uniform", "Valiant"));
    let order = ["plait, mixed", "Reroute", "UGAL", "Minimal"].map(|scheme| time("Adversarial", scheme));
    assert!(order.is_sorted(), "{order:?}");
}

#[test]
#[ignore = "takes minutes"]
fn rerouting_meets_its_targets_at_1056_hosts() {
    check_dragonfly(&study("dragonfly"), &["10", "20", "30", "40"]);
}

/// Under loss, RC's time turns on whether a run happens to meet a time-out, so that point cannot judge a choice.
fn check_selection(results: &Results, points: usize) {
    let selected = results
        .0
        .iter()
        .filter(|([_, scheme, point, _], _)| scheme == "Selected" && point != "RC, 0.1% loss");
    for ([part, _, point, measure], time) in selected.clone() {
        let others =
            results.0.iter().filter(|(key, _)| [&key[0], &key[2], &key[3]] == [part, point, measure]);
        assert!(
            others.clone().count() == 6 && others.into_iter().all(|(_, other)| *time <= 1.05 * other),
            "{part} {point}"
        );
    }
    assert_eq!(selected.count(), points);
}

#[test]
fn selected_protocol_is_within_5_percent_of_the_best() {
    check_selection(&study("rendezvous --quick"), 18 + 3);
}

#[test]
#[ignore = "takes minutes"]
fn selected_protocol_is_within_5_percent_of_the_best_at_every_point() {
    check_selection(&study("rendezvous"), 132 + 3);
}

#[test]
fn stalls_slow_the_jobs_and_reach_every_tier_but_the_last() {
    let (results, scheme) = (study("stalls --quick"), "One path, no control");
    let round = |scheme| results.get(["Jobs", scheme, "", "round_us"]);
    assert!(results.get(["Jobs", scheme, "", "cost_percent"]) > 50.0 && round("plait") < round(scheme));
    let tiers = ["NIC", "Tier 1 up", "Tier 2 up", "Tier 3 down", "Tier 2 down", "Tier 1 down"];
    let stalls = tiers.map(|tier| results.get(["Tiers", scheme, tier, "fitf_percent"]) > 0.0);
    assert_eq!(stalls, [true, true, true, true, true, false]);
}

#[test]
fn congestion_control_frees_the_victim_and_evens_the_parking_lot() {
    let results = study("ib-cc --quick");
    let of = |scheme, measure| results.get(["Shares", scheme, "", measure]);
    for (flow, share) in [
        ("victim_percent", 6.0),
        ("f2_percent", 6.0),
        ("f3_percent", 6.0),
        ("f4_percent", 3.0),
        ("f5_percent", 3.0),
    ] {
        assert!((of("No control", flow) * share / 100.0 - 1.0).abs() < 0.05, "{flow}");
    }
    assert!(of("InfiniBand CC", "victim_percent") > 90.0 && of("InfiniBand CC", "jain") > 0.98);
    assert!(results.get(["Sweep", "Marking_Rate 16", "5", "victim_percent"]) < 50.0);
}

#[test]
fn they_are_listed_and_have_no_file_or_shards() {
    let listed = plait("study --list").out;
    assert!(["dragonfly", "rendezvous", "stalls", "ib-cc"].iter().all(|name| listed.contains(name)));
    plait("study stalls --show").assert_refused("--show: stalls has no file");
    plait("study ib-cc --shard 1/2").assert_refused("--shard");
    Desk::with("out", "").plait("study ib-cc --out out").assert_refused("--out: cannot write");
}
