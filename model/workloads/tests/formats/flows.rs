//! The flow files of ns-3, and htsim's connection matrices.

use plait_fabric::Time;
use plait_fabric::sim::{Flow, Start, Trigger};
use plait_workloads::StartUnit;

use super::*;

#[test]
fn six_and_five_fields_give_the_same_exact_flows() {
    let expected = [
        Flow::new(0, 5, 1_000_000_000_000, Time::from_us(2_000_000)),
        Flow::new(7, 1, 4096, Time::from_ns(2_000_000_027)),
    ];
    for content in [FLOWS, &FLOWS.replace(" 100 ", " ").replace(" 101 ", " ")] {
        let loaded = flows_in(content).unwrap();
        assert_assumes(&loaded, &[]);
        assert_eq!(loaded.value.flows, expected);
    }
}

#[test]
fn flows_past_the_count_are_ignored_and_that_is_stated() {
    let loaded = flows_in(FLOWS.replacen('2', "1", 1) + "900 901 3 100 1 2\n").unwrap();
    assert_eq!(loaded.value.flows.len(), 1);
    assert_assumes(&loaded, &["flows is 1, so the 2 after"]);
}

#[test]
fn start_of_a_long_trace_is_read_without_the_rest() {
    let loaded = flows_in(FLOWS.to_owned() + &"1 2 3 100 4096 2.000000027\n".repeat(400_000)).unwrap();
    assert_eq!(loaded.value.flows.len(), 2);
    assert_assumes(&loaded, &["or more after that"]);
}

#[test]
fn priorities_and_empty_flows_are_stated() {
    let loaded = flows_in("2\n0 1 3 0 0\n1 0 4 9 0\n").unwrap();
    assert_eq!(loaded.value.flows[0].size, 1);
    assert_assumes(&loaded, &["priorities", "0 bytes"]);
}

#[test]
fn bad_flow_lists_are_refused_at_their_line() {
    for (from, to, line, words) in [
        ("2\n0", "3\n0", 3, "ends after 2 of the 3"),
        ("2\n0", "99999999999\n0", 1, "limit of 20000000"),
        ("2\n0", "0", 1, "number of flows, alone"),
        ("7 1", "7 8", 3, "node 8 of the topology is a switch"),
        ("7 1", "12 1", 3, "no host \"12\""),
        ("7 1", "4294967297 2", 3, "no host"),
        ("7 1", "7 7", 3, "sends to itself"),
        (" 101 ", " ", 3, "5 fields, and the first has 6"),
        ("027", "027 5", 3, "expected source"),
        ("4096", "-4096", 3, "a size in bytes"),
        ("4096", "40.96", 3, "whole number"),
        ("4096", "99999999999999999999999", 3, "over the limit"),
        ("2.000000027", "nan", 3, "start in seconds"),
        ("2.000000027", "1e300", 3, "limit of 100000 s"),
    ] {
        assert_refused_at(flows_in(FLOWS.replace(from, to)), line, words);
    }
}

#[test]
fn host_without_a_link_is_refused() {
    let topology = topology_in(LINKS).unwrap().value;
    assert_refused_at(in_file(FLOWS, |path| read_flows(path, &topology, None)), 2, "host 5 has no link");
}

#[test]
fn triggers_of_each_kind_join_their_flows() {
    let loaded = flows_in(MATRIX).unwrap();
    assert_assumes(&loaded, &["microseconds"]);
    let Workload { flows, triggers } = loaded.value;
    assert_eq!(triggers, [Trigger::Barrier(2), Trigger::Barrier(1), Trigger::Multishot]);
    let summary = |flow: &Flow| (flow.size, flow.start, flow.on_sent, flow.on_received);
    let expected = [
        (5_000_000_000, Start::At(Time::ZERO), Some(0), None),
        (10, Start::At(Time::from_ns(2500)), Some(0), Some(1)),
        (20, Start::Trigger(0), Some(2), None),
        (30, Start::Trigger(1), None, None),
        (40, Start::Trigger(2), None, None),
    ];
    assert_eq!(Vec::from_iter(flows.iter().map(summary)), expected);
}

#[test]
fn unit_of_start_is_given_or_else_inferred_and_stated() {
    for (start, unit, time, stated) in [
        ("0", None, Time::ZERO, &[][..]),
        ("100", None, Time::from_us(100), &["read as microseconds; --start-unit ps"]),
        ("1000000", None, Time::from_us(1), &["read as picoseconds; --start-unit us"]),
        ("100", Some(StartUnit::Picoseconds), Time(100), &[]),
        ("1000000", Some(StartUnit::Microseconds), Time::from_us(1_000_000), &[]),
    ] {
        let content = format!("Connections 1\nNodes 8\n0->1 start {start} size 1");
        let loaded = in_file(content, |path| read_flows(path, &built("leaf-spine:2x4x2"), unit)).unwrap();
        assert_eq!(loaded.value.first_start(), time);
        assert_assumes(&loaded, stated);
    }
}

#[test]
fn what_a_matrix_asks_and_the_simulator_does_not_do_is_stated() {
    let content = "Nodes 2\nConnections 2\nTriggers 1\ntrigger id 1 oneshot\n\
        0->1 id 1 msg start 0 size 5 send_done_trigger 1\n\
        0->1 id 1 msg 2 prio 9 start 0 size 6 send_done_trigger 1\n";
    let loaded = flows_in(content).unwrap();
    assert_eq!(Vec::from_iter(loaded.value.flows.iter().map(|flow| flow.size)), [5, 6]);
    assert_assumes(&loaded, &["for 2 hosts", "msg", "prio", "Oneshot trigger 1"]);
}

#[test]
fn bad_matrices_are_refused_at_their_line() {
    for (from, to, line, words) in [
        ("Connections 5", "Connections 6", 2, "Connections 6, but the file has 5"),
        ("Connections 5", "Connections 4", 8, "one more"),
        ("Connections 5", "Connections 1e15", 2, "limit of 20000000"),
        ("Connections 5", "Connections five", 2, "number of connections"),
        ("Triggers 3\n", "", 8, "no Triggers line"),
        ("Triggers 3", "Triggers 3\nFailures 1", 4, "Failures 1, but"),
        ("count 2\n", "count 2\nfailure switch_type AGG switch_id 0 link_id 0", 12, "--fail-link"),
        ("0->1", "O->1", 4, "a source host"),
        ("3->4", "3->9", 7, "is a switch"),
        ("3->4", "3 -> 4", 7, "expected a flow"),
        ("trigger 9 size", "trigger 8 size", 7, "trigger 8 is never declared"),
        ("trigger 9 size", "trigger 0 size", 7, "cannot be 0"),
        ("trigger 9 size", "size", 7, "either a start or a trigger"),
        ("size 30", "size 30 start 0", 7, "either a start or a trigger"),
        ("size 30", "size 30 size 30", 7, "twice"),
        ("size 30", "size", 7, "missing"),
        ("size 30", "size 0", 7, "at least 1 byte"),
        ("size 30", "bytes 30", 7, "not an attribute"),
        ("start 2.5", "start 1e99", 5, "limit of 100000 s"),
        ("id 9 oneshot", "id 4 oneshot", 10, "declared twice"),
        (" count 2", "", 11, "with a count"),
    ] {
        assert_refused_at(flows_in(MATRIX.replace(from, to)), line, words);
    }
}
