//! Property tests of single RTL units. `rtl/transport/plait_rx_bitmap.sv` is tested in
//! `transport/rx_bitmap.rs`, and so on; `bindings/verilator/designs.txt` says how each is built.
//!
//! The cases are the same on every run. `PROPTEST_RNG_SEED` and `PROPTEST_CASES` choose others.

mod common;
mod harness;
mod host;
mod rx;
mod transport;
mod tx;
