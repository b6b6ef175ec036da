//! A cycle-accurate model of `plait_engine`.

pub mod ports;

mod config;

pub use config::{Config, ConfigError};
