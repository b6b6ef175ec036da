//! A cycle-accurate model of `plait_engine`: on every clock, every output equals the RTL's.
//!
//! The modules mirror those of `rtl/`, and the protocol itself is [`plait_transport`]. The RTL is
//! pipelines of fixed length between queues, so a unit here does an item's work at once when it enters,
//! and holds the result back for the pipeline's length.
//!
//! ```
//! use plait_engine::{Config, Engine, ports::Inputs};
//!
//! let mut engine = Engine::new(Config::default())?;
//! engine.tick(&Inputs { reset: true, ..Inputs::default() });
//! assert!(engine.outputs().bus.ar_ready);
//! # Ok::<(), plait_engine::ConfigError>(())
//! ```

pub mod ports;

mod common;
mod config;
mod engine;
mod host;
mod items;
mod rx;
mod tx;

pub use config::{Config, ConfigError};
pub use engine::Engine;

/// Clock cycles since reset.
type Cycle = u64;
