//! The plait RTL, compiled by Verilator, behind a safe interface.
//!
//! A [`Design`] is one running instance of a top module. The default feature builds [`ENGINE`] and its
//! other configurations, `plait_engine_small` and `plait_engine_large`. The `units` feature adds the designs
//! listed in `designs.txt`, and a build script adds its own with `plait-verilate`.
//!
//! ```
//! use plait_verilator::{Design, Options};
//!
//! let mut design = Design::new("fixture", &Options::default())?;
//! let (reset, count) = (design.port("rst_i")?, design.port("count_o")?);
//! design.set(reset, 1);
//! design.tick()?;
//! design.set(reset, 0);
//! design.tick()?;
//! assert_eq!(design.get(count), 1);
//! # Ok::<(), plait_verilator::Error>(())
//! ```

#![allow(unsafe_code, reason = "this crate is the boundary with C++")]

#[cfg(not(all(unix, target_endian = "little")))]
compile_error!("the Verilator binding needs a little-endian Unix");

mod bridge;
mod design;
mod error;
mod port;

pub use design::{Design, Options};
pub use error::Error;
pub use port::{Direction, Port, PortInfo};

/// The name of the whole engine, with its default parameters.
pub const ENGINE: &str = "plait_engine";

/// The version of Verilator that compiled the designs, such as `5.052`.
pub const VERILATOR_VERSION: &str = env!("PLAIT_VERILATOR_VERSION");

/// The clock period in a waveform, in nanoseconds. Cycle `n` starts at `n` periods.
pub const PERIOD_NS: u64 = 4;
