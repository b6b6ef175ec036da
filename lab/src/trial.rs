//! An experiment that is ready to run, or has run.

use std::io::{self, Write};

use plait_fabric::Time;
use plait_fabric::sim::{Fate, Flow, FlowResult, Run, Setup, Workload};
use plait_workloads::aim_at_next_group;

use crate::{Destinations, Error, Experiment, Stalls, Summary, Traffic, network, schemes};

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
    stalls: Option<Stalls>,
    /// The payload placed when the warm-up had ended and when arrivals had, with the times of those looks.
    steady: Vec<(Time, u64)>,
}

impl Experiment {
    /// Reads the files, checks everything and builds the simulation.
    pub fn prepare(&self) -> Result<Trial, Error> {
        self.check_times()?;
        let (mut settings, mut assumptions) = (self.clone(), Vec::new());
        let mut setup = network::build(&mut settings, &mut assumptions)?;
        self.check_load(&setup)?;
        let mut workload = self.traffic.workload(&setup, &mut assumptions)?;
        match (self.destinations, &self.traffic) {
            (Some(Destinations::NextGroup), Traffic::Poisson { .. }) => {
                aim_at_next_group(&mut workload, &setup.topology)
                    .map_err(|error| Error::setting("destinations", error))?;
            }
            (Some(Destinations::NextGroup), _) => {
                return Err(Error::setting("destinations", "it goes with --workload"));
            }
            _ => {}
        }
        self.check_flows(&setup, &workload)?;
        if workload.flows.is_empty() {
            assumptions.push("The traffic has no flow, so nothing is simulated.".to_owned());
        }
        let first_start = workload.first_start();
        network::fail_links(&mut setup.topology, &self.fail_link, first_start)?;
        let simulation = schemes::simulation(&mut settings, &setup, &workload, &mut assumptions)?;
        let (now, stalls, steady) = (first_start, None, Vec::new());
        Ok(Trial { settings, assumptions, setup, workload, simulation, first_start, now, stalls, steady })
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
            // Nothing happens before the last step.
            self.look(limit.min(origin + Self::STEP * (steps - 1)));
            next = self.simulation.run_until(self.now);
            self.look(self.now);
            watch(self);
        }
        if let Some(stalls) = &mut self.stalls {
            stalls.close(&*self.simulation, self.now);
        }
        Summary::of(self)
    }

    /// Has the run read every port's stall counter at this interval, which changes no result.
    pub fn sample_stalls(&mut self, interval: Time) -> Result<(), Error> {
        if !(Self::STEP..=Experiment::MAX_TIME).contains(&interval)
            || !interval.0.is_multiple_of(Self::STEP.0)
        {
            return Err(Error::setting(
                "stall-interval",
                "it must be whole microseconds, from 1 us to 100,000 s",
            ));
        }
        self.stalls = Some(Stalls::new(&self.setup, self.first_start.next_edge(), interval));
        Ok(())
    }

    /// What that has found.
    pub fn stalls(&self) -> Option<&Stalls> {
        self.stalls.as_ref()
    }

    /// The share of the hosts' links that placed payload took, from the end of the warm-up to that of the arrivals.
    pub(crate) fn carried_load(&self) -> Option<f64> {
        let &[(from, before), (to, after)] = &self.steady[..] else { return None };
        let capacity = self.setup.topology.capacity_gbps() * (to - from).as_us() * 1e3 / 8.0;
        (to > from).then(|| (after - before) as f64 / capacity)
    }

    /// Takes the readings that are due by this time, before which no event has yet to happen.
    fn look(&mut self, at: Time) {
        if let Some(stalls) = &mut self.stalls {
            stalls.catch_up(&*self.simulation, at);
        }
        let Traffic::Poisson { duration, .. } = self.settings.traffic else { return };
        let origin = self.first_start.next_edge();
        let marks = [self.settings.warmup, duration.max(origin + self.settings.warmup) - origin];
        for mark in marks.into_iter().skip(self.steady.len()) {
            let due = origin + Time(mark.0.next_multiple_of(Self::STEP.0));
            self.steady.extend((due <= at).then(|| (due, self.simulation.totals().placed_bytes)));
        }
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
