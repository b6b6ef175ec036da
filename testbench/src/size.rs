//! The named configurations of the engine.

use std::fmt;

use plait_engine::Config;
use serde::{Deserialize, Serialize};

const LIST: &str = include_str!("../embedded/configs.txt");

/// A named configuration of the engine. `rtl/configs.txt` gives the parameters of each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum BuiltSize {
    /// Few QPs and a short bitmap.
    Small,
    /// The parameters that the RTL has unless they are overridden.
    #[default]
    Default,
    /// The most QPs.
    Large,
}

impl BuiltSize {
    /// Every size, the smallest first.
    pub const ALL: &[Self] = &[Self::Small, Self::Default, Self::Large];

    /// As `--config` takes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Small => "small",
            Self::Default => "default",
            Self::Large => "large",
        }
    }

    /// Its parameters.
    pub fn config(self) -> Config {
        Config { qps: self.parameter("QPS") as usize, bitmap: self.parameter("BITMAP"), ..Config::default() }
    }

    fn parameter(self, name: &str) -> u32 {
        let words =
            LIST.lines().filter_map(|line| line.strip_prefix(self.name())).flat_map(str::split_whitespace);
        let mut values =
            words.filter_map(|word| word.strip_prefix("-G")?.strip_prefix(name)?.strip_prefix('='));
        values.next().and_then(|value| value.parse().ok()).expect("configs.txt gives every parameter")
    }
}

impl fmt::Display for BuiltSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn list_has_exactly_these_sizes_and_the_default_is_the_models() {
        let line = |size: &BuiltSize| {
            let Config { qps, bitmap, .. } = size.config();
            format!("{size} -GQPS={qps} -GBITMAP={bitmap}")
        };
        let listed = LIST.lines().filter(|line| !line.starts_with('#'));
        let listed = listed.map(|line| Vec::from_iter(line.split_whitespace()).join(" "));
        assert_eq!(Vec::from_iter(listed), Vec::from_iter(BuiltSize::ALL.iter().map(line)));
        assert_eq!(BuiltSize::Default.config(), Config::default());
    }
}
