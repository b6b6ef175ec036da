//! The `plait` command: arguments and presentation. It is a library only so that its readers can be fuzzed.

#![doc(hidden)]

mod charts;
mod console;
mod decode;
mod exec;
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
use clap_complete::Shell;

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
    /// Run an unmodified libibverbs program on a simulated NIC
    Exec(Box<exec::Flags>),
    /// Estimate area and logic depth on UltraScale+ with Yosys
    Synth(synth::Flags),
    /// Run random episodes in lock step on all cores, for as long as you like
    Soak(soak::Flags),
    /// Run a saved failing case again, with waveforms, frames and a log of events
    Replay(replay::Flags),
    /// Describe each frame of a capture, multipath or standard RoCEv2, and check its ICRC
    Decode(decode::Flags),
    /// Print a script that completes these commands and their flags in a shell
    Completions {
        /// For bash, add `source <(plait completions bash)` to ~/.bashrc
        shell: Shell,
    },
}

/// Runs the command that the program's arguments give.
pub fn main() -> ExitCode {
    if exec::is_hub() {
        return exec::hub();
    }
    let matches = Cli::command().get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let arguments = matches.subcommand().map(|(_, arguments)| arguments);
    let result = match cli.command {
        Some(Command::Sim(_)) => sim::main(arguments.unwrap_or(&matches)),
        Some(Command::Study(flags)) => study::main(&flags),
        Some(Command::Exec(flags)) => return exec::main(&flags).unwrap_or_else(Error::report),
        Some(Command::Completions { shell }) => print_completions(shell),
        Some(Command::Synth(flags)) => synth::main(flags),
        Some(Command::Soak(flags)) => soak::main(&flags),
        Some(Command::Replay(flags)) => replay::main(&flags),
        Some(Command::Decode(flags)) => decode::main(&flags),
        Some(Command::Run(_)) | None => run::main(arguments),
    };
    result.map_or_else(Error::report, |()| ExitCode::SUCCESS)
}

fn print_completions(shell: Shell) -> Result<(), Error> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "plait", &mut script);
    console::print(String::from_utf8_lossy(&script))
}
