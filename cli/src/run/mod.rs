//! `plait run`: two NICs and parallel paths.

mod file;
mod flags;
mod outputs;
mod progress;
mod report;
mod summary;

use std::time::Instant;

use clap::ArgMatches;
use plait_testbench::Failure;

use self::file::Request;
pub use self::flags::{Flags, built_size};
use self::outputs::Outputs;
use self::progress::Meter;
use self::report::Report;
use crate::console::{self, Error};

pub fn main(arguments: Option<&ArgMatches>) -> Result<(), Error> {
    let arguments = arguments.filter(|arguments| arguments.args_present());
    let request = arguments.map_or_else(Request::demonstration, Request::new)?;
    let (flags, refuse) = (&request.flags, |failure| request.blame(failure));
    let scenario = flags.scenario().map_err(refuse)?;
    let outputs = Outputs::stage(flags).map_err(refuse)?;
    scenario.check_recording(&outputs.recording()).map_err(refuse)?;
    if flags.json != Some(true) {
        console::print(summary::Plan(&scenario))?;
    }

    let (started, mut meter) = (Instant::now(), Meter::new(&scenario.traffic));
    let outcome = scenario.run_recorded(&outputs.recording(), &mut |progress| meter.show(progress));
    drop(meter);
    let outcome = outcome.map_err(refuse)?;
    let report = Report::new(flags, &scenario, &outcome, started.elapsed(), outputs.publish()?);
    if flags.json == Some(true) { console::print_json(&report) } else { console::print(&report) }?;
    if arguments.is_none() {
        console::print("\nThis was examples/demo.toml. `plait run --help` lists what you can change.")?;
    }
    outcome.failure.map_or(Ok(()), |failure| Err(explain(&failure, flags)))
}

fn explain(failure: &Failure, flags: &Flags) -> Error {
    let has_no_waveform = matches!(failure, Failure::Check { .. }) && flags.vcd.is_none();
    let hint = if has_no_waveform { "\nThe same command with --vcd FILE records the waveforms." } else { "" };
    Error::failed(format!("{failure}{hint}"))
}
