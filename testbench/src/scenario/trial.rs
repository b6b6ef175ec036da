//! A scenario with any operation, in either mode, on any hardware.

use plait_driver::Mode;

use super::{cycles, packets};
use crate::{
    BuiltSize, Engine, Failure, HostLink, Op, Outcome, Progress, Recorder, Recording, Scenario, Trace,
};

/// A [`Scenario`], with what its messages do, how they travel and what they run on. A scenario alone is
/// multipath WRITEs on engines of the default size, with ideal DMA.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trial {
    /// The hardware, the connections and the messages.
    pub scenario: Scenario,
    /// What every message does.
    pub op: Op,
    /// The transport of every connection.
    pub mode: Mode,
    /// The configuration of both engines. The scenario's QPs, bitmap and span must fit in it.
    pub size: BuiltSize,
    /// What lies between each NIC and its host.
    pub link: HostLink,
    /// The number of the first QP that each NIC connects. Those below it stay idle.
    pub first_qp: usize,
}

impl From<Scenario> for Trial {
    fn from(scenario: Scenario) -> Self {
        Self::new(scenario, Op::Write, Mode::Multipath)
    }
}

impl Trial {
    /// Only a push may have an immediate, and an atomic's length is [`Op::ATOMIC_LENGTH`].
    pub fn new(scenario: Scenario, op: Op, mode: Mode) -> Self {
        Self { scenario, op, mode, size: BuiltSize::Default, link: HostLink::Ideal, first_qp: 0 }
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
        self.run_with(&recording.clone().into(), trace, progress)
    }

    /// The same, with a choice of what to record and when.
    pub fn run_with(
        &self,
        recorder: &Recorder,
        trace: Option<&mut Trace>,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Outcome, Failure> {
        self.check()?;
        self.scenario.check_recording(&recorder.files)?;
        match self.scenario.setup.engine {
            Engine::Packet => packets::run(&self.scenario, trace, progress),
            _ => cycles::run(self, recorder, trace, progress),
        }
    }
}
