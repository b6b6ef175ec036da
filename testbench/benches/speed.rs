//! The speed of the cycle model and of lock step against the RTL's, and the memory of a 32 MB run.
//!
//! It exits with status 1 if a figure misses its target.

use std::fs;
use std::process::ExitCode;
use std::time::Instant;

use plait_testbench::{Engine, Message, Scenario, Setup, Traffic};

const ROUNDS: usize = 3;
const MOST_MEGABYTES: f64 = 300.0;
/// Each engine, and the least that its speed may be as a multiple of the first's.
const ENGINES: [(&str, Engine, Option<f64>); 3] = [
    ("RTL", Engine::Rtl, None),
    ("Cycle model", Engine::Model, Some(5.0)),
    ("Lock step", Engine::Cosim, Some(0.75)),
];

/// Cycles a second, with both NICs, their hosts and every check running.
fn speed(engine: Engine, bytes: u32) -> f64 {
    let scenario = Scenario::new(Setup { engine, ..Setup::default() }, Traffic::of(1, Message::write(bytes)));
    let started = Instant::now();
    let outcome = scenario.run().expect("the scenario is valid");
    assert!(outcome.failure.is_none(), "{outcome:?}");
    outcome.done.cycles as f64 / started.elapsed().as_secs_f64()
}

/// The most memory that this process has held, as Linux reports it.
fn peak_megabytes() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?;
    Some(kibibytes.parse::<f64>().ok()? * 1024.0 / 1e6)
}

fn main() -> ExitCode {
    speed(Engine::Cosim, 32_000_000);
    let peak = peak_megabytes().expect("/proc/self/status gives the peak memory");
    println!("Peak memory of 32 MB in lock step: {peak:.0} MB; the limit is {MOST_MEGABYTES}\n");
    let mut all_met = peak < MOST_MEGABYTES;

    // The engines take turns and each keeps its best, so that a busy moment does not skew a ratio.
    let mut best = [0.0; ENGINES.len()];
    for _ in 0..ROUNDS {
        best.iter_mut()
            .zip(ENGINES)
            .for_each(|(best, (_, engine, _))| *best = speed(engine, 8_000_000).max(*best));
    }
    println!("| Engine | Cycles a second | Times the RTL | Target |\n|---|---|---|---|");
    for ((name, _, target), speed) in ENGINES.into_iter().zip(best) {
        let ratio = speed / best[0];
        println!(
            "| {name} | {speed:.0} | {ratio:.2} | {} |",
            target.map(|least| least.to_string()).unwrap_or_default()
        );
        all_met &= target.is_none_or(|least| ratio >= least);
    }
    if all_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
