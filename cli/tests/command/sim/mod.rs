//! `plait sim`.

mod bad_input;
mod files;
mod lossless;
mod results;
mod rtl_hosts;
mod scenarios;

/// Eight hosts, two leaves (8 and 9) and two spines (10 and 11).
const SMALL: &str = "sim --topology leaf-spine:2x4x2";

/// Hosts 0 and 1 on switch 2, in HPCC's format.
const STAR: &str = "3 1 2\n2\n0 2 100Gbps 1us 0\n1 2 100Gbps 1us 0\n";

/// Two flows, which start 1 ms apart, in ConWeave's format.
const FLOWS: &str = "2\n0 1 3 5000 2.0\n1 0 3 1000 2.001\n";
