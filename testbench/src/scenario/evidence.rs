//! What a failing scenario leaves behind.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::{Engine, Failure, Outcome, Recording, Scenario};

/// The version of the format of saved cases.
const VERSION: u32 = 1;
/// No case that can be run is longer.
const LONGEST_FILE: u64 = 1 << 25;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a saved case, which has a version and a scenario")]
struct Case<S> {
    version: u32,
    scenario: S,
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
        let case = folder.join("case.json");
        self.save(folder, &case).map_err(|cause| Failure::file(&case, cause))?;
        Self::replay(&case)
    }

    /// Runs a saved case, with waveforms and a pcap beside it.
    pub fn replay(case: &Path) -> Result<Evidence, Failure> {
        let scenario = Self::load(case)?;
        let case = std::path::absolute(case).map_err(|cause| Failure::file(case, cause))?;
        let folder = case.parent().filter(|_| scenario.setup.engine != Engine::Packet);
        let pcap = folder.map(|folder| folder.join("frames.pcap"));
        let recording = Recording { waveforms: folder.map(Path::to_owned), pcap };
        Ok(Evidence { outcome: scenario.run_recorded(&recording, &mut |_| {})?, case, recording })
    }

    /// Reads a saved case.
    pub fn load(path: &Path) -> Result<Self, Failure> {
        let text = read(path).map_err(|cause| Failure::file(path, cause))?;
        let text = text.trim_start_matches('\u{feff}');
        let refuse = |cause| Failure::file(path, cause);
        // The version comes first, since a later one explains any field that is unknown.
        let Case::<IgnoredAny> { version, .. } = serde_json::from_str(text).map_err(refuse)?;
        if version != VERSION {
            return Err(Failure::file(path, format!("this program reads version {VERSION}, not {version}")));
        }
        let Case::<Self> { scenario, .. } = serde_json::from_str(text).map_err(refuse)?;
        scenario.check().map(|()| scenario).map_err(|cause| Failure::file(path, cause))
    }

    fn save(&self, folder: &Path, case: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        fs::write(case, serde_json::to_string_pretty(&Case { version: VERSION, scenario: self })? + "\n")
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
