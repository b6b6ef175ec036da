//! The files of `plait study`.

#![no_main]

use plait_fuzz::file;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| plait::readers::study(file(bytes)));
