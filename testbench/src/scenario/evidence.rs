//! What a failing case leaves behind.

use std::fmt;
use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};

use super::saved::Saved;
use crate::{Engine, Failure, Outcome, Progress, Recorder, Recording, Scenario, Trial};

/// More cycles than the watchdog waits with the default timeout.
const LONGEST_SILENCE: u64 = 2_500_000;

/// A case that was saved, and run with its last moments recorded.
#[derive(Debug)]
pub struct Evidence {
    /// How it went.
    pub outcome: Outcome,
    /// The saved case.
    pub case: PathBuf,
    /// The waveforms and frames, which lie beside it. The packet engine has none.
    pub recording: Recording,
}

impl Evidence {
    /// Runs a saved trial or episode, with waveforms, a pcap and a log of events beside it. They cover these
    /// cycles; or else the time before it fails or ends, which takes a first run to find.
    pub fn gather(case: &Path, cycles: Option<Range<u64>>) -> Result<Self, Failure> {
        let saved = Saved::load(case)?;
        let case = std::path::absolute(case).map_err(|cause| Failure::file(case, cause))?;
        let (unrecorded, folder) = (Recorder::from(Recording::default()), case.parent().unwrap_or(&case));
        let recorder = match cycles {
            _ if saved.engine() == Engine::Packet => unrecorded,
            Some(cycles) => {
                Recorder { drawn: cycles.clone(), told: 0..cycles.end, ..Recorder::before(0, folder)? }
            }
            None => {
                let Outcome { failure, done, .. } = saved.run(&unrecorded)?;
                let mut recorder = Recorder::before(done.cycles, folder)?;
                if matches!(failure, Some(Failure::Stuck { .. } | Failure::Unfinished { .. })) {
                    recorder.told.start = recorder.told.start.saturating_sub(LONGEST_SILENCE);
                }
                recorder
            }
        };
        Ok(Self { outcome: saved.run(&recorder)?, case, recording: recorder.files })
    }

    /// The command that runs the case again, from anywhere in the repository.
    pub fn command(&self) -> String {
        Self::command_for(&self.case)
    }

    /// The same for any saved case.
    pub fn command_for(case: &Path) -> String {
        format!("cargo run -- replay '{}'", case.display().to_string().replace('\'', r"'\''"))
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.outcome.failure {
            Some(failure) => writeln!(f, "{failure}")?,
            None => writeln!(f, "every check passed")?,
        }
        if let Some(folder) = &self.recording.waveforms {
            writeln!(f, "waveforms, frames and events: {}", folder.display())?;
        }
        write!(f, "to repeat: {}", self.command())
    }
}

impl Saved {
    fn engine(&self) -> Engine {
        match self {
            Self::Trial(trial) => trial.scenario.setup.engine,
            Self::Episode(episode) => episode.setup.engine,
        }
    }

    fn run(&self, recorder: &Recorder) -> Result<Outcome, Failure> {
        match self {
            Self::Trial(trial) => trial.run_with(recorder, None, &mut |_| {}),
            Self::Episode(episode) => match episode.record(recorder, &mut |_| ControlFlow::Continue(())) {
                (_, Some(failure @ (Failure::Invalid { .. } | Failure::File { .. }))) => Err(failure),
                (tally, failure) => {
                    let done =
                        Progress { cycles: tally.cycles, bytes: tally.bytes, messages: tally.messages };
                    Ok(Outcome { failure, done, ..Outcome::default() })
                }
            },
        }
    }
}

impl Scenario {
    /// Saves it as `case.json` in `folder`, and gathers [`Evidence`] there.
    pub fn investigate(&self, folder: &Path) -> Result<Evidence, Failure> {
        Trial::from(self.clone()).investigate(folder)
    }

    /// Runs any saved case, as [`Evidence::gather`] does.
    pub fn replay(case: &Path) -> Result<Evidence, Failure> {
        Evidence::gather(case, None)
    }
}

impl Trial {
    /// Saves it as `case.json` in `folder`, and gathers [`Evidence`] there.
    pub fn investigate(&self, folder: &Path) -> Result<Evidence, Failure> {
        Evidence::gather(&self.save(folder)?, None)
    }
}
