//! What an experiment found. Field names are the keys of `plait sim --json`.

use plait_fabric::Time;
use plait_fabric::sim::{Fate, Flow, FlowResult};
use serde::{Deserialize, Serialize};

use crate::spread::mean;
use crate::{Experiment, Spread, Trial};

/// The settings and the results. The same experiment always gives the same summary.
///
/// The figures for flows cover those that are `measured`, and are `None` if there are none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// The experiment, with what was left open filled in.
    #[serde(flatten)]
    pub settings: Experiment,
    /// What was taken for granted or ignored, in sentences.
    pub assumptions: Vec<String>,
    /// Every flow finished, and each packet was placed exactly once before that.
    pub verified: bool,
    /// 1 if the RTL and the model differed, which ends the run; else 0.
    pub mismatches: u32,
    /// The check on an RTL host that failed and ended the run.
    pub failed_check: Option<String>,
    /// Hosts in the topology.
    pub hosts: usize,
    /// Flows in the workload.
    pub flows: usize,
    /// Those that finished.
    pub finished: usize,
    /// Those of them that started after the warm-up.
    pub measured: usize,
    /// Flows that did not finish.
    pub unfinished: usize,
    /// The first [`Summary::LISTED`] of them: the wrong, the failed and the stuck before the rest.
    pub unfinished_flows: Vec<Unfinished>,
    /// From a flow's start to its last acknowledgement.
    pub fct_us: Option<Spread>,
    /// That over the flow's time in an idle network, and at least 1.
    pub slowdown: Option<Spread>,
    /// The mean of each flow's size over its completion time.
    pub flow_goodput_gbps: Option<f64>,
    /// The same, of flows over [`Summary::LARGE`] bytes.
    pub large_flow_goodput_gbps: Option<f64>,
    /// From the first flow's start to the last one's end, or to the end of the run if some did not finish.
    pub elapsed_us: f64,
    /// Payload placed in memory by all hosts, over that time.
    pub goodput_gbps: f64,
    /// Payload that reached them, of use or not, over that time.
    pub throughput_gbps: f64,
    /// With Poisson traffic, the share of the hosts' links that placed payload took, from the end of the warm-up
    /// to that of the arrivals. It falls short of the load while long flows build up, and at saturation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub carried_load: Option<f64>,
    /// New packets that arrived while an earlier one of their flow was missing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub out_of_order: Option<u64>,
    /// Data packets sent for the first time.
    pub data_packets: u64,
    /// Data packets that the network dropped.
    pub dropped: u64,
    /// Those that found a queue full.
    pub dropped_by_queues: u64,
    /// Those that a lossy or dead link lost.
    pub dropped_by_links: u64,
    /// Data packets that switches trimmed.
    pub trimmed: u64,
    /// Data packets sent again.
    pub retransmits: u64,
    /// Those that reached a receiver which had them already.
    pub spurious_retransmits: u64,
    /// Retransmits beyond the packets dropped or trimmed.
    pub needless_retransmits: u64,
    /// Packets that a receiver dropped for being beyond its bitmap.
    pub bitmap_overflows: u64,
    /// Retransmission timeouts.
    pub timeouts: u64,
    /// Pause frames.
    pub pauses: u64,
}

/// A flow that did not finish.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unfinished {
    /// Its place in the workload, from 0.
    pub flow: usize,
    /// The sending node.
    pub source: u32,
    /// The receiving node.
    pub destination: u32,
    /// Bytes.
    pub size: u64,
    /// When it started, if it did, counted from the first flow's start.
    pub start_us: Option<f64>,
    /// Why it did not finish.
    pub state: State,
}

/// Why a flow did not finish, the gravest reason first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// Its transport placed a packet twice, or finished before all were placed.
    Wrong,
    /// Its sender gave up.
    Failed,
    /// The whole network had stopped making progress.
    Stuck,
    /// The time limit, or a failed check, came first.
    Running,
    /// It never started.
    Waiting,
}

impl Summary {
    /// The most unfinished flows that are listed.
    pub const LISTED: usize = 1000;
    /// Flows of more bytes than this are large.
    pub const LARGE: u64 = 1_000_000;

    pub(crate) fn of(trial: &Trial) -> Self {
        let (totals, halt) = (trial.simulation().totals(), trial.simulation().halt());
        let (flows, finished) = (trial.workload().flows.len(), totals.finished as usize);
        let ends = trial.flows().map(|(_, result)| result.start + result.duration);
        let end = if finished == flows { ends.max().unwrap_or_default() } else { trial.now() };
        let elapsed = end.max(trial.first_start()) - trial.first_start();
        let goodput = |(flow, result): (&Flow, &FlowResult)| gbps(flow.size, result.duration);
        Self {
            settings: trial.settings().clone(),
            assumptions: trial.assumptions().to_vec(),
            verified: finished == flows && halt.is_none(),
            mismatches: halt.as_ref().is_some_and(|halt| halt.is_mismatch).into(),
            failed_check: halt.map(|halt| halt.reason),
            hosts: trial.setup().topology.hosts(),
            flows,
            finished,
            measured: trial.measured().count(),
            unfinished: flows - finished,
            unfinished_flows: unfinished(trial),
            fct_us: Spread::of(trial.measured().map(|(_, result)| result.duration.as_us())),
            slowdown: Spread::of(trial.measured().map(|(_, result)| result.slowdown())),
            flow_goodput_gbps: mean(trial.measured().map(goodput)),
            large_flow_goodput_gbps: mean(
                trial.measured().filter(|(flow, _)| flow.size > Self::LARGE).map(goodput),
            ),
            elapsed_us: elapsed.as_us(),
            goodput_gbps: gbps(totals.placed_bytes, elapsed),
            throughput_gbps: gbps(totals.arrived_bytes, elapsed),
            carried_load: trial.carried_load(),
            out_of_order: Some(trial.simulation().reordering().iter().skip(1).sum()),
            data_packets: totals.data_packets,
            dropped: totals.dropped(),
            dropped_by_queues: totals.dropped_by_queues,
            dropped_by_links: totals.dropped_by_links,
            trimmed: totals.trimmed,
            retransmits: totals.retransmits,
            spurious_retransmits: totals.spurious_retransmits,
            needless_retransmits: totals.retransmits.saturating_sub(totals.dropped() + totals.trimmed),
            bitmap_overflows: totals.bitmap_overflows,
            timeouts: totals.timeouts,
            pauses: totals.pauses,
        }
    }
}

fn gbps(bytes: u64, time: Time) -> f64 {
    8.0 * bytes as f64 / time.max(Time(1)).as_us() / 1e3
}

fn unfinished(trial: &Trial) -> Vec<Unfinished> {
    let with_fate = |(fate, state)| {
        let flows = trial.flows().enumerate().filter(move |(_, (_, result))| result.fate == fate);
        flows.map(move |(flow, (&Flow { source, destination, size, .. }, result))| {
            let start_us = (state != State::Waiting).then(|| (result.start - trial.first_start()).as_us());
            Unfinished { flow, source, destination, size, start_us, state }
        })
    };
    let gravest_first = [
        (Fate::Wrong, State::Wrong),
        (Fate::Failed, State::Failed),
        (Fate::Stuck, State::Stuck),
        (Fate::Running, State::Running),
        (Fate::Waiting, State::Waiting),
    ];
    gravest_first.into_iter().flat_map(with_fate).take(Summary::LISTED).collect()
}
