//! Specifications, and the topology files of ns-3 and htsim.

use plait_fabric::{Rate, Time};

use super::*;

fn neighbours(topology: &Topology, node: usize) -> Vec<usize> {
    let ends = topology.links().iter().map(|(ends, _)| ends).filter(|ends| ends.contains(&node));
    ends.map(|[a, b]| a + b - node).collect()
}

#[test]
fn leaf_spine_is_the_simulators_own() {
    let own = Topology::leaf_spine(16, 8, &[plait_fabric::Link::EDGE; 4]);
    assert_eq!(built("leaf-spine:16x8x4").links(), own.links());
}

#[test]
fn every_switch_of_a_fat_tree_has_k_ports() {
    let tree = built("fat-tree:6");
    assert_eq!((tree.hosts(), tree.nodes(), tree.spines().len()), (54, 99, 9));
    assert!((54..99).all(|switch| neighbours(&tree, switch).len() == 6));
    let hops = |to| tree.round_trip(0, to, 0, 0).unwrap().0 / Time::from_us(2).0;
    assert_eq!([1, 3, 9, 53].map(hops), [2, 4, 6, 6]);
    assert_eq!(built("fat-tree:32").hosts(), 8192);
}

#[test]
fn dragonfly_joins_every_two_groups_once_and_fills_every_port() {
    let dragonfly = built("dragonfly:4x8x4");
    assert_eq!((dragonfly.hosts(), dragonfly.groups(), dragonfly.nodes()), (1056, 33, 1320));
    assert!((1056..1320).all(|router| neighbours(&dragonfly, router).len() == 4 + 7 + 4));
    let groups = dragonfly.links().iter().map(|(ends, _)| ends.map(|node| dragonfly.group_of(node).unwrap()));
    let global = std::collections::BTreeSet::from_iter(groups.filter(|[a, b]| a != b));
    assert_eq!(global.len(), 33 * 32 / 2);
}

#[test]
fn wrong_and_absurd_specifications_are_refused() {
    for (spec, words) in [
        ("dragonfly:4x8", "global links on a router"),
        ("dragonfly:99999x99999x99999", "too many nodes"),
        ("torus:4", "such as leaf-spine"),
        ("fat-tree:7", "even"),
        ("fat-tree:0", "even"),
        ("fat-tree:", "missing"),
        ("leaf-spine:16x8", "leaves, hosts"),
        ("leaf-spine:16x0x8", "none zero"),
        ("fat-tree:100000", "too many nodes"),
        ("fat-tree:99999999999999999999999", "limit of 100000"),
        ("leaf-spine:1000x1x1000", "too many links"),
        ("no/such:file", "cannot read no/such:file"),
    ] {
        assert_refused(topology(spec), words);
    }
}

#[test]
fn nodes_keep_their_ids_and_links_their_quantities() {
    let loaded = topology_in(LINKS).unwrap();
    assert_assumes(&loaded, &[]);
    assert_eq!(Vec::from_iter(loaded.value.host_nodes()), [0, 2, 3, 5]);
    let links = loaded.value.links().iter();
    let links = links.map(|(ends, link)| (*ends, link.rate.as_gbps(), link.delay.as_us(), link.faults.loss));
    let expected =
        [([0, 1], 100., 1., 0.), ([2, 1], 25., 2., 0.001), ([3, 1], 25., 3.33, 0.), ([1, 4], 400., 1., 0.)];
    assert_eq!(Vec::from_iter(links), expected);
}

#[test]
fn powertcps_header_and_line_breaks_change_nothing() {
    let expected = topology_in(LINKS).unwrap().value;
    for content in [LINKS.replace("6 2 4", "6 2 1 4"), LINKS.replace('\n', " "), LINKS.replace(' ', "\n")] {
        assert_eq!(topology_in(content).unwrap().value.links(), expected.links());
    }
}

#[test]
fn two_hosts_need_no_switch() {
    let pair = topology_in("2 0 1\n\n0 1 10Gbps 1us 0").unwrap().value;
    assert_eq!((pair.hosts(), pair.links().len()), (2, 1));
}

#[test]
fn links_past_the_count_are_ignored_and_that_is_stated() {
    let loaded =
        topology_in(LINKS.replace("6 2 4", "6 2 2") + "99 98 1Gbps 1us 0\n2 racks in all\n").unwrap();
    assert_eq!(loaded.value.links().len(), 2);
    assert_assumes(&loaded, &["links is 2, so the 3 after"]);
}

