//! The captures of `plait decode`.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| plait::readers::capture(bytes));
