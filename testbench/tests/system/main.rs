//! Two whole NICs, in lock step unless a test says otherwise. `docs/debugging.md` says what a failure
//! leaves behind, and how to run more cases or another engine.

mod corners;
mod datacentre;
mod driver;
mod errors;
mod evidence;
mod frames;
mod fuzz;
mod goodput;
mod harness;
mod lifecycle;
mod operations;
mod pcie;
mod properties;
mod rates;
mod recovery;
mod short;
mod sizes;
mod soak;
mod traces;
mod writes;