#[test]
fn bad_link_lists_are_refused_at_their_line() {
    for (from, to, line, words) in [
        ("6 2 4", "6 2 5", 6, "link 5 of the 5 declared"),
        ("6 2 4", "6 7 4", 1, "number of switches"),
        ("6 2 4", "6 6 4", 1, "no hosts"),
        ("6 2 4", "4000000000 2 4", 1, "limit of 100000"),
        ("6 2 4", "6 2 1e18", 1, "limit of 500000"),
        ("\n1 4\n", "\n1 1\n", 2, "listed twice"),
        ("\n1 4\n", "\n1 6\n", 2, "no node \"6\""),
        ("2 1 25", "2 9 25", 4, "no node \"9\""),
        ("2 1 25", "2 2 25", 4, "to itself"),
        ("25Gbps", "25G", 4, "a rate such as"),
        ("25Gbps", "0Gbps", 4, "1 Mb/s"),
        ("0.002ms", "2", 4, "with its unit"),
        ("0.002ms", "1e30s", 4, "100 ms"),
        ("0.001\n", "1.5\n", 4, "from 0 to 1"),
        (" 0.001\n", "\n", 4, "from 0 to 1"),
    ] {
        assert_refused_at(topology_in(LINKS.replace(from, to)), line, words);
    }
}

#[test]
fn tiers_are_wired_with_their_bundles_and_speeds() {
    let loaded = topology_in(TIERS).unwrap();
    assert_assumes(&loaded, &[]);
    let tree = loaded.value;
    assert_eq!((tree.hosts(), tree.spines()), (16, vec![24, 25, 26, 27]));
    assert_eq!(neighbours(&tree, 18), [8, 9, 10, 11, 22, 22, 23, 23]);
    assert_eq!(neighbours(&tree, 23), [18, 18, 19, 19, 25, 25, 27, 27]);
    assert_eq!(tree.links().last().unwrap().1.rate, Rate::from_gbps(50));
    assert_eq!(tree.round_trip(0, 15, 0, 0), Some(Time::from_ns(4 * 3500)));
    assert_eq!(topology_in(TIERS.to_uppercase()).unwrap().value.links(), tree.links());
}

#[test]
fn each_switch_on_a_route_adds_its_latency_once() {
    let slow = TIERS
        .replace("Tier 0", "Tier 0\nSwitch_Latency_ns 101\nQueue_Up 9000")
        .replace("Tier 2", "Tier 2\nSwitch_Latency_ns 7");
    let loaded = topology_in(slow).unwrap();
    assert_assumes(&loaded, &["Queue_Up", "latency"]);
    let one_way = |to| loaded.value.round_trip(0, to, 0, 0).unwrap().0 / 2000;
    assert_eq!([1, 4, 15].map(one_way), [2000 + 101, 3000 + 202, 7000 + 209]);
}

#[test]
fn tiers_that_disagree_are_refused_at_the_key() {
    for (from, to, line, words) in [
        ("Nodes 16", "Nodes 17", 1, "multiple of 8"),
        ("Nodes 16", "Nodes 9e12", 1, "limit of 100000"),
        ("Nodes 16", "Nodes 24", 18, "Radix_Down in tier 2 must be 6"),
        ("Tiers 3", "Tiers 2", 2, "tier 2 is described"),
        ("Tiers 3", "Tiers 1", 2, "2 or 3"),
        ("Podsize 8", "Podsize 0", 3, "cannot be 0"),
        ("Podsize 8", "Bundle 1", 3, "must follow a Tier"),
        ("Tier 2", "Tier 1", 16, "twice"),
        ("Oversubscribed 2", "Oversubscribed 4", 14, "400 Gb/s down to its 200 Gb/s up"),
        ("Oversubscribed 2", "Oversubscribed two", 14, "value of Oversubscribed"),
        ("Oversubscribed 2", "Oversubscibed 2", 14, "not a key"),
        ("Oversubscribed 2", "Bundle 2", 14, "twice"),
        ("Oversubscribed 2", "stray words stand here", 14, "expected a key"),
        ("Downlink_Latency_ns 500\n", "", 9, "Downlink_Latency_ns in tier 1 is missing"),
        ("ns 2000", "ns 2000\nSwitch_Latency 500 ns", 21, "not a key"),
        ("ns 2000", "ns 2000\nSwitch_Latency_ns 1 us per hop", 21, "one whole number"),
        ("ns 2000", "ns 2000\nRadix_Up 2", 21, "leads nowhere"),
    ] {
        assert_refused_at(topology_in(TIERS.replace(from, to)), line, words);
    }
}
