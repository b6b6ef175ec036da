//! The sizes that an engine is built with.

/// The parameters of `plait_engine`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Config {
    /// `QPS`: queue pairs; a power of two from 16 to 8,192.
    pub qps: usize,
    /// `BITMAP`: the largest bitmap and span; a power of two from 64 to 512.
    pub bitmap: u32,
    /// `SLOTS`: path slots per QP; 4, 8 or 16.
    pub slots: usize,
}

impl Default for Config {
    fn default() -> Self {
        Self { qps: 1024, bitmap: 256, slots: 16 }
    }
}

/// A parameter that no engine can be built with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{name} is {value}, but must be a power of two from {least} to {most}")]
pub struct ConfigError {
    name: &'static str,
    value: usize,
    least: usize,
    most: usize,
}

impl Config {
    pub(crate) fn check(self) -> Result<Self, ConfigError> {
        let limits = [
            ("QPS", self.qps, 16, 8192),
            ("BITMAP", self.bitmap as usize, 64, 512),
            ("SLOTS", self.slots, 4, 16),
        ];
        for (name, value, least, most) in limits {
            if !value.is_power_of_two() || !(least..=most).contains(&value) {
                return Err(ConfigError { name, value, least, most });
            }
        }
        Ok(self)
    }
}
