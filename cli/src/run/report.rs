//! The settings and the results of a run. Field names are the keys of `--json`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use plait_fabric::{Link, LinkStats};
use plait_testbench::{BuiltSize, Engine, Failure, HostLink, Outcome, Scenario};
use plait_wire::host::Counter;
use serde::Serialize;

use super::flags::Flags;
use super::operation::{Operation, Transport};

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub settings: Settings,
    pub verified: bool,
    pub mismatches: u32,
    pub failure: Option<String>,
    pub cycles: u64,
    pub elapsed_us: f64,
    pub bytes: u64,
    pub messages: u64,
    pub goodput_gbps: f64,
    pub messages_per_s: f64,
    pub data_packets: u64,
    pub dropped: u64,
    pub retransmits: u64,
    pub spurious_retransmits: Option<u64>,
    pub bitmap_overflows: Option<u64>,
    pub timeouts: Option<u64>,
    pub wall_s: f64,
    pub paths: Vec<Path>,
    pub counters: BTreeMap<String, Option<u64>>,
    pub files: Vec<String>,
}

#[derive(Serialize)]
pub struct Settings {
    pub engine: Engine,
    pub mode: Transport,
    config: BuiltSize,
    dma: HostLink,
    seed: u64,
    pub op: Operation,
    size: u32,
    count: u64,
    qps: usize,
    pub bidirectional: bool,
    offset: u16,
    pub mtu: u32,
    bitmap: u32,
    span: u32,
    start_psn: Option<u32>,
    duplicate: f64,
    corrupt: f64,
    jitter_us: f64,
    stall: f64,
}

/// One path: its settings, then its data packets in both directions.
#[derive(Serialize)]
pub struct Path {
    pub rate_gbps: f64,
    pub delay_us: f64,
    pub loss: f64,
    pub fail_us: Option<f64>,
    pub packets: u64,
    pub lost: u64,
    pub overflowed: u64,
    pub marked: u64,
}

impl Report {
    pub fn new(
        flags: &Flags,
        scenario: &Scenario,
        outcome: &Outcome,
        wall: Duration,
        files: Vec<PathBuf>,
    ) -> Self {
        let stats = outcome.wire.paths.iter().copied().chain(std::iter::repeat(Default::default()));
        Self {
            settings: Settings::new(flags, scenario),
            verified: outcome.failure.is_none(),
            mismatches: outcome.failure.as_ref().is_some_and(Failure::is_mismatch).into(),
            failure: outcome.failure.as_ref().map(Failure::to_string),
            cycles: outcome.done.cycles,
            elapsed_us: outcome.elapsed.as_us(),
            bytes: outcome.done.bytes,
            messages: outcome.done.messages,
            goodput_gbps: outcome.goodput_gbps(),
            messages_per_s: outcome.messages_per_second(),
            data_packets: outcome.wire.data_packets,
            dropped: outcome.wire.dropped,
            retransmits: outcome.wire.retransmits,
            spurious_retransmits: outcome.spurious_retransmits,
            bitmap_overflows: outcome.counter(Counter::RxBitmapOverflows),
            timeouts: outcome.counter(Counter::Timeouts),
            wall_s: wall.as_secs_f64(),
            paths: scenario
                .setup
                .paths
                .iter()
                .zip(stats)
                .map(|(link, stats)| Path::new(link, stats))
                .collect(),
            counters: Counter::ALL.iter().map(|&counter| (key(counter), outcome.counter(counter))).collect(),
            files: files.iter().map(|path| path.display().to_string()).collect(),
        }
    }
}

impl Settings {
    fn new(flags: &Flags, Scenario { setup, options, traffic }: &Scenario) -> Self {
        let (message, faults) = (traffic.messages[0], setup.paths[0].faults);
        Self {
            engine: setup.engine,
            mode: flags.mode.unwrap_or_default(),
            config: flags.config.unwrap_or_default(),
            dma: flags.dma.unwrap_or_default(),
            seed: setup.seed,
            op: flags.op.unwrap_or_default(),
            size: message.length,
            count: traffic.count,
            qps: traffic.qps,
            bidirectional: traffic.bidirectional,
            offset: message.offsets[0],
            mtu: options.mtu,
            bitmap: options.bitmap,
            span: options.span,
            start_psn: options.start_psn,
            duplicate: faults.duplicate,
            corrupt: faults.corrupt,
            jitter_us: faults.jitter.as_us(),
            stall: setup.stall,
        }
    }
}

impl Path {
    fn new(link: &Link, [out, back]: [LinkStats; 2]) -> Self {
        Self {
            rate_gbps: link.rate.as_gbps(),
            delay_us: link.delay.as_us(),
            loss: link.faults.loss,
            fail_us: link.faults.fails_at.map(|at| at.as_us()),
            packets: out.packets + back.packets,
            lost: out.lost + back.lost,
            overflowed: out.overflowed + back.overflowed,
            marked: out.marked + back.marked,
        }
    }
}

/// `RxBadIcrc` as `rx_bad_icrc`.
fn key(counter: Counter) -> String {
    heck::AsSnakeCase(format!("{counter:?}")).to_string()
}
