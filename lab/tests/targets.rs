//! plait against its datacentre targets, with its defaults, on ECMP switches without PFC.
//!
//! The flow files are not part of the repository. They are looked for in `../shared/data/bench`.
//! `cargo test --release -p plait-lab --test targets -- --include-ignored --nocapture` prints the tables.

use std::io::{self, Write};
use std::path::Path;

use plait_fabric::{Rate, Time};
use plait_lab::{Bitmap, Experiment, Headers, Preset, Routing, SlowSpines, Summary, Traffic, Transport};
use rayon::prelude::*;

const SLOW_SPINES: Option<SlowSpines> = Some(SlowSpines { count: 2, rate: Rate::from_gbps(25) });
/// 32 flows of 2 MB through one link, and a round trip.
const IDEAL_INCAST_US: f64 = 5209.0;

/// The same experiment over some seeds. Every flow must finish.
struct Runs(Vec<Summary>);

impl Runs {
    fn of(experiment: &Experiment, seeds: u64) -> Self {
        let run = |seed| Experiment { seed, ..experiment.clone() }.run().unwrap();
        let runs: Vec<_> = (1..=seeds).into_par_iter().map(run).collect();
        assert!(runs.iter().all(|run| run.verified && run.unfinished == 0), "{experiment:?}");
        Self(runs)
    }

    /// The least, the median and the greatest.
    fn range(&self, figure: impl Fn(&Summary) -> f64) -> [f64; 3] {
        let mut figures = Vec::from_iter(self.0.iter().map(figure));
        figures.sort_by(f64::total_cmp);
        let last = figures.len() - 1;
        [figures[0], figures[last / 2].midpoint(figures[last.div_ceil(2)]), figures[last]]
    }
}

/// A figure's name, its decimals, and the range that plait's median must be in.
struct Target(&'static str, usize, fn(&Summary) -> f64, std::ops::RangeInclusive<f64>);

/// Holds plait to its targets. Beside it go the same with its real headers and DMA, and a rival.
fn check(experiment: &Experiment, seeds: u64, rival: Option<Experiment>, targets: &[Target]) {
    let real =
        Experiment { headers: Some(Headers::Plait), dma_latency: Time::from_us(1), ..experiment.clone() };
    let plait = Runs::of(experiment, seeds);
    let others = rival.map(|rival| [Runs::of(&real, seeds), Runs::of(&rival, seeds)]);
    for Target(name, decimals, figure, allowed) in targets {
        let [least, median, most] = plait.range(figure);
        let beside = others.iter().flatten().map(|runs| format!(" {:.decimals$} |", runs.range(figure)[1]));
        let range = format!("{least:.decimals$} to {most:.decimals$}");
        println!("| {name} | {median:.decimals$} | {range} |{}", String::from_iter(beside));
        assert!(allowed.contains(&median), "{name}: the median is {median}, which is not in {allowed:?}");
    }
}

fn on_file(preset: Preset, name: &str) -> Option<Experiment> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data/bench").join(name);
    if !path.exists() {
        #[allow(clippy::explicit_write, reason = "`eprintln!` is hidden when the test passes")]
        writeln!(io::stderr(), "SKIPPED: there is no {}", path.display()).unwrap();
        return None;
    }
    let traffic = Traffic::File { path, start_unit: None };
    Some(Experiment { preset: Some(preset), traffic, ..Experiment::default() })
}

fn last(run: &Summary) -> f64 {
    run.fct_us.unwrap().max
}

fn check_beside_nscc(experiment: &Experiment, targets: &[Target]) {
    let nscc = Experiment { transport: Transport::Nscc, trim: true, ..experiment.clone() };
    check(experiment, 20, Some(nscc), targets);
}

#[test]
fn permutation_ends_by_200_us_and_by_190_with_trimming() {
    let Some(plain) = on_file(Preset::Htsim, "perm_128n_128c_2MB.cm") else { return };
    check_beside_nscc(&plain, &[Target("Permutation: last flow, µs", 1, last, 0.0..=200.0)]);
    let trimming = Experiment { trim: true, ..plain };
    check_beside_nscc(&trimming, &[Target("The same with `--trim`", 1, last, 0.0..=190.0)]);
}

#[test]
fn permutation_over_two_slow_spines_ends_by_250_us() {
    let Some(healthy) = on_file(Preset::Htsim, "perm_128n_128c_2MB.cm") else { return };
    let degraded = Experiment { degrade_spines: SLOW_SPINES, ..healthy };
    check_beside_nscc(&degraded, &[Target("Two spines at 25 Gb/s: last flow, µs", 1, last, 0.0..=250.0)]);
}

