//! `plait exec`: a libibverbs program on a simulated NIC.

mod flags;
mod report;

use std::env;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode};
use std::time::Instant;

use plait_verbs::{Plan, launch};

pub use self::flags::Flags;
use self::report::Report;
use crate::console::{self, Error};
use crate::run::Outputs;

/// The hub is this program again, started under this name.
const HUB: &str = "plait-hub";
/// What a shell adds to the number of the signal that killed a program.
const SIGNALLED: i32 = 128;

pub fn main(flags: &Flags) -> Result<ExitCode, Error> {
    let (setup, given) = flags.setup().map_err(|failure| Error::input(format!("--{failure}")))?;
    let outputs = Outputs::stage(&flags.of_run());
    let outputs =
        outputs.map_err(|refusal| Error::input(format!("--{}: {}", refusal.name, refusal.reason)))?;
    let plan = Plan::new(setup, given, outputs.recorder());

    let mut program = Command::new(&flags.program[0]);
    program.args(&flags.program[1..]);
    if flags.json {
        program.stdout(io::stderr());
    }
    let own =
        env::current_exe().map_err(|cause| Error::failed(format!("cannot find this program: {cause}")))?;
    let mut hub = || {
        let mut hub = Command::new(&own);
        hub.arg0(HUB);
        hub
    };
    let started = Instant::now();
    let outcome = launch(program, &flags.network_name, &plan, &mut hub, &mut |note| {
        console::note(format!("plait: {note}"))
    });
    let outcome = outcome.map_err(|error| match error {
        plait_verbs::Error::Refused(reason) => Error::Input(reason),
        other => Error::failed(other),
    })?;

    let status = outcome.status.code().unwrap_or_else(|| SIGNALLED + outcome.status.signal().unwrap_or(0));
    let report = Report::new(flags, &outcome, status, started.elapsed(), &outputs.publish()?);
    if flags.json {
        console::print_json(&report)?;
    } else {
        console::note(report.to_string().trim_end());
    }
    outcome.failure.map_or(Ok(ExitCode::from(status as u8)), |failure| Err(Error::Failed(failure)))
}

pub fn is_hub() -> bool {
    env::args_os().next().is_some_and(|name| name == HUB)
}

pub fn hub() -> ExitCode {
    plait_verbs::serve().map_or_else(|cause| Error::failed(cause).report(), |()| ExitCode::SUCCESS)
}
