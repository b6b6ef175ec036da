//! Saved cases: the files of trials and of episodes.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use plait_driver::Mode;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::{BuiltSize, Episode, Failure, HostLink, Op, Scenario, Trial};

/// The version of the format of saved cases.
const VERSION: u32 = 3;
const EPISODE_VERSION: u32 = 1;
/// No case that can be run is longer.
const LONGEST_FILE: u64 = 1 << 25;

#[derive(Deserialize)]
#[serde(expecting = "a saved case, which has a version and a scenario")]
struct Heading {
    version: u32,
    episode: Option<IgnoredAny>,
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
pub(crate) enum SavedMode {
    Multipath,
    Rc,
}

/// An episode's file has a version of its own.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedEpisode {
    version: u32,
    episode: Episode,
}

/// What a file holds.
pub(super) enum Saved {
    Trial(Trial),
    Episode(Episode),
}

impl Saved {
    pub fn load(path: &Path) -> Result<Self, Failure> {
        let text = read(path).map_err(|cause| Failure::file(path, cause))?;
        Self::parse(text.trim_start_matches('\u{feff}')).map_err(|cause| Failure::file(path, cause))
    }

    fn parse(text: &str) -> Result<Self, Box<dyn std::error::Error>> {
        // The version comes first, since a later one explains any field that is unknown.
        let Heading { version, episode } = serde_json::from_str(text)?;
        if episode.is_some() {
            if version != EPISODE_VERSION {
                return Err(format!(
                    "this program reads episodes of version {EPISODE_VERSION}, not {version}"
                )
                .into());
            }
            let SavedEpisode { episode, .. } = serde_json::from_str(text)?;
            episode.check()?;
            return Ok(Self::Episode(episode));
        }
        let trial = match version {
            1 => serde_json::from_str(text).map(|CaseOfVersion1 { scenario, .. }| scenario.into())?,
            2 => serde_json::from_str(text)
                .map(|CaseOfVersion2 { op, mode, scenario, .. }| Trial::new(scenario, op, mode))?,
            VERSION => {
                let Case { op, mode, scenario, config, dma, first_qp, .. } = serde_json::from_str(text)?;
                Trial { scenario, op, mode, size: config, link: dma, first_qp }
            }
            _ => return Err(format!("this program reads versions 1 to {VERSION}, not {version}").into()),
        };
        trial.check()?;
        Ok(Self::Trial(trial))
    }
}

impl Scenario {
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
    /// Reads a saved case.
    pub fn load(path: &Path) -> Result<Self, Failure> {
        match Saved::load(path)? {
            Saved::Trial(trial) => Ok(trial),
            Saved::Episode(_) => Err(Failure::file(path, "it is an episode, and not a trial")),
        }
    }

    pub(super) fn save(&self, folder: &Path) -> Result<PathBuf, Failure> {
        let Self { scenario, op, mode, size: config, link: dma, first_qp } = self.clone();
        write(folder, &Case { version: VERSION, op, mode, scenario, config, dma, first_qp })
    }
}

impl Episode {
    /// Reads a saved episode.
    pub fn load(path: &Path) -> Result<Self, Failure> {
        match Saved::load(path)? {
            Saved::Episode(episode) => Ok(episode),
            Saved::Trial(_) => Err(Failure::file(path, "it is a trial, and not an episode")),
        }
    }

    /// Saves it as `case.json` in `folder`, and returns that path.
    pub fn save(&self, folder: &Path) -> Result<PathBuf, Failure> {
        write(folder, &SavedEpisode { version: EPISODE_VERSION, episode: self.clone() })
    }
}

fn write(folder: &Path, case: &impl Serialize) -> Result<PathBuf, Failure> {
    let path = folder.join("case.json");
    let written = fs::create_dir_all(folder)
        .and_then(|()| fs::write(&path, serde_json::to_string_pretty(case)? + "\n"));
    written.map_err(|cause| Failure::file(&path, cause)).map(|()| path)
}

fn read(path: &Path) -> io::Result<String> {
    let text = io::read_to_string(File::open(path)?.take(LONGEST_FILE + 1))?;
    if text.len() as u64 > LONGEST_FILE {
        Err(io::Error::other("it is too long for a saved case"))
    } else {
        Ok(text)
    }
}
