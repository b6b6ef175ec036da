//! Many experiments: run once each, on all cores, and kept as they finish.
//!
//! A [`Batch`] finds which experiments are the same, and runs those that a [`Store`] does not hold. Any
//! number of processes may share a store, each with its own [`Shard`]. A [`Measure`] reads one figure
//! from a result, and a [`Range`] is that figure over seeds.

mod batch;
mod key;
mod measure;
mod store;

pub use batch::{Batch, Job, Shard};
pub use key::{Key, fingerprint};
pub use measure::{Measure, Range};
pub use store::{Record, Store};
