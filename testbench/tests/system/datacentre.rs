//! Engines among packet-level hosts: two leaves of four hosts, and two spines.

use plait_fabric::packet::{Options, Plait};
use plait_fabric::sim::{
    self, Fate, Flow, Hybrid, Latencies, Preset, Run, Simulation, Start, Trigger, Workload,
};
use plait_fabric::{Link, Rate, Time, Topology};
use plait_testbench::{Datacentre, Engine, Failure, Fault, Setup};

/// One on each leaf.
const ENGINES: [u32; 2] = [0, 4];

fn fabric() -> sim::Setup {
    let mut fabric = sim::Setup::new(Topology::leaf_spine(2, 4, &[Link::EDGE; 2]));
    fabric.latencies = Latencies::ENGINE;
    fabric
}

fn flows(pairs: &[(u32, u32)], size: u64) -> Workload {
    let flows = pairs.iter().map(|&(source, destination)| Flow::new(source, destination, size, Time::ZERO));
    Workload { flows: flows.collect(), triggers: Vec::new() }
}

/// Engine to engine, engine to packet level and back, and packet level alone.
fn every_kind(size: u64) -> Workload {
    flows(&[(0, 4), (4, 1), (5, 0), (2, 6)], size)
}

fn build(
    fabric: &sim::Setup,
    workload: &Workload,
    hosts: &[u32],
    setup: &Setup,
) -> Result<Datacentre, Failure> {
    let network = Hybrid::new(fabric, workload, Options::default(), None, hosts).unwrap();
    Datacentre::new(network, fabric, workload, hosts, setup)
}

fn finish(fabric: &sim::Setup, workload: &Workload, setup: &Setup) -> Datacentre {
    let mut datacentre = build(fabric, workload, &ENGINES, setup).unwrap();
    assert_eq!(datacentre.run_until(Time::NEVER), None);
    assert_eq!(datacentre.halt(), None);
    assert!(datacentre.flows().iter().all(|flow| flow.fate == Fate::Finished), "{:?}", datacentre.flows());
    assert_eq!(datacentre.totals().placed_bytes, workload.flows.iter().map(|flow| flow.size).sum::<u64>());
    datacentre
}

fn model() -> Setup {
    Setup { engine: Engine::Model, ..Setup::default() }
}

#[test]
fn every_kind_of_flow_takes_as_long_as_at_packet_level() {
    let (fabric, workload) = (fabric(), every_kind(1_000_001));
    let mixed = finish(&fabric, &workload, &Setup::default());
    let mut plain = Simulation::<Plait>::new(&fabric, &workload, Options::default()).unwrap();
    plain.run_until(Time::NEVER);
    for (mixed, plain) in mixed.flows().iter().zip(plain.flows()) {
        let ratio = mixed.duration.as_us() / plain.duration.as_us();
        assert!((0.95..1.05).contains(&ratio), "{mixed:?} against {plain:?}");
    }
    assert_eq!(mixed.totals().data_packets, plain.totals().data_packets);
}

#[test]
fn flows_survive_faulty_links_under_a_preset() {
    let mut fabric = fabric().with_preset(Preset::Htsim).unwrap();
    fabric.framing.mtu = 1024;
    for (_, link) in fabric.topology.links_mut() {
        (link.faults.loss, link.faults.corrupt, link.faults.duplicate) = (0.005, 0.005, 0.01);
    }
    let totals = finish(&fabric, &every_kind(300_000), &Setup::default()).totals();
    assert!(totals.dropped() > 10 && totals.retransmits >= totals.dropped() / 2, "{totals:?}");
}

#[test]
fn incast_on_an_engine_survives_trimming_and_loses_nothing_with_pfc() {
    let workload = flows(&[(1, 0), (2, 0), (3, 0), (4, 0), (5, 0), (6, 0)], 200_000);
    let mut fabric = fabric().with_preset(Preset::Htsim).unwrap();
    fabric.switches.trim = true;
    assert!(finish(&fabric, &workload, &Setup::default()).totals().trimmed > 10);
    (fabric.switches.trim, fabric.switches.pfc) = (false, true);
    let totals = finish(&fabric, &workload, &Setup::default()).totals();
    assert!(totals.pauses > 0 && totals.dropped() == 0, "{totals:?}");
}

