//! The `plait` command: arguments and presentation. It is a library only so that its readers can be fuzzed.

#![doc(hidden)]

mod charts;
mod console;
mod decode;
mod progress;
#[cfg(feature = "fuzzing")]
pub mod readers;
mod replay;
mod request;
mod run;
mod sim;
mod soak;
mod staging;
mod study;
mod synth;
mod units;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::console::Error;

/// Simulates and synthesises the plait RDMA engine. With no command, it runs a short demonstration.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0 done and correct; 1 a check failed or work is left; 2 bad input."
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Move data between two NICs over parallel paths. With no flags, a short demonstration
    Run(Box<run::Flags>),
    /// Simulate a datacentre, with plait or a published transport
    Sim(Box<sim::Flags>),
    /// Run a sweep of simulations on all cores, and draw its tables and plots
    Study(study::Flags),
    /// Estimate area and logic depth on UltraScale+ with Yosys
    Synth(synth::Flags),
    /// Run random episodes in lock step on all cores, for as long as you like
    Soak(soak::Flags),
    /// Run a saved failing case again, with waveforms, frames and a log of events
    Replay(replay::Flags),
    /// Describe each frame of a capture, multipath or standard RoCEv2, and check its ICRC
    Decode(decode::Flags),
}

/// Runs the command that the program's arguments give.
pub fn main() -> ExitCode {
    let matches = Cli::command().get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let arguments = matches.subcommand().map(|(_, arguments)| arguments);
    let result = match cli.command {
        Some(Command::Sim(_)) => sim::main(arguments.unwrap_or(&matches)),
        Some(Command::Study(flags)) => study::main(&flags),
        Some(Command::Synth(flags)) => synth::main(flags),
        Some(Command::Soak(flags)) => soak::main(&flags),
        Some(Command::Replay(flags)) => replay::main(&flags),
        Some(Command::Decode(flags)) => decode::main(&flags),
        Some(Command::Run(_)) | None => run::main(arguments),
    };
    result.map_or_else(Error::report, |()| ExitCode::SUCCESS)
}
