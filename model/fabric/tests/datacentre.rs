//! The transport on 128 hosts: 16 leaves of 8, 8 spines, 120 KB queues, flows of 2 MB and no host latency.
//!
//! `cargo test -p plait-fabric --test datacentre -- --ignored --nocapture` prints the table of 20 seeds.

use plait_fabric::packet::{Flow, Latencies, Report, Simulation};
use plait_fabric::{Link, Rate, Time, Topology};
use plait_transport::Settings;
use plait_wire::host::{Counter, Register};
use plait_wire::{DATA_OVERHEAD, Mtu, Psn};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

const HOSTS: usize = 128;
const SEEDS: u64 = 20;

/// A figure that must stay under a limit.
struct Target {
    name: &'static str,
    limit: f64,
    measure: fn(u64) -> f64,
}

const PERMUTATION: Target =
    Target { name: "Permutation: last flow ends, us", limit: 210.0, measure: |seed| permutation(0, seed) };
const DEGRADED: Target =
    Target { name: "The same, two spines at 25 Gb/s", limit: 265.0, measure: |seed| permutation(2, seed) };
const INCAST: Target = Target { name: "32:1 incast: packets dropped, %", limit: 15.0, measure: incast };

fn simulate(slow_spines: usize, pairs: impl Iterator<Item = (usize, usize)>, rng: &mut Pcg64Mcg) -> Report {
    let mut spines = [Link::EDGE; 8];
    spines[..slow_spines].fill(Link { rate: Rate::from_gbps(25), ..Link::EDGE });
    let mut topology = Topology::leaf_spine(16, 8, &spines);
    topology.queues.capacity = 120_000;
    let mut simulation = Simulation::new(&topology, Latencies::default(), rng.random());
    for (source, destination) in pairs {
        let rtt = topology.round_trip(
            source,
            destination,
            Mtu::MAX.bytes() as usize + DATA_OVERHEAD,
            DATA_OVERHEAD,
        );
        let seed = rng.random_range(0..=Register::QpSeed.max()) as u16;
        let settings =
            Settings { seed, ..Settings::for_path(Mtu::MAX, Rate::LINE.0, rtt.unwrap().ticks(), 0) };
        let first_psn = Psn::new(rng.random());
        simulation.add_flow(Flow {
            source,
            destination,
            settings,
            first_psn,
            size: 2_000_000,
            count: 1,
            immediate: false,
        });
    }
    assert!(!simulation.run_until(Time::from_us(100_000)), "the network never fell silent");
    let report = simulation.report();
    assert!(report.flows.iter().all(|flow| flow.verified), "{:?}", report.flows);
    assert_eq!(report.counter(Counter::RxBitmapOverflows), 0);
    report
}

/// When the last flow ends, with each host sending to one other and receiving from one.
fn permutation(slow_spines: usize, seed: u64) -> f64 {
    let mut rng = Pcg64Mcg::seed_from_u64(seed);
    let mut destinations = Vec::from_iter(0..HOSTS);
    // Sattolo's shuffle, which leaves no host sending to itself.
    (1..HOSTS).rev().for_each(|host| destinations.swap(host, rng.random_range(0..host)));
    let report = simulate(slow_spines, destinations.into_iter().enumerate(), &mut rng);
    report.flows.iter().map(|flow| flow.finished.unwrap()).max().unwrap().as_us()
}

/// Packets dropped for each hundred that the flows hold.
fn incast(seed: u64) -> f64 {
    let report = simulate(0, (0..32).map(|flow| (16 + 3 * flow, 0)), &mut Pcg64Mcg::seed_from_u64(seed));
    100.0 * report.dropped as f64 / report.counter(Counter::TxData) as f64
}

impl Target {
    /// The median and the worst of the first seeds.
    fn over(&self, seeds: u64) -> (f64, f64) {
        let mut figures = Vec::from_iter((1..=seeds).map(self.measure));
        figures.sort_by(f64::total_cmp);
        let last = figures.len() - 1;
        (figures[last / 2].midpoint(figures[last.div_ceil(2)]), figures[last])
    }

    fn check(&self) {
        let (median, _) = self.over(5);
        assert!(
            median < self.limit,
            "{}: the median is {median:.1}, and the limit {}",
            self.name,
            self.limit
        );
    }
}

#[test]
fn permutation_ends_by_210_us() {
    PERMUTATION.check();
}

#[test]
fn permutation_over_two_slow_spines_ends_by_265_us() {
    DEGRADED.check();
}

#[test]
fn incast_drops_under_15_percent() {
    INCAST.check();
}

#[test]
#[ignore = "prints the table of 20 seeds"]
fn medians_of_20_seeds_meet_the_targets() {
    println!("| Case | Limit | Median | Worst |\n|---|---|---|---|");
    let are_met = [PERMUTATION, DEGRADED, INCAST].map(|target| {
        let (median, worst) = target.over(SEEDS);
        println!("| {} | {} | {median:.1} | {worst:.1} |", target.name, target.limit);
        median < target.limit
    });
    assert_eq!(are_met, [true; 3]);
}
