//! Distributions of flow sizes.

#![no_main]

use plait_fuzz::file;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(
        plait_workloads::Distribution::open(file(bytes), None)
            .map(|sizes| (sizes.value.mean(), sizes.value.quantile(0.99))),
    )
});
