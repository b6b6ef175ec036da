//! `plait replay`.

use std::path::PathBuf;

use plait_testbench::Scenario;

use crate::console::{self, Error};

#[derive(clap::Args)]
pub struct Flags {
    /// The case.json that a failing test saved; the waveforms are written beside it
    file: PathBuf,
}

pub fn main(Flags { file }: &Flags) -> Result<(), Error> {
    let evidence = Scenario::replay(file).map_err(Error::input)?;
    match evidence.outcome.failure {
        Some(_) => Err(Error::failed(evidence)),
        None => console::print(evidence),
    }
}
