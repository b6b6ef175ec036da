//! An experiment that is ready to run, or has run.

use std::io::{self, Write};

use plait_fabric::Time;
use plait_fabric::sim::{Fate, Flow, FlowResult, Run, Setup, Workload};

use crate::{Error, Experiment, Summary, network, schemes};

/// Where a run without a time limit stops: about 12 days, well before the clock overflows.
const HORIZON: Time = Time(10 * Experiment::MAX_TIME.0);

/// An experiment with its files read and its simulation built.
pub struct Trial {
    settings: Experiment,
    assumptions: Vec<String>,
    setup: Setup,
    workload: Workload,
    simulation: Box<dyn Run>,
    first_start: Time,
    now: Time,
}

impl Experiment {
    /// Reads the files, checks everything and builds the simulation.
    pub fn prepare(&self) -> Result<Trial, Error> {
        self.check_times()?;
        let (mut settings, mut assumptions) = (self.clone(), Vec::new());
        let mut setup = network::build(&mut settings, &mut assumptions)?;
        self.check_load(&setup)?;
        let workload = self.traffic.workload(&setup, &mut assumptions)?;
        self.check_flows(&setup, &workload)?;
        if workload.flows.is_empty() {
            assumptions.push("The traffic has no flow, so nothing is simulated.".to_owned());
        }
        let first_start = workload.first_start();
        network::fail_links(&mut setup.topology, &self.fail_link, first_start)?;
        let simulation = schemes::simulation(&mut settings, &setup, &workload, &mut assumptions)?;
        Ok(Trial { settings, assumptions, setup, workload, simulation, first_start, now: first_start })
    }

    /// Prepares it and runs it to its end.
    pub fn run(&self) -> Result<Summary, Error> {
        Ok(self.prepare()?.run(|_| ()))
    }
}

impl Trial {
    /// Simulated time between two looks at a run.
    pub const STEP: Time = Time::from_us(1);

    /// Runs to the end or to the time limit. `watch` is called after each [`STEP`](Self::STEP) in which
    /// something happened, counting from the first flow's start, and cannot change the results.
    pub fn run(&mut self, mut watch: impl FnMut(&Self)) -> Summary {
        let origin = self.first_start.next_edge();
        let limit = origin + self.settings.until.unwrap_or(HORIZON);
        let mut next = Some(origin);
        while let Some(event) = next.filter(|_| self.now < limit) {
            let steps = (event - origin).0.div_ceil(Self::STEP.0).max(1);
            self.now = limit.min(origin + Self::STEP * steps);
            next = self.simulation.run_until(self.now);
            watch(self);
        }
        Summary::of(self)
    }

    /// The experiment, with what it left open filled in.
    pub fn settings(&self) -> &Experiment {
        &self.settings
    }

    /// What was taken for granted or ignored, in sentences.
    pub fn assumptions(&self) -> &[String] {
        &self.assumptions
    }

    /// The network.
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// The traffic.
    pub fn workload(&self) -> &Workload {
        &self.workload
    }

    /// The simulation, to read its counts.
    pub fn simulation(&self) -> &dyn Run {
        &*self.simulation
    }

    /// When the first flow starts.
    pub fn first_start(&self) -> Time {
        self.first_start
    }

    /// The time that has been reached, which is never before the first flow's start.
    pub fn now(&self) -> Time {
        self.now
    }

    /// How much of the run is done, from 0 to 1. This looks at every flow.
    pub fn share_done(&self) -> f64 {
        let bytes: f64 = self.workload.flows.iter().map(|flow| flow.size as f64).sum();
        let of_bytes = self.simulation.totals().placed_bytes as f64 / bytes.max(1.0);
        let elapsed = (self.now - self.first_start).as_us();
        of_bytes.max(self.settings.until.map_or(0.0, |until| elapsed / until.as_us())).min(1.0)
    }

    /// Each flow and where it stands, in the order of the workload.
    pub fn flows(&self) -> impl Iterator<Item = (&Flow, &FlowResult)> {
        self.workload.flows.iter().zip(self.simulation.flows())
    }

    /// The flows that started after the warm-up and have finished.
    pub fn measured(&self) -> impl Iterator<Item = (&Flow, &FlowResult)> {
        let warm = self.first_start + self.settings.warmup;
        self.flows().filter(move |(_, result)| result.fate == Fate::Finished && result.start >= warm)
    }

    /// Writes a line for each finished flow, in ConWeave's format.
    pub fn write_fct(&self, out: impl Write) -> io::Result<()> {
        plait_workloads::write_fct(out, &self.workload.flows, self.simulation.flows())
    }
}
