//! `plait decode`.

mod containers;
mod lines;
mod streams;

use std::fs;

use plait_referees::write_pcap;
use serde_json::Value;

use crate::{Desk, Ran};

fn pcap(frames: impl IntoIterator<Item: AsRef<[u8]>>) -> Vec<u8> {
    fs::read(write_pcap(frames)).unwrap()
}

fn decode(file: &[u8]) -> Ran {
    Desk::with("a.pcap", file).plait("decode a.pcap")
}

/// The lines for a sound file, without their numbers and times.
#[track_caller]
fn lines(file: &[u8]) -> Vec<String> {
    let ran = decode(file);
    assert_eq!(ran.status, Some(0), "{ran:#?}");
    ran.out.lines().map(|line| line.trim_start().splitn(3, ' ').last().unwrap().into()).collect()
}

fn totals(file: &[u8]) -> Value {
    serde_json::from_str(&Desk::with("a.pcap", file).plait("decode a.pcap --json").out).unwrap()
}

fn counts<const N: usize>(totals: &Value, keys: [&str; N]) -> [usize; N] {
    keys.map(|key| totals[key].as_u64().unwrap() as usize)
}
