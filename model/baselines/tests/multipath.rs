//! MP-RDMA and NSCC finish every flow, whatever the network.

use plait_baselines::mprdma::{self, MpRdma};
use plait_baselines::nscc::{self, Nscc, PathChoice};
use plait_fabric::sim::{Fate, Flow, Latencies, Run, Setup, Simulation, Transport, Workload};
use plait_fabric::{Faults, Link, Rate, Time, Topology};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

fn any<T: Copy>(rng: &mut impl Rng, choices: &[T]) -> T {
    *choices.choose(rng).unwrap()
}

/// A small leaf-spine with anything wrong on it, and flows that crowd one host.
fn draw(rng: &mut Pcg64Mcg) -> (Setup, Workload) {
    let rate = Rate(any(rng, &[10, 1000, 25_000, 100_000, 1_600_000]) * 1_000_000);
    let delay = Time::from_ns(any(rng, &[0, 1000, 1000, 50_000]));
    let mut topology = Topology::leaf_spine(2, 4, &[Link::EDGE; 4]);
    let faults = Faults {
        loss: any(rng, &[0.0, 0.0, 0.01, 0.05]),
        corrupt: any(rng, &[0.0, 0.01]),
        duplicate: any(rng, &[0.0, 0.05]),
        jitter: Time::from_us(any(rng, &[0, 0, 20])),
        fails_at: None,
    };
    // With a dead spine as well as the heaviest loss, two round trips in three would fail, and a flow can
    // be unlucky for longer than the simulator waits.
    let failure = any(rng, &[None, None, Some(Time::from_us(10))]).filter(|_| faults.loss < 0.05);
    for ([_, upper], link) in topology.links_mut() {
        *link = Link { rate, delay, faults };
        match upper {
            10 => link.rate = Rate(rate.0 / 8),
            11 => link.faults.fails_at = failure,
            _ => {}
        }
    }
    let mut setup = Setup::new(topology);
    setup.framing.mtu = any(rng, &[1, 256, 1000, 4096, 9000]);
    setup.topology.queues = setup.topology.queues.scaled(any(rng, &[0.1, 1.0]));
    (setup.switches.trim, setup.switches.pfc) = any(rng, &[(false, false), (true, false), (false, true)]);
    setup.switches.shared_buffer = setup.switches.pfc.then_some(500_000_000);
    (setup.latencies, setup.seed) = (any(rng, &[Latencies::default(), Latencies::ENGINE]), rng.random());
    let mtu = u64::from(setup.framing.mtu);
    let flows =
        (1..8).map(|host| Flow::new(host, 0, any(rng, &[0, 1, mtu, 9 * mtu + 1, 400 * mtu]), Time::ZERO));
    (setup, Workload { flows: flows.collect(), ..Workload::default() })
}

fn survives<T: Transport>(cases: u64, options: impl Fn(&Setup, &mut Pcg64Mcg) -> T::Shared) {
    for case in 0..cases {
        let rng = &mut Pcg64Mcg::seed_from_u64(case);
        let (setup, workload) = draw(rng);
        let mut run = Simulation::<T>::new(&setup, &workload, options(&setup, rng)).unwrap();
        run.run_until(Time::NEVER);
        let fates = Vec::from_iter(run.flows().iter().map(|flow| flow.fate));
        assert_eq!(fates, [Fate::Finished; 7], "case {case}: {:?}", run.totals());
    }
}

fn both_survive(cases: u64) {
    survives::<MpRdma>(cases, |setup, rng| match any(rng, &[None, Some(1), Some(64), Some(512)]) {
        Some(bitmap) => mprdma::Options::new(setup).with_bitmap(bitmap).unwrap(),
        None => mprdma::Options::new(setup).with_scaled_bitmap(),
    });
    survives::<Nscc>(cases, |setup, rng| {
        let options = nscc::Options::new(setup).with_paths(any(rng, &[PathChoice::Mixed, PathChoice::Reps]));
        match any(rng, &[None, None, Some(1), Some(32)]) {
            Some(bitmap) => options.with_bitmap(bitmap).unwrap(),
            None => options,
        }
    });
}

#[test]
fn every_flow_finishes_on_random_networks() {
    both_survive(150);
}

#[test]
#[ignore = "takes half a minute"]
fn every_flow_finishes_on_many_random_networks() {
    both_survive(3000);
}

#[test]
fn a_petabyte_flow_starts_at_line_rate() {
    fn placed<T: Transport<Shared: Default>>() -> u64 {
        let setup = Setup::new(Topology::parallel_paths(&[Link::EDGE; 2]));
        let workload =
            Workload { flows: vec![Flow::new(0, 1, Workload::MAX_SIZE, Time::ZERO)], triggers: vec![] };
        let mut run = Simulation::<T>::new(&setup, &workload, T::Shared::default()).unwrap();
        run.run_until(Time::from_us(1000));
        run.totals().placed_bytes
    }
    assert!(placed::<MpRdma>().min(placed::<Nscc>()) > 12_000_000);
}
