//! Runs unmodified libibverbs programs on simulated plait NICs. `docs/verbs.md` is its manual.
//!
//! [`launch`] starts a program with a small library preloaded, which passes each verb over a Unix socket to a
//! hub. The hub, which is [`serve`] in a process of its own, holds the network, and a NIC and a driver for each
//! process that uses a verb.

#[cfg(not(all(target_os = "linux", target_pointer_width = "64", target_endian = "little")))]
compile_error!("plait-verbs needs 64-bit, little-endian Linux");

mod abi;
mod adapter;
#[path = "../library/calls.rs"]
mod calls;
mod hub;
mod launch;
mod plan;
mod process;
mod session;
mod tally;

pub use hub::serve;
pub use launch::{Error, Outcome, launch};
pub use plan::{Plan, Setting};
pub use tally::{Latency, Tally};
