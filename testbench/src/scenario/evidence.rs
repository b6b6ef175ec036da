//! What a failing scenario leaves behind.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use plait_driver::Mode;
use serde::{Deserialize, Serialize};

use crate::{BuiltSize, Engine, Failure, HostLink, Op, Outcome, Recording, Scenario, Trial};

/// The version of the format of saved cases.
const VERSION: u32 = 3;
/// No case that can be run is longer.
const LONGEST_FILE: u64 = 1 << 25;

#[derive(Deserialize)]
#[serde(expecting = "a saved case, which has a version and a scenario")]
struct Heading {
    version: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    version: u32,
    op: Op,
    #[serde(with = "SavedMode")]
    mode: Mode,
    scenario: Scenario,
    config: BuiltSize,
    dma: HostLink,
    first_qp: usize,
}

/// Version 2 had only the default size, ideal DMA and the lowest QPs.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CaseOfVersion2 {
    #[serde(rename = "version")]
    _version: u32,
    op: Op,
    #[serde(with = "SavedMode")]
    mode: Mode,
    scenario: Scenario,
}

/// Version 1 had only multipath WRITEs.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CaseOfVersion1 {
    #[serde(rename = "version")]
    _version: u32,
    scenario: Scenario,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Mode", rename_all = "lowercase")]
enum SavedMode {
    Multipath,
    Rc,
}

/// A scenario that was saved and run with everything recorded.
#[derive(Debug)]
pub struct Evidence {
    /// How it went.
    pub outcome: Outcome,
    /// The saved scenario.
    pub case: PathBuf,
    /// The waveforms and frames, which lie beside it. The packet engine has none.
    pub recording: Recording,
}

impl Evidence {
    /// The command that runs the case again, from anywhere in the repository.
    pub fn command(&self) -> String {
        format!("cargo run -- replay '{}'", self.case.display().to_string().replace('\'', r"'\''"))
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.outcome.failure {
            Some(failure) => writeln!(f, "{failure}")?,
            None => writeln!(f, "every check passed")?,
        }
        if let Some(folder) = &self.recording.waveforms {
            writeln!(f, "waveforms and frames: {}", folder.display())?;
        }
        write!(f, "to repeat: {}", self.command())
    }
}

impl Scenario {
    /// Saves it as `case.json` in `folder`, and runs it with waveforms and a pcap there.
    pub fn investigate(&self, folder: &Path) -> Result<Evidence, Failure> {
        Trial::from(self.clone()).investigate(folder)
    }

    /// Runs a saved case of any operation and mode, with waveforms and a pcap beside it.
    pub fn replay(case: &Path) -> Result<Evidence, Failure> {
        let trial = Trial::load(case)?;
        let case = std::path::absolute(case).map_err(|cause| Failure::file(case, cause))?;
        let folder = case.parent().filter(|_| trial.scenario.setup.engine != Engine::Packet);
        let pcap = folder.map(|folder| folder.join("frames.pcap"));
        let recording = Recording { waveforms: folder.map(Path::to_owned), pcap };
        Ok(Evidence { outcome: trial.run_traced(&recording, None, &mut |_| {})?, case, recording })
    }

    /// Reads a saved case that is a scenario alone. [`Trial::load`] reads any.
    pub fn load(path: &Path) -> Result<Self, Failure> {
        let trial = Trial::load(path)?;
        if trial == trial.scenario.clone().into() {
            Ok(trial.scenario)
        } else {
            Err(Failure::file(path, "it is not multipath WRITEs on the default hardware; load it as a trial"))
        }
    }
}

impl Trial {
    /// Saves it as `case.json` in `folder`, and runs it with waveforms and a pcap there.
    pub fn investigate(&self, folder: &Path) -> Result<Evidence, Failure> {
        let case = folder.join("case.json");
        self.save(folder, &case).map_err(|cause| Failure::file(&case, cause))?;
        Scenario::replay(&case)
    }

    /// Reads a saved case.
    pub fn load(path: &Path) -> Result<Self, Failure> {
        let text = read(path).map_err(|cause| Failure::file(path, cause))?;
        let text = text.trim_start_matches('\u{feff}');
        let refuse = |cause| Failure::file(path, cause);
        // The version comes first, since a later one explains any field that is unknown.
        let Heading { version } = serde_json::from_str(text).map_err(refuse)?;
        let trial = match version {
            1 => serde_json::from_str(text).map(|CaseOfVersion1 { scenario, .. }| scenario.into()),
            2 => serde_json::from_str(text)
                .map(|CaseOfVersion2 { op, mode, scenario, .. }| Self::new(scenario, op, mode)),
            VERSION => serde_json::from_str(text).map(
                |Case { op, mode, scenario, config, dma, first_qp, .. }| Self {
                    scenario,
                    op,
                    mode,
                    size: config,
                    link: dma,
                    first_qp,
                },
            ),
            _ => {
                let reason = format!("this program reads versions 1 to {VERSION}, not {version}");
                return Err(Failure::file(path, reason));
            }
        };
        let trial = trial.map_err(refuse)?;
        trial.check().map(|()| trial).map_err(|cause| Failure::file(path, cause))
    }

    fn save(&self, folder: &Path, path: &Path) -> io::Result<()> {
        let Self { scenario, op, mode, size: config, link: dma, first_qp } = self.clone();
        let case = Case { version: VERSION, op, mode, scenario, config, dma, first_qp };
        fs::create_dir_all(folder)?;
        fs::write(path, serde_json::to_string_pretty(&case)? + "\n")
    }
}

fn read(path: &Path) -> io::Result<String> {
    let text = io::read_to_string(File::open(path)?.take(LONGEST_FILE + 1))?;
    if text.len() as u64 > LONGEST_FILE {
        Err(io::Error::other("it is too long for a saved case"))
    } else {
        Ok(text)
    }
}
