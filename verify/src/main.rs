//! Checks on the RTL and on its tests: proofs, mutation and coverage. `docs/verification.md` gives the methods.

mod coverage;
mod mutate;
mod prove;
mod repository;
mod rtl;
mod suite;

use std::process::ExitCode;

use clap::Parser;

/// Checks on the RTL and on its tests. RAYON_NUM_THREADS limits the cores that they use.
#[derive(Parser)]
#[command(after_help = "Exit status: 0 every target is met; 1 one is not; 2 the check could not be run.")]
enum Command {
    /// Prove the claims in verify/proofs, and show that each fails on a planted bug
    Prove(prove::Flags),
    /// Plant faults in the RTL, one at a time, and see which the tests catch
    Mutate(mutate::Flags),
    /// Measure which lines, toggles and corner cases the tests reach
    Coverage(coverage::Flags),
}

fn main() -> ExitCode {
    let is_met = match Command::parse() {
        Command::Prove(flags) => prove::main(&flags),
        Command::Mutate(flags) => mutate::main(&flags),
        Command::Coverage(flags) => coverage::main(&flags),
    };
    match is_met {
        Ok(is_met) => ExitCode::from(u8::from(!is_met)),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}
