//! `plait replay`.

use std::ops::Range;
use std::path::PathBuf;

use plait_testbench::Evidence;

use crate::console::{self, Error};
use crate::units::window;

#[derive(clap::Args)]
pub struct Flags {
    /// The case.json that a failing test or soak saved; waveforms, frames and events are written beside it
    file: PathBuf,
    /// Record this time, such as 10us..12us [default: the 8us before the failure]
    #[arg(long, value_name = "FROM..TO", value_parser = window)]
    window: Option<Range<u64>>,
}

pub fn main(Flags { file, window }: &Flags) -> Result<(), Error> {
    let evidence = Evidence::gather(file, window.clone()).map_err(Error::input)?;
    match evidence.outcome.failure {
        Some(_) => Err(Error::failed(evidence)),
        None => console::print(evidence),
    }
}
