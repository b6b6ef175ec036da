//! What `plait exec` and the hub say to each other, as lines of JSON.
//!
//! `plait exec` sends a [`Greeting`], and shuts its side of the socket when its program has ended.

use std::io::{self, BufRead, Write};

use plait_testbench::LanSetup;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Plan, Tally};

/// Tells this program from one that was built later, whose RTL may differ.
pub fn build() -> String {
    let program = std::fs::metadata("/proc/self/exe");
    format!("{:?}", program.ok().map(|file| (file.len(), file.modified().ok())))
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
    /// The last. It comes early if the program cannot go on.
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
