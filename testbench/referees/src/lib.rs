//! Second opinions on frames, for tests. tshark and scapy share no code with plait, so a frame that they
//! both accept is RoCEv2 by more than our own account.
//!
//! `make setup` installs both. Everything here panics if a tool or a file is missing.

mod captures;
mod check;
mod fields;
mod samples;
mod tools;

pub use captures::{read_pcap, softroce_captures, write_pcap};
pub use check::{Checked, Objections, check};
pub use fields::{Reading, assert_tshark_agrees};
pub use samples::{ENVELOPE, samples};
pub use tools::{Row, Tshark};
