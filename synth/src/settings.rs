//! What to synthesise.

use std::path::PathBuf;

use serde::Serialize;

use crate::{ENGINE, Error};

/// What to synthesise. A top module ignores the parameters that it does not have.
#[derive(Clone, Debug, Serialize)]
pub struct Settings {
    /// The top module.
    pub top: String,
    /// The parameter `QPS`: a power of two from 16 to 8192.
    pub qps: u32,
    /// The parameter `BITMAP`: 64, 128, 256 or 512.
    pub bitmap: u32,
    /// Optimise across all module boundaries, which leaves no figures per module.
    pub flatten: bool,
    /// A folder with a `plait.f` to read in place of the embedded RTL.
    pub rtl: Option<PathBuf>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { top: ENGINE.to_owned(), qps: 1024, bitmap: 256, flatten: false, rtl: None }
    }
}

impl Settings {
    const FEWEST_QPS: u32 = 16;

    pub(crate) fn check(&self) -> Result<(), Error> {
        if self.top.is_empty() || !self.top.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            return Err(Error::Setting(format!("--top: `{}` is not a module name", self.top)));
        }
        for (flag, value, low, high) in
            [("--qps", self.qps, Self::FEWEST_QPS, 8192), ("--bitmap", self.bitmap, 64, 512)]
        {
            if !value.is_power_of_two() || !(low..=high).contains(&value) {
                return Err(Error::Setting(format!(
                    "{flag}: {value} is not a power of two from {low} to {high}"
                )));
            }
        }
        Ok(())
    }

    /// A second valid QP count, to see which memories follow it.
    pub(crate) fn other_qps(&self) -> u32 {
        if self.qps > Self::FEWEST_QPS { self.qps / 2 } else { self.qps * 2 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bad_settings_are_refused_by_the_name_of_their_flag() {
        let good = Settings::default;
        good().check().unwrap();
        for (flag, settings) in [
            ("--qps", Settings { qps: 1000, ..good() }),
            ("--qps", Settings { qps: 8, ..good() }),
            ("--bitmap", Settings { bitmap: 1024, ..good() }),
            ("--top", Settings { top: "two words".to_owned(), ..good() }),
        ] {
            assert!(settings.check().unwrap_err().to_string().starts_with(flag), "{settings:?}");
        }
    }
}
