//! The budgets of `plait synth`.

#![no_main]

use plait_fuzz::file;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(plait_synth::Budget::read(file(bytes))));
