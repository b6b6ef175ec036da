//! Every verb, on many QPs of both modes, in both directions and under every fault, against a sequential
//! oracle.
//!
//! `generate` draws a `case`, `layout` finds its buffers their places, and `run` plays it on two NICs and
//! writes down what software saw. `judge` is the oracle, and `doctored` shows that it can say no.

mod case;
mod coverage;
mod doctored;
mod generate;
#[allow(dead_code)]
#[path = "../system/harness.rs"]
mod harness;
mod judge;
mod lanes;
mod layout;
mod memory;
mod properties;
mod run;
mod stage;
mod station;
