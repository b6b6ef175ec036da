//! Poisson arrivals and patterns.

use std::collections::BTreeSet;

use plait_fabric::Time;
use plait_fabric::sim::{Flow, Start};
use plait_workloads::{Pattern, poisson};

use super::*;

fn arrivals(topology: &Topology, load: f64, microseconds: u64, seed: u64) -> Result<Vec<Flow>, Error> {
    let sizes = sizes_in(CDF).unwrap().value;
    poisson(topology, &sizes, load, Time::from_us(microseconds), seed).map(|workload| workload.flows)
}

fn pattern(name: &str, spec: &str, size: u64, seed: u64) -> Result<Workload, Error> {
    let pattern: Pattern = name.parse()?;
    assert_eq!(pattern.to_string(), name);
    pattern.workload(&built(spec), size, seed)
}

#[test]
fn each_host_offers_the_load_of_its_own_link_evenly_to_the_others() {
    let flows = arrivals(&topology_in(LINKS).unwrap().value, 0.4, 100_000, 1).unwrap();
    let mut gbps = [[0.0; 6]; 6];
    for flow in &flows {
        gbps[flow.source as usize][flow.destination as usize] += flow.size as f64 * 8.0 / 1e8;
    }
    let mut expected = [[0.0; 6]; 6];
    for (from, to, rate) in [(0, 2, 20.), (0, 3, 20.), (2, 0, 5.), (2, 3, 5.), (3, 0, 5.), (3, 2, 5.)] {
        expected[from][to] = rate;
    }
    let mut pairs = gbps.as_flattened().iter().zip(expected.as_flattened());
    assert!(pairs.all(|(found, rate)| (found - rate).abs() <= 0.03 * rate), "{gbps:?}");
}

#[test]
fn gaps_between_one_hosts_flows_are_exponential() {
    let flows = arrivals(&built("leaf-spine:2x2x1"), 0.5, 20_000, 1).unwrap();
    let starts = Vec::from_iter(flows.iter().filter(|flow| flow.source == 2).map(|flow| match flow.start {
        Start::At(time) => time,
        Start::Trigger(_) => panic!("{flow:?}"),
    }));
    assert!(starts.is_sorted() && starts[starts.len() - 1] < Time::from_us(20_000));
    // 2,437.5 bytes at 50 Gb/s.
    let mean = Time::from_ns(390);
    for multiple in 1..=3 {
        let longer = starts.windows(2).filter(|pair| pair[1] - pair[0] > mean * multiple).count();
        assert!((longer as f64 / starts.len() as f64 - (-(multiple as f64)).exp()).abs() < 0.01);
    }
}

#[test]
fn seed_alone_decides_the_flows() {
    let tree = built("fat-tree:4");
    let [first, again, other] = [1, 1, 2].map(|seed| arrivals(&tree, 0.3, 50, seed).unwrap());
    assert!(first == again && first != other);
    assert!(arrivals(&tree, 0.3, 100, 1).unwrap().starts_with(&first));
    for name in ["permutation", "incast:6"] {
        let [first, again, other] = [1, 1, 2].map(|seed| pattern(name, "fat-tree:4", 9, seed).unwrap());
        assert!(first == again && first != other, "{name}");
    }
}

#[test]
fn in_a_permutation_each_host_sends_to_another_and_receives_once() {
    for (seed, hosts) in (0..60).zip((2..8).cycle()) {
        let flows = pattern("permutation", &format!("leaf-spine:{hosts}x1x1"), 9, seed).unwrap().flows;
        assert!(flows.iter().map(|flow| flow.source).eq(0..hosts));
        assert!(BTreeSet::from_iter(flows.iter().map(|flow| flow.destination)).into_iter().eq(0..hosts));
        assert!(flows.iter().all(|flow| flow.source != flow.destination && flow.size == 9));
    }
}

#[test]
fn incast_fills_the_other_leaves_evenly_before_the_receivers_own() {
    for (senders, by_leaf) in [(3, [0, 1, 1, 1]), (7, [0, 3, 2, 2]), (13, [1, 4, 4, 4]), (15, [3, 4, 4, 4])] {
        let flows = pattern(&format!("incast:{senders}"), "leaf-spine:4x4x1", 9, 1).unwrap().flows;
        let sources = BTreeSet::from_iter(flows.iter().map(|flow| flow.source));
        assert_eq!([0, 1, 2, 3].map(|leaf| sources.range(4 * leaf..4 * leaf + 4).count()), by_leaf);
        assert!(flows.len() == senders && flows.iter().all(|flow| flow.destination == 0));
    }
}

