//! What tells one experiment from another.

use std::fmt;
use std::fs::File;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use crate::{Error, Experiment, Traffic, Trial};

/// A hash of all that decides an experiment's results: its settings, with defaults filled in and those
/// that its transport ignores left out, and the contents of its files in place of their paths.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key(String);

impl Key {
    pub(super) fn of(trial: &Trial) -> Result<Self, Error> {
        let contents = |name, path: &Path| {
            fingerprint(path).map_err(|cause| Error::setting(name, format!("{}: {cause}", path.display())))
        };
        let mut settings = trial.settings().clone();
        if let Some(file) = settings.topology.as_mut().filter(|text| !Experiment::is_shape(text)) {
            *file = contents("topology", file.as_ref())?;
        }
        match &mut settings.traffic {
            Traffic::File { path, .. } => *path = contents("flows", path)?.into(),
            Traffic::Poisson { workload, .. } if !Traffic::is_built_in(workload) => {
                *workload = contents("workload", workload.as_ref())?;
            }
            _ => {}
        }
        let json = serde_json::to_vec(&settings).expect("an experiment without paths is plain data");
        Ok(Self(format!("{:032x}", xxh3_128(&json))))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A short hash of a file's contents.
pub fn fingerprint(path: &Path) -> io::Result<String> {
    let mut hash = Xxh3::new();
    io::copy(&mut File::open(path)?, &mut hash)?;
    Ok(format!("{:016x}", hash.digest()))
}