#[test]
fn incast_is_near_ideal_and_fair_and_drops_little() {
    let Some(incast) = on_file(Preset::Htsim, "incast_32to1_2MB.cm") else { return };
    let over_ideal = |run: &Summary| 100.0 * (last(run) / IDEAL_INCAST_US - 1.0);
    let dropped = |run: &Summary| 100.0 * (run.dropped + run.trimmed) as f64 / run.data_packets as f64;
    let fairness = |run: &Summary| 100.0 * run.fct_us.unwrap().min / last(run);
    let targets = [
        Target("32:1 incast: last flow, % over ideal", 1, over_ideal, -3.0..=3.0),
        Target("Packets dropped or trimmed, %", 1, dropped, 0.0..=15.0),
        Target("First flow's time, % of the last's", 0, fairness, 80.0..=100.0),
    ];
    check_beside_nscc(&incast, &targets);
}

#[test]
fn trimmed_packets_are_each_sent_again_once() {
    let trimming = Experiment {
        preset: Some(Preset::Htsim),
        trim: true,
        degrade_spines: SLOW_SPINES,
        ..Experiment::default()
    };
    let run = trimming.run().unwrap();
    assert!(run.verified && run.trimmed > 100 && run.timeouts == 0, "{run:?}");
    assert!(run.needless_retransmits < run.trimmed / 20, "{run:?}");
}

#[test]
fn probes_do_not_crowd_out_data_on_a_slow_path_of_two_links() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rack.txt");
    std::fs::write(&path, "3 1 2\n2\n0 2 1Gbps 1us 0\n1 2 1Gbps 1us 0\n").unwrap();
    let topology = Some(path.display().to_string());
    let run =
        Experiment { topology, mtu: Some(1000), loss: Some(0.01), ..Experiment::default() }.run().unwrap();
    // Both hosts send, so each link also carries feedback: 0.82 Gb/s is all that is left.
    assert!(run.flow_goodput_gbps.unwrap() > 0.7, "{run:?}");
}

fn alistorage(seeds: u64, with_rival: bool) {
    let Some(file) = on_file(Preset::Conweave, "alistorage_128_load50_flow.txt.gz") else { return };
    let experiment = Experiment { warmup: Time::from_us(5000), ..file };
    let rival = Experiment { transport: Transport::Irn, routing: Routing::ConWeave, ..experiment.clone() };
    let targets = [
        Target("AliStorage: mean slowdown", 2, |run| run.slowdown.unwrap().mean, 1.0..=1.3),
        Target("99th percentile", 2, |run| run.slowdown.unwrap().p99, 1.0..=3.2),
    ];
    check(&experiment, seeds, with_rival.then_some(rival), &targets);
}

#[test]
fn alistorage_flows_are_slowed_little() {
    alistorage(1, false);
}

#[test]
#[ignore = "simulates 36 million packets"]
fn alistorage_over_three_seeds() {
    alistorage(3, true);
}

/// A further aim, 1.35 times MP-RDMA's goodput, is missed. docs/results.md gives the figure and says that
/// the aim is beyond even an unhindered run; this holds plait to both statements.
#[test]
#[ignore = "simulates 180 million packets"]
fn websearch_over_slow_spines_with_a_small_bitmap_is_far_ahead_of_dcqcn_and_behind_mprdma() {
    let (workload, duration) = ("websearch".to_owned(), Time::from_us(20_000));
    let plait = Experiment {
        preset: Some(Preset::Conweave),
        traffic: Traffic::Poisson { workload, size_unit: None, load: 0.3, duration },
        degrade_spines: SLOW_SPINES,
        bitmap: Some(Bitmap::Packets(64)),
        span: Some(256),
        ..Experiment::default()
    };
    let lossless = |transport, routing| Experiment { transport, routing, pfc: true, ..plait.clone() };
    let measure = |name: &str, experiment: &Experiment| {
        let runs = Runs::of(experiment, 3);
        let [least, goodput, most] = runs.range(|run| run.large_flow_goodput_gbps.unwrap());
        let share = |count: fn(&Summary) -> u64| {
            runs.range(|run| 100.0 * count(run) as f64 / run.data_packets as f64)[1]
        };
        let (spurious, needless) =
            (share(|run| run.spurious_retransmits), share(|run| run.needless_retransmits));
        println!("| {name} | {goodput:.1} | {least:.1} to {most:.1} | {spurious:.2} | {needless:.2} |");
        (goodput, spurious)
    };
    let (goodput, spurious) = measure("plait", &plait);
    let real = Experiment { headers: Some(Headers::Plait), dma_latency: Time::from_us(1), ..plait.clone() };
    measure("plait, real headers and DMA", &real);
    let unhindered = Experiment { degrade_spines: None, bitmap: None, ..plait.clone() };
    let (ceiling, _) = measure("plait, no slow spines and a bitmap of 256", &unhindered);
    let (mprdma, _) = measure("MP-RDMA + PFC", &lossless(Transport::MpRdma, Routing::Ecmp));
    let (conweave, _) = measure("DCQCN + ConWeave + PFC", &lossless(Transport::Dcqcn, Routing::ConWeave));
    let (dcqcn, _) = measure("DCQCN + PFC", &lossless(Transport::Dcqcn, Routing::Ecmp));
    assert!(spurious < 1.0 && goodput >= 1.5 * conweave.max(dcqcn));
    assert!(goodput >= 0.87 * mprdma && ceiling < 1.35 * mprdma);
}
