//! Builds other than the usual one, which the environment asks for.

use std::env;
use std::path::PathBuf;

use anyhow::{Result, bail};

/// What `PLAIT_VARIANT` says.
#[derive(Clone, Copy, PartialEq)]
pub enum Variant {
    Usual,
    /// No design can record a waveform, which halves the time to build.
    Untraced,
    /// The same, and every design counts lines, toggles and `cover` statements.
    Coverage,
}

impl Variant {
    pub fn find() -> Result<Self> {
        Ok(match variable("PLAIT_VARIANT").as_deref() {
            None => Self::Usual,
            Some("untraced") => Self::Untraced,
            Some("coverage") => Self::Coverage,
            Some(other) => bail!("PLAIT_VARIANT is `{other}`, and not `untraced` or `coverage`"),
        })
    }
}

/// The folder that `PLAIT_RTL` names, to be built in place of `rtl`.
pub fn other_rtl() -> Option<PathBuf> {
    variable("PLAIT_RTL").map(PathBuf::from)
}

/// A variable that is set and not empty. Cargo runs the script again when it changes.
pub fn variable(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).ok().filter(|value| !value.is_empty())
}
