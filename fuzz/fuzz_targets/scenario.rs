//! The scenario files of `plait run` and `plait sim`.

#![no_main]

use plait_fuzz::file;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| plait::readers::scenario(file(bytes)));