#[test]
fn all_to_all_joins_each_pair_of_linked_hosts_once() {
    let flows = Pattern::AllToAll.workload(&topology_in(LINKS).unwrap().value, 9, 1).unwrap().flows;
    let pairs = Vec::from_iter(flows.iter().map(|flow| (flow.source, flow.destination)));
    assert_eq!(pairs, [(0, 2), (2, 3), (3, 0), (0, 3), (2, 0), (3, 2)]);
}

#[test]
fn each_part_of_an_all_reduce_goes_round_the_ring_nearly_twice() {
    let Workload { flows, triggers } = pattern("ring-allreduce", "leaf-spine:5x1x1", 1003, 1).unwrap();
    assert_eq!((flows.len(), triggers.len()), (40, 35));
    let next =
        |flow: &&Flow| flows.iter().find(|next| Some(next.start) == flow.on_received.map(Start::Trigger));
    let firsts = Vec::from_iter(flows.iter().filter(|flow| flow.start == Start::At(Time::ZERO)));
    assert_eq!(Vec::from_iter(firsts.iter().map(|flow| flow.size)), [201, 201, 201, 200, 200]);
    for first in firsts {
        let journey = std::iter::successors(Some(first), next).map(|f| (f.source, f.destination, f.size));
        assert!(journey.eq((first.source..first.source + 8).map(|at| (at % 5, (at + 1) % 5, first.size))));
    }
}

#[test]
fn wrong_and_absurd_requests_are_refused() {
    for (name, spec, size, words) in [
        ("all-to-all", "fat-tree:32", 9, "67100672 flows, over the limit of 20000000"),
        ("ring-allreduce", "fat-tree:32", 1 << 30, "over the limit"),
        ("ring-allreduce", "fat-tree:4", 15, "at least 16 bytes"),
        ("incast:16", "fat-tree:4", 9, "from 1 to 15"),
        ("incast:0", "fat-tree:4", 9, "from 1 to 15"),
        ("incast", "fat-tree:4", 9, "incast:N"),
        ("permutation", "fat-tree:4", 0, "size"),
        ("permutation", "fat-tree:4", u64::MAX, "size"),
        ("permutation", "leaf-spine:1x1x1", 9, "two hosts"),
    ] {
        assert_refused(pattern(name, spec, size, 1), words);
    }
    let tree = built("fat-tree:4");
    for load in [0.0, -0.1, 30.0, f64::NAN] {
        assert_refused(arrivals(&tree, load, 10, 1), "the load must be");
    }
    assert_refused(arrivals(&tree, 0.5, 0, 1), "the duration must be");
    assert_refused(arrivals(&tree, 0.5, 3_600_000_000, 1), "over the limit of 20000000");
}

#[test]
fn jobs_keep_to_their_hosts_and_wait_for_each_round() {
    let Workload { flows, triggers } = pattern("jobs:4x3x1", "leaf-spine:3x3x1", 10, 1).unwrap();
    let (gathering, exchanging) = flows.split_at(9);
    assert_eq!((exchanging.len(), triggers.len()), (12, 6));
    assert_eq!(BTreeSet::from_iter(gathering.iter().map(|flow| flow.destination)).len(), 1);
    for (round, flows) in (3..).zip(exchanging.chunks(4)) {
        let hosts = |end: fn(&Flow) -> u32| BTreeSet::from_iter(flows.iter().map(end));
        assert_eq!(hosts(|flow| flow.source), hosts(|flow| flow.destination));
        assert!(gathering.iter().all(|flow| !hosts(|flow| flow.source).contains(&flow.source)));
        let start = if round == 3 { Start::At(Time::ZERO) } else { Start::Trigger(round - 1) };
        assert!(flows.iter().all(|flow| (flow.start, flow.on_sent) == (start, Some(round))));
    }
    assert!(
        ["jobs:1x3x0", "jobs:4x0x0", "jobs:4x3x3"]
            .iter()
            .all(|it| pattern(it, "leaf-spine:3x3x1", 1, 1).is_err())
    );
}

#[test]
fn adversarial_flows_reach_every_host_of_the_next_group_and_no_other() {
    let topology = built("dragonfly:2x2x1");
    let mut workload = Workload { flows: arrivals(&topology, 0.5, 2000, 1).unwrap(), triggers: Vec::new() };
    plait_workloads::aim_at_next_group(&mut workload, &topology).unwrap();
    let pairs = BTreeSet::from_iter(workload.flows.iter().map(|flow| (flow.source, flow.destination)));
    assert!(pairs.len() == 12 * 4 && pairs.iter().all(|(from, to)| to / 4 == (from / 4 + 1) % 3));
}
