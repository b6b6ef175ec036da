//! Property tests of single RTL units. `rtl/rx/plait_parser.sv` is tested in
//! `rx/parser.rs`, and so on; `bindings/verilator/designs.txt` says how each is built.
//!
//! The cases are the same on every run. `PROPTEST_RNG_SEED` and `PROPTEST_CASES` choose others.

mod common;
mod harness;
mod host;
mod rx;
mod tx;

#[allow(dead_code, unused_imports, reason = "the transport's tests use the rest")]
mod transport {
    pub mod bench;
}
