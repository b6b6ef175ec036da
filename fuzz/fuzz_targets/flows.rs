//! Flow files and connection matrices.

#![no_main]

use plait_fuzz::file;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let hosts = plait_workloads::topology("leaf-spine:2x4x1").expect("it is valid").value;
    drop(plait_workloads::read_flows(file(bytes), &hosts, None));
});
