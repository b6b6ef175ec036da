//! Stalls in a lossless fat tree, and what they cost jobs that wait at barriers.

use plait_fabric::Time;
use plait_fabric::sim::Setup;
use plait_lab::{Experiment, Infiniband, TierStalls, Traffic, Transport, Trial};
use plait_report::{Axis, Figure, HeatMap, Page, rounded};

use super::results::Measure;
use super::{Bench, Study};
use crate::charts::FORCED_IDLE;
use crate::console::Error;
use crate::sim::stalls::{INTERVAL, heat_map};
use crate::units::{bytes, span};

pub const STUDY: Study = Study {
    name: "stalls",
    title: "Stalls in a lossless fat tree",
    source: "\"A measurement study of congestion in an InfiniBand network\", TMA 2017",
    run,
};

const SCHEMES: [(&str, Transport); 3] = [
    ("One path, no control", Transport::Ib),
    ("One path, DCQCN", Transport::Dcqcn),
    ("plait", Transport::Plait),
];
const RANKS: u32 = 16;
const SIZE: u64 = 1_000_000;
const BUFFER: u64 = 128 * 1024;
const JOBS: &str = "Jobs";
const TIERS: &str = "Tiers";
const ROUND: Measure = ("round_us", "Round (µs)");
const UNSTALLED: Measure = ("unstalled_round_us", "With no stalls (µs)");
const COST: Measure = ("cost_percent", "Cost of stalls (%)");
const FITF: Measure = ("fitf_percent", FORCED_IDLE);
const STALLED: Measure = ("stalled_percent", "Intervals with a stall (%)");

#[derive(Clone, Copy)]
struct Shape {
    topology: &'static str,
    rounds: u32,
    gathering: u32,
}

/// Up to the end of the last job that does not gather.
struct Measured {
    round_us: f64,
    tiers: Vec<TierStalls>,
    map: HeatMap,
}

fn run(bench: &mut Bench, mut page: Page) -> Result<Page, Error> {
    let shape = bench.pick(
        Shape { topology: "fat-tree:8", rounds: 6, gathering: 1 },
        Shape { topology: "fat-tree:16", rounds: 10, gathering: 8 },
    );
    bench.seeds = bench.pick(vec![1], vec![1, 2, 3]);
    let cases = Vec::from_iter(bench.seeds.iter().flat_map(|&seed| SCHEMES.map(|scheme| (seed, scheme))));
    let runs = Vec::from_iter(
        cases.iter().flat_map(|&case| [BUFFER, Setup::MAX_BUFFER].map(|buffer| (case, buffer))),
    );
    let measured = bench.run_all(&runs, |&((seed, scheme), buffer)| measure(shape, scheme, buffer, seed))?;
    for (&(_, (scheme, _)), [real, unstalled]) in cases.iter().zip(measured.as_chunks().0) {
        if unstalled.tiers.iter().any(|tier| tier.fitf > 0.0) {
            return Err(Error::failed(format!("{scheme} stalls even with the largest buffers")));
        }
        let cost = 100.0 * (real.round_us / unstalled.round_us - 1.0);
        for (measure, figure) in [(ROUND, real.round_us), (UNSTALLED, unstalled.round_us), (COST, cost)] {
            bench.results.add([JOBS, scheme, ""], measure, figure);
        }
        for TierStalls { tier, fitf, stalled_share, .. } in &real.tiers {
            bench.results.add([TIERS, scheme, tier], FITF, 100.0 * fitf);
            bench.results.add([TIERS, scheme, tier], STALLED, 100.0 * stalled_share);
        }
    }

    page = page.heading("What stalls cost");
    for (scheme, _) in SCHEMES {
        let [round, cost] =
            [ROUND, COST].map(|measure| rounded(bench.results.slice(JOBS, measure).value(scheme, "")));
        page = bench.find(page, format!("{scheme}: a round takes {round} µs, to which stalls add {cost}%."));
    }
    let slices = [FITF, STALLED].map(|measure| bench.results.slice(TIERS, measure));
    let figure =
        Figure::new("Stalls by tier", 1, slices.iter().map(|slice| slice.plot("Ports", Axis::linear)));
    page = page
        .table(&bench.results.table(JOBS, &[ROUND, UNSTALLED, COST]))
        .heading("Where they are")
        .figure(&figure);
    page = page.table(&slices[0].table(FITF.1)).table(&slices[1].table(STALLED.1)).heading("When they are");
    page = measured.iter().step_by(2).take(SCHEMES.len()).fold(page, |page, run| page.heat_map(&run.map));
    let Shape { topology, rounds, gathering } = shape;
    Ok(page.heading("Method").paragraph(&format!(
        "{topology}, with credits and {} for each ingress. The hosts are dealt at random into jobs of {RANKS}. In each of \
         {rounds} rounds every rank sends {} to another, and the job then waits for all. {gathering} of the jobs instead \
         send everything to one rank. Only the others are timed, and the counters are read every {} until the last of \
         them ends. The same run with buffers too large to fill shares its links in the same way, but never stalls.",
        bytes(BUFFER),
        bytes(SIZE),
        span(INTERVAL.as_us()),
    )))
}

fn measure(
    shape: Shape,
    (scheme, transport): (&str, Transport),
    buffer: u64,
    seed: u64,
) -> Result<Measured, String> {
    let Shape { topology, rounds, gathering } = shape;
    let experiment = Experiment {
        topology: Some(topology.to_owned()),
        traffic: Traffic::Pattern { pattern: format!("jobs:{RANKS}x{rounds}x{gathering}"), size: SIZE },
        credits: true,
        infiniband: Infiniband { threshold: Some(0), ..Infiniband::default() },
        buffer: Some(buffer),
        transport,
        seed,
        ..Experiment::default()
    };
    let mut trial = experiment.prepare().map_err(|error| error.to_string())?;
    trial.sample_stalls(INTERVAL).map_err(|error| error.to_string())?;
    let summary = trial.run(|_| ());
    let stalls =
        trial.stalls().filter(|_| summary.verified).ok_or(format!("{scheme} left flows unfinished"))?;
    let ends = &job_ends(&trial, rounds)[gathering as usize..];
    let last = Time(ends.iter().map(|end| end.0.next_multiple_of(INTERVAL.0)).max().unwrap_or_default());
    Ok(Measured {
        round_us: ends.iter().map(|end| end.as_us()).sum::<f64>() / (ends.len() as f64 * f64::from(rounds)),
        tiers: stalls.by_tier(last),
        map: heat_map(&format!("{scheme}: forced idle time (%)"), stalls, last).reaching(100.0),
    })
}

/// Each job has a barrier for each round, and they are numbered job by job.
fn job_ends(trial: &Trial, rounds: u32) -> Vec<Time> {
    let mut ends = vec![Time::ZERO; trial.workload().triggers.len() / rounds as usize];
    for (barrier, result) in trial.flows().filter_map(|(flow, result)| Some((flow.on_sent?, result))) {
        let end = &mut ends[(barrier / rounds) as usize];
        *end = (result.start + result.duration).max(*end);
    }
    ends
}
