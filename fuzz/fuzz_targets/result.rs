//! The results that a study keeps.

#![no_main]

use plait_fuzz::file;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(plait_lab::study::Record::open(file(bytes))));
