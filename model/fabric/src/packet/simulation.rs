//! QPs with settings and messages of their own, as `plait run` has them.

use std::fmt;

use plait_transport::Settings;
use plait_wire::host::Counter;
use plait_wire::{Psn, Status};

use super::{Latencies, Options, Plait};
use crate::sim::{self, Fate, Run, Setup, Workload};
use crate::{LinkStats, Time, Topology};

/// Equal WRITEs from one host to another on one QP, all ready at the start.
#[derive(Clone, Copy, Debug)]
pub struct Flow {
    /// The sending host.
    pub source: usize,
    /// The receiving host.
    pub destination: usize,
    /// The QP's settings, at both ends.
    pub settings: Settings,
    /// The first PSN.
    pub first_psn: Psn,
    /// Bytes in each message.
    pub size: u32,
    /// How many messages.
    pub count: u64,
    /// They are WRITEs with immediate.
    pub immediate: bool,
}

/// How a flow ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FlowReport {
    /// When its last request completed, well or not; `None` if the simulation ended first.
    pub finished: Option<Time>,
    /// Requests that completed without error.
    pub completed: u64,
    /// The first error.
    pub error: Option<Status>,
    /// Every request completed, in order and only after each of its bytes was placed exactly once.
    pub verified: bool,
}

/// What a simulation did.
#[derive(Clone, Debug)]
pub struct Report {
    /// The flows, in the order they were added.
    pub flows: Vec<FlowReport>,
    /// Data packets that the network dropped or damaged.
    pub dropped: u64,
    /// Duplicates that retransmission caused.
    pub spurious_retransmits: u64,
    /// See [`Network::trunk_stats`](crate::Network::trunk_stats).
    pub trunks: Vec<[LinkStats; 2]>,
    counters: Vec<u64>,
}

impl Report {
    /// The sum of a counter over all hosts. Only the transport's own counters are kept.
    pub fn counter(&self, counter: Counter) -> u64 {
        self.counters[counter as usize]
    }
}

/// Flows between packet-level hosts.
pub struct Simulation {
    inner: sim::Simulation<Plait>,
    topology: Topology,
    latencies: Latencies,
    now: Time,
}

impl Simulation {
    /// Idle hosts on an idle network.
    ///
    /// # Panics
    ///
    /// If the topology is past the simulator's limits.
    pub fn new(topology: &Topology, latencies: Latencies, seed: u64) -> Self {
        let setup = Setup { latencies, seed, ..Setup::new(topology.clone()) };
        let inner = sim::Simulation::new(&setup, &Workload::default(), Options::default());
        let inner = inner.expect("the topology must be within the limits");
        Self { inner, topology: setup.topology, latencies, now: Time::ZERO }
    }

    /// Adds a flow that starts now.
    ///
    /// # Panics
    ///
    /// If its hosts are not in the topology.
    pub fn add_flow(&mut self, flow: Flow) {
        let Flow { source, destination, size, count, .. } = flow;
        assert!([source, destination].map(|host| self.topology.is_host(host)) == [true; 2], "no such host");
        let is_empty = count == 0;
        let report =
            FlowReport { finished: is_empty.then_some(self.now), verified: is_empty, ..Default::default() };
        let outline = sim::Flow::new(source as u32, destination as u32, u64::from(size) * count, self.now);
        self.inner.add_flow(self.now, outline, |options| options.scripted.push((flow, report)));
    }

    /// Runs up to `until`. Returns whether there is more to do.
    pub fn run_until(&mut self, until: Time) -> bool {
        let is_busy = self.inner.run_until(until).is_some();
        self.now = if is_busy { until } else { self.inner.last_event() };
        is_busy
    }

    /// What has happened so far.
    pub fn report(&self) -> Report {
        let (totals, options) = (self.inner.totals(), self.inner.shared());
        let report = |(&(_, report), result): (&(Flow, FlowReport), &sim::FlowResult)| FlowReport {
            finished: report.finished.map(|time| time + self.latencies.write),
            verified: report.verified && result.fate != Fate::Wrong,
            ..report
        };
        Report {
            flows: options.scripted.iter().zip(self.inner.flows()).map(report).collect(),
            dropped: totals.dropped(),
            spurious_retransmits: totals.spurious_retransmits,
            trunks: self.inner.trunk_stats().collect(),
            counters: options.counters.clone(),
        }
    }

    /// Its totals, links and reordering.
    pub fn run(&self) -> &dyn Run {
        &self.inner
    }
}

impl fmt::Debug for Simulation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulation").field("now", &self.now).finish_non_exhaustive()
    }
}
