//! `plait run`: two NICs and parallel paths.

mod flags;
mod network;
mod operation;
mod outputs;
mod page;
mod report;
mod summary;

use std::io::Write;
use std::time::Instant;

use clap::ArgMatches;
use plait_testbench::{Failure, Progress, Trace, Traffic};
use plait_wire::TICK_NS;

pub use self::flags::{Flags, built_size, host_link, variant};
pub use self::network::Network;
pub use self::operation::Transport;
pub use self::outputs::Outputs;
use self::report::Report;
pub use self::summary::engine_name;
use crate::console::{self, Error};
use crate::progress::Meter;
use crate::request::{Refusal, Request};
use crate::units::grouped;

pub fn main(arguments: Option<&ArgMatches>) -> Result<(), Error> {
    let arguments = arguments.filter(|arguments| arguments.args_present());
    let request = arguments.map_or_else(demonstration, Request::new)?;
    let (flags, refuse) = (&request.flags, |failure| blame(&request, failure));
    let trial = flags.trial().map_err(refuse)?;
    let scenario = &trial.scenario;
    let outputs = Outputs::stage(flags).map_err(|refusal| request.blame(refusal))?;
    outputs.remove_on_interrupt();
    scenario.check_recording(&outputs.recorder().files).map_err(refuse)?;
    if flags.json != Some(true) {
        console::print(summary::Plan(&trial))?;
    }

    let (started, mut meter) = (Instant::now(), Meter::new());
    let mut trace = outputs.page.is_some().then(Trace::default);
    let outcome = trial.run_with(&outputs.recorder(), trace.as_mut(), &mut |progress| {
        meter.show(|| status(&scenario.traffic, progress))
    });
    drop(meter);
    let outcome = outcome.map_err(refuse)?;
    let mut report = Report::new(flags, scenario, &outcome, started.elapsed(), outputs.publish()?);
    let html = trace.map(|trace| page::page(&trial, &report, &trace).html());
    let written =
        outputs.page.zip(html).map(|(page, html)| page.write(|file| file.write_all(html.as_bytes())));
    report.files.extend(written.iter().flatten().map(|path| path.display().to_string()));
    if flags.json == Some(true) { console::print_json(&report) } else { console::print(&report) }?;
    written.transpose()?;
    if arguments.is_none() {
        console::print("\nThis was examples/demo.toml. `plait run --help` lists what you can change.")?;
    }
    outcome.failure.map_or(Ok(()), |failure| Err(explain(&failure, flags)))
}

fn demonstration() -> Result<Request<Flags>, Error> {
    Request::parse("examples/demo.toml", include_str!("../../embedded/demo.toml"))
}

/// Bytes and messages both count, so that empty messages make progress too.
fn status(traffic: &Traffic, Progress { cycles, bytes, messages }: Progress) -> (f64, String) {
    let total = traffic.total_bytes() + traffic.total_messages();
    ((bytes + messages) as f64 / total as f64, format!("at cycle {}", grouped(cycles)))
}

fn blame(request: &Request<Flags>, failure: Failure) -> Error {
    match failure {
        Failure::Invalid { name, reason } => request.blame(Refusal { name, reason }),
        other => Error::failed(other),
    }
}

fn explain(failure: &Failure, flags: &Flags) -> Error {
    match *failure {
        Failure::Check { cycle, .. } if flags.vcd.is_none() => {
            let from = (cycle * u64::from(TICK_NS) / 1000).saturating_sub(8);
            Error::failed(format!(
                "{failure}\nThe same command with --vcd run.vcd@{from}us.. records the waveforms."
            ))
        }
        _ => Error::failed(failure),
    }
}
