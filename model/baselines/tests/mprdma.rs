//! MP-RDMA on its paper's testbed: 40 Gb/s, four paths, a round trip of 12 us and marks from 20 KB.

use plait_baselines::mprdma::{MpRdma, Options};
use plait_fabric::sim::{Fate, Flow, Run, Setup, Simulation, Totals, Workload};
use plait_fabric::{Link, Queues, Rate, Time, Topology};

const LINK: Link = Link::new(Rate::from_gbps(40), Time::from_ns(1400));
/// The paper's runs last seconds, and the paths take milliseconds to settle.
const TRAFFIC: u64 = 500_000_000;

/// Two racks of five hosts, with `change` applied to each of the four paths between them.
fn testbed(change: impl Fn(usize, &mut Link)) -> Setup {
    let mut topology = Topology::leaf_spine(2, 5, &[LINK; 4]);
    for ([from, to], link) in topology.links_mut() {
        *link = LINK;
        if from == 10 {
            change(to - 12, link);
        }
    }
    topology.queues = Queues { mark_from: 20_000, mark_all: 20_000, ..topology.queues };
    let mut setup = Setup::new(topology);
    (setup.framing.mtu, setup.switches.pfc, setup.switches.full_rate) = (1024, true, None);
    setup
}

/// The sum of the flows' rates on the wire in Gb/s, and the counts.
fn run(setup: &Setup, flows: u32, options: Options) -> (f64, Totals) {
    let size = TRAFFIC / u64::from(flows);
    let flows = (0..flows).map(|host| Flow::new(host, host + 5, size, Time::ZERO)).collect();
    let workload = Workload { flows, ..Workload::default() };
    let mut simulation = Simulation::<MpRdma>::new(setup, &workload, options).unwrap();
    simulation.run_until(Time::NEVER);
    assert!(simulation.flows().iter().all(|flow| flow.fate == Fate::Finished), "{:?}", simulation.flows());
    let bits = 8.0 * size as f64 * f64::from(setup.framing.full()) / f64::from(setup.framing.mtu);
    let rate = simulation.flows().iter().map(|flow| bits / flow.duration.as_us() / 1000.0).sum();
    println!("{rate:.1} Gb/s, {:?}", simulation.totals());
    (rate, simulation.totals())
}

#[test]
fn one_flow_fills_its_link_and_resends_nothing() {
    let setup = testbed(|_, _| {});
    let (rate, totals) = run(&setup, 1, Options::new(&setup));
    assert!(rate > 39.5 && totals.retransmits == 0);
}

/// The paper measures 150.68 Gb/s.
#[test]
fn five_flows_fill_four_paths() {
    let setup = testbed(|_, _| {});
    assert!(run(&setup, 5, Options::new(&setup)).0 > 150.0);
}

/// The paper measures about 38 Gb/s.
#[test]
fn a_flow_leaves_three_lossy_paths_for_the_sound_one() {
    for loss in [0.005, 0.01, 0.1] {
        let setup = testbed(|path, link| link.faults.loss = if path > 0 { loss } else { 0.0 });
        assert!(run(&setup, 1, Options::new(&setup)).0 > 37.0);
    }
}

/// The paper is 3.94% under the ideal of 121 Gb/s.
#[test]
fn a_slow_path_is_pruned() {
    let setup = testbed(|path, link| link.rate = Rate::from_gbps(if path == 0 { 1 } else { 40 }));
    let (pruned, few) = run(&setup, 5, Options::new(&setup));
    let (unpruned, many) = run(&setup, 5, Options::new(&setup).without_pruning());
    assert!(pruned > 0.93 * 121.0 && unpruned < pruned);
    assert!(many.bitmap_overflows > 2 * few.bitmap_overflows);
}

#[test]
fn an_empty_bitmap_is_refused() {
    assert!(Options::default().with_bitmap(0).is_err());
}