#[test]
fn a_paused_engine_stops_sending() {
    let mut fabric = fabric();
    fabric
        .topology
        .links_mut()
        .filter(|(ends, _)| ends[0] == 1)
        .for_each(|(_, link)| link.rate = Rate::from_gbps(10));
    (fabric.switches.pfc, fabric.switches.shared_buffer) = (true, Some(300_000));
    let workload = flows(&[(0, 1); 8], 60_000);
    let totals = finish(&fabric, &workload, &model()).totals();
    assert!(totals.pauses > 0 && totals.dropped() == 0, "{totals:?}");
}

#[test]
fn the_clock_stands_still_between_flows() {
    let mut workload = flows(&[(0, 5), (0, 5), (5, 0)], 0);
    workload.flows[0].start = Start::At(Time::from_us(2_000_000));
    workload.flows[1].start = Start::At(Time::from_us(50_000_000));
    let datacentre = finish(&fabric(), &workload, &Setup::default());
    assert_eq!(datacentre.flows()[0].duration, datacentre.flows()[1].duration);
    assert!(datacentre.cycle() < 20_000, "{}", datacentre.cycle());
}

#[test]
fn engines_release_triggers_at_both_ends() {
    let mut workload = flows(&[(1, 0), (0, 4), (4, 1)], 10_000);
    workload.triggers = vec![Trigger::Barrier(1); 2];
    (workload.flows[0].on_received, workload.flows[1].start) = (Some(0), Start::Trigger(0));
    (workload.flows[1].on_sent, workload.flows[2].start) = (Some(1), Start::Trigger(1));
    let datacentre = finish(&fabric(), &workload, &model());
    let &[first, second, third] = datacentre.flows() else { panic!("there are three flows") };
    assert!(Time::ZERO < second.start && second.start < first.duration);
    assert_eq!(third.start, second.start + second.duration);
}

#[test]
fn more_flows_than_qps_take_turns() {
    finish(&fabric(), &flows(&[(0, 4), (5, 0)].repeat(600), 100), &model());
}

#[test]
fn results_do_not_depend_on_how_often_they_are_read() {
    let (fabric, workload) = (fabric(), every_kind(50_000));
    let mut watched = build(&fabric, &workload, &ENGINES, &model()).unwrap();
    (1..).map(|step| watched.run_until(Time::from_ns(333) * step)).find(Option::is_none);
    assert_eq!(watched.flows(), finish(&fabric, &workload, &model()).flows());
}

#[test]
fn a_bug_in_an_engine_halts_the_run_and_names_its_host() {
    let setup = Setup { planted_bug: Some(1000), ..Setup::default() };
    let mut datacentre = build(&fabric(), &flows(&[(1, 4)], 50_000), &ENGINES, &setup).unwrap();
    assert_eq!(datacentre.run_until(Time::NEVER), None);
    let Some(Failure::Check { nic: 4, fault, .. }) = datacentre.failure() else {
        panic!("{:?}", datacentre.failure())
    };
    assert_eq!(matches!(fault, Fault::Mismatch { .. }), setup.engine == Engine::Cosim);
    assert_eq!(datacentre.flows()[0].fate, Fate::Running);
}

#[test]
fn what_an_engine_cannot_do_is_refused() {
    let refusal = |change: fn(&mut sim::Setup), size, hosts: &[u32]| {
        let mut fabric = fabric();
        change(&mut fabric);
        build(&fabric, &every_kind(size), hosts, &model()).err().unwrap().to_string()
    };
    assert!(refusal(|fabric| fabric.framing.mtu = 1000, 1, &[0]).ends_with("or 4096, not 1000"));
    let slow = |fabric: &mut sim::Setup| fabric.topology.links_mut().for_each(|(_, link)| link.rate.0 /= 4);
    assert!(refusal(slow, 1, &[0]).ends_with("host 0's link at 25"));
    assert!(
        refusal(|fabric| fabric.topology.join(0, 9, Link::EDGE).unwrap(), 1, &[0]).ends_with("host 0 has 2")
    );
    assert!(refusal(|_| (), 1, &[8]).ends_with("node 8 is not a host"));
    assert!(refusal(|_| (), 1, &[1, 1]).ends_with("host 1 is listed twice"));
    assert!(refusal(|_| (), 2 << 30, &[1]).contains("flow 1 is over 1 GiB"));
}
