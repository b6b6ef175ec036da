//! A scenario with any operation, in either mode.

use plait_driver::Mode;

use super::{cycles, packets};
use crate::{Engine, Failure, Op, Outcome, Progress, Recording, Scenario, Trace};

/// A [`Scenario`], with what its messages do and how they travel. A scenario alone is multipath WRITEs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trial {
    /// The hardware, the connections and the messages.
    pub scenario: Scenario,
    /// What every message does.
    pub op: Op,
    /// The transport of every connection.
    pub mode: Mode,
}

impl From<Scenario> for Trial {
    fn from(scenario: Scenario) -> Self {
        Self::new(scenario, Op::Write, Mode::Multipath)
    }
}

impl Trial {
    /// Only a push may have an immediate, and an atomic's length is [`Op::ATOMIC_LENGTH`].
    pub fn new(scenario: Scenario, op: Op, mode: Mode) -> Self {
        Self { scenario, op, mode }
    }

    /// Runs it, recording nothing.
    pub fn run(&self) -> Result<Outcome, Failure> {
        self.run_traced(&Recording::default(), None, &mut |_| {})
    }

    /// Runs it as [`Scenario::run_traced`] does.
    pub fn run_traced(
        &self,
        recording: &Recording,
        trace: Option<&mut Trace>,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Outcome, Failure> {
        self.check()?;
        self.scenario.check_recording(recording)?;
        match self.scenario.setup.engine {
            Engine::Packet => packets::run(&self.scenario, trace, progress),
            _ => cycles::run(self, recording, trace, progress),
        }
    }
}
