//! What `plait exec` and the hub say to each other, as lines of JSON.
//!
//! `plait exec` sends a [`Greeting`], and shuts its side of the socket when its program has ended.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, BufRead, Write};

use plait_testbench::LanSetup;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Plan, Tally};

pub const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/library.so"));

/// Tells builds that cannot share a network apart.
pub fn build() -> String {
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(LIBRARY);
    format!("{}-{hash:016x}", env!("CARGO_PKG_VERSION"))
}

#[derive(Serialize, Deserialize)]
pub struct Greeting {
    pub build: String,
    pub plan: Plan,
}

#[derive(Serialize, Deserialize)]
pub enum News {
    /// With the session's number.
    Welcome(u64),
    Refusal(String),
    /// Something that the user should know now.
    Note(String),
    /// The last. It comes early if a check has failed.
    Report(Box<Report>),
}

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub setup: LanSetup,
    pub tally: Tally,
    pub failure: Option<String>,
    pub is_mismatch: bool,
}

pub fn send(mut to: impl Write, message: &impl Serialize) -> io::Result<()> {
    to.write_all(format!("{}\n", serde_json::to_string(message)?).as_bytes())
}

pub fn receive<T: DeserializeOwned>(from: &mut impl BufRead) -> io::Result<T> {
    let mut line = String::new();
    from.read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}
