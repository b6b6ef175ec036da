//! NSCC against htsim (`ultraethernet/uet-htsim` at 40ccb05), on htsim's own topology and traffic files.
//!
//! The files are not part of the repository. They are looked for in `../shared/data/bench`.
//! `cargo test -p plait-baselines --test nscc -- --nocapture` prints the figures.

use std::io::{self, Write};
use std::path::Path;

use plait_baselines::nscc::{Nscc, Options, PathChoice};
use plait_fabric::sim::{Fate, Flow, Preset, Run, Setup, Simulation, Workload};
use plait_fabric::{Link, Rate, Time, Topology};
use plait_workloads::{read_flows, topology};

const SEEDS: u64 = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Case {
    Permutation,
    Degraded,
    Incast,
}

/// Each is an average over the seeds.
#[derive(Clone, Copy, Debug, Default)]
struct Figures {
    mean_us: f64,
    max_us: f64,
    resent: f64,
}

fn measure(case: Case, paths: PathChoice, trim: bool) -> Option<Figures> {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/bench");
    if !data.is_dir() {
        // Unlike `eprintln!`, this is not hidden when the test passes.
        let mut stderr = io::stderr();
        writeln!(stderr, "SKIPPED: htsim's files are not in {}", data.display()).unwrap();
        return None;
    }
    let topology = topology(data.join("leaf_spine_128.topo")).unwrap().value;
    let file = if case == Case::Incast { "incast_32to1_2MB.cm" } else { "perm_128n_128c_2MB.cm" };
    let workload = read_flows(data.join(file), &topology, None).unwrap().value;
    let mut setup = Setup::new(topology).with_preset(Preset::Htsim).unwrap();
    setup.switches.trim = trim;
    if case == Case::Degraded {
        setup.topology.degrade_spines(2, Rate::from_gbps(25)).unwrap();
    }
    let mut figures = Figures::default();
    for seed in 1..=SEEDS {
        setup.seed = seed;
        let run = finish(&setup, &workload, Options::new(&setup).with_paths(paths));
        let times = run.flows().iter().map(|flow| flow.duration.as_us() / SEEDS as f64);
        figures.mean_us += times.clone().sum::<f64>() / workload.flows.len() as f64;
        figures.max_us += times.fold(0.0, f64::max);
        figures.resent += run.totals().retransmits as f64 / SEEDS as f64;
    }
    Some(figures)
}

fn finish(setup: &Setup, workload: &Workload, options: Options) -> impl Run + use<> {
    let mut simulation = Simulation::<Nscc>::new(setup, workload, options).unwrap();
    simulation.run_until(Time::NEVER);
    assert!(simulation.flows().iter().all(|flow| flow.fate == Fate::Finished));
    simulation
}

/// Means must be within 10% and maxima within 20%. Resends must be within 30%, or one packet in 500.
fn compare(paths: PathChoice, trim: bool, htsim: [(Case, f64, f64, f64); 3]) {
    let mut misses = Vec::new();
    for (case, mean_us, max_us, resent) in htsim {
        let Some(ours) = measure(case, paths, trim) else { return };
        println!("{paths:?}, trim {trim}, {case:?}: {ours:.0?}; htsim {mean_us}, {max_us}, {resent}");
        let is_close = (ours.mean_us - mean_us).abs() < 0.1 * mean_us
            && (ours.max_us - max_us).abs() < 0.2 * max_us
            && (ours.resent - resent).abs() < (0.3 * resent).max(125.0);
        misses.extend((!is_close).then_some(case));
    }
    assert_eq!(misses, []);
}

#[test]
fn mixed_paths_with_trimming_agree_with_htsim() {
    let htsim = [
        (Case::Permutation, 184.0, 193.0, 5.0),
        (Case::Degraded, 222.0, 259.0, 1918.0),
        (Case::Incast, 4952.0, 5241.0, 1898.0),
    ];
    compare(PathChoice::Mixed, true, htsim);
}

#[test]
fn reps_with_trimming_agrees_with_htsim() {
    let htsim = [
        (Case::Permutation, 188.0, 200.0, 95.0),
        (Case::Degraded, 290.0, 418.0, 5050.0),
        (Case::Incast, 4947.0, 5241.0, 1903.0),
    ];
    compare(PathChoice::Reps, true, htsim);
}

/// htsim ran with `-disable_trim -sleek -queue_size_bdp_factor 1`.
#[test]
fn sleek_without_trimming_agrees_with_htsim() {
    let htsim = [
        (Case::Permutation, 184.0, 196.0, 47.0),
        (Case::Degraded, 264.0, 354.0, 5426.0),
        (Case::Incast, 4239.0, 5268.0, 7208.0),
    ];
    compare(PathChoice::Mixed, false, htsim);
}

fn one_flow(size: u64) -> Workload {
    Workload { flows: vec![Flow::new(0, 1, size, Time::ZERO)], ..Workload::default() }
}

#[test]
fn sleek_repairs_random_loss_with_few_timeouts() {
    let mut link = Link::EDGE;
    link.faults.loss = 0.005;
    let setup = Setup::new(Topology::parallel_paths(&[link; 4]));
    let totals = finish(&setup, &one_flow(50_000_000), Options::new(&setup)).totals();
    assert!(totals.dropped() > 30 && totals.timeouts < totals.dropped() / 10, "{totals:?}");
}

#[test]
fn the_sender_keeps_within_a_bitmap() {
    let setup = Setup::new(Topology::parallel_paths(&[Link::EDGE, Link::new(Rate::LINE, Time::from_us(9))]));
    let farthest = |options| {
        let run = finish(&setup, &one_flow(2_000_000), options);
        run.reordering().iter().rposition(|&count| count > 0).unwrap()
    };
    assert!(farthest(Options::new(&setup)) >= 16);
    assert_eq!(farthest(Options::new(&setup).with_bitmap(16).unwrap()), 15);
    assert!(Options::default().with_bitmap(0).is_err());
}
