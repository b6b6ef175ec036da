//! Topology files.

#![no_main]

use plait_fuzz::file;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(plait_workloads::topology(file(bytes))));
