//! The saved trials and episodes of `plait replay`. Either kind is read whole before it is told apart.

#![no_main]

use plait_fuzz::file;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(plait_testbench::Trial::load(file(bytes))));
