//! What a program did, as JSON and in words.

use std::fmt::{self, Display, Formatter};
use std::path::PathBuf;
use std::time::Duration;

use plait_fabric::Link;
use plait_report::rounded;
use plait_testbench::{BuiltSize, Engine, HostLink, LanSetup, Mode};
use plait_verbs::{Latency, Outcome};
use serde::Serialize;

use super::Flags;
use crate::run::{Transport, engine_name};
use crate::units::{counted, grouped, span};

/// What `--json` prints.
#[derive(Serialize)]
pub struct Report {
    program: Vec<String>,
    network: String,
    engine: Engine,
    mode: Transport,
    config: BuiltSize,
    dma: HostLink,
    seed: u64,
    bitmap: u32,
    span: u32,
    stall: f64,
    duplicate: f64,
    corrupt: f64,
    jitter_us: f64,
    paths: Vec<Path>,
    status: i32,
    mismatches: u32,
    failure: Option<String>,
    nics: usize,
    messages: u64,
    failed_messages: u64,
    bytes: u64,
    elapsed_us: Option<f64>,
    goodput_gbps: Option<f64>,
    latency_us: Option<Latency>,
    receives: u64,
    arrived_bytes: u64,
    data_packets: u64,
    retransmits: u64,
    timeouts: u64,
    wall_s: f64,
    files: Vec<String>,
}

#[derive(Serialize)]
struct Path {
    rate_gbps: f64,
    delay_us: f64,
    loss: f64,
    fail_us: Option<f64>,
}

impl Report {
    pub fn new(flags: &Flags, outcome: &Outcome, status: i32, wall: Duration, files: &[PathBuf]) -> Self {
        let Outcome { setup: LanSetup { setup, options, mode, size, link, .. }, tally, .. } = outcome;
        let faults = setup.paths[0].faults;
        let path = |Link { rate, delay, faults }: &Link| Path {
            rate_gbps: rate.as_gbps(),
            delay_us: delay.as_us(),
            loss: faults.loss,
            fail_us: faults.fails_at.map(|at| at.as_us()),
        };
        Self {
            program: flags.program.iter().map(|word| word.display().to_string()).collect(),
            network: flags.network_name.clone(),
            engine: setup.engine,
            mode: if *mode == Mode::Rc { Transport::Rc } else { Transport::Multipath },
            config: *size,
            dma: *link,
            seed: setup.seed,
            bitmap: options.bitmap,
            span: options.span,
            stall: setup.stall,
            duplicate: faults.duplicate,
            corrupt: faults.corrupt,
            jitter_us: faults.jitter.as_us(),
            paths: setup.paths.iter().map(path).collect(),
            status,
            mismatches: outcome.is_mismatch.into(),
            failure: outcome.failure.clone(),
            nics: tally.nics,
            messages: tally.requests,
            failed_messages: tally.failed_requests,
            bytes: tally.bytes,
            elapsed_us: tally.elapsed_us(),
            goodput_gbps: tally.goodput_gbps(),
            latency_us: tally.latency_us(),
            receives: tally.receives,
            arrived_bytes: tally.arrived_bytes,
            data_packets: tally.data_packets,
            retransmits: tally.retransmits,
            timeouts: tally.timeouts,
            wall_s: wall.as_secs_f64(),
            files: files.iter().map(|path| path.display().to_string()).collect(),
        }
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.nics == 0 {
            return f.write_str("plait: the program did not open the device.");
        }
        let mode = if self.mode == Transport::Rc { "RC" } else { "multipath" };
        let (engine, paths) = (engine_name(self.engine), counted(self.paths.len() as u64, "path"));
        writeln!(f, "\nplait        {engine}; {mode} over {paths}; in simulated time")?;
        let failed = match self.failed_messages {
            0 => String::new(),
            count => format!("; {} failed or flushed", grouped(count)),
        };
        writeln!(
            f,
            "Requests     {} succeeded, with {}{failed}",
            grouped(self.messages),
            counted(self.bytes, "byte")
        )?;
        if let (Some(goodput), Some(elapsed), Some(Latency { min, p50, p99, max, .. })) =
            (self.goodput_gbps, self.elapsed_us, self.latency_us)
        {
            let [elapsed, min, p50, p99, max] = [elapsed, min, p50, p99, max].map(span);
            let (goodput, unit) = if goodput < 1.0 { (1e3 * goodput, "Mb/s") } else { (goodput, "Gb/s") };
            writeln!(f, "Goodput      {} {unit} for {elapsed}", rounded(goodput))?;
            writeln!(
                f,
                "Latency      from post to completion: least {min}, median {p50}, 99% {p99}, most {max}"
            )?;
        }
        writeln!(
            f,
            "Arrived      {}, and {}",
            counted(self.arrived_bytes, "byte"),
            counted(self.receives, "receive")
        )?;
        let (sent, again) = (grouped(self.data_packets), grouped(self.retransmits));
        writeln!(f, "Packets      {sent} sent, {again} sent again, {}", counted(self.timeouts, "timeout"))?;
        self.files.iter().try_for_each(|file| writeln!(f, "Wrote        {file}"))
    }
}
