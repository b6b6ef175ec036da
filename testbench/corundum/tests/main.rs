//! The Corundum application block under Verilator, among models of the ports that Corundum's core gives it.

mod adapters;
mod bar;
mod bench;
mod builds;
mod header;
mod tap;
mod transfers;
