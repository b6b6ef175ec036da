//! Mutation of the RTL.

mod hunt;
mod ledger;
mod plant;
mod sites;
mod tokens;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::process::Command;

use anyhow::Result;
use plait_lab::study::Shard;
use serde::Deserialize;

use self::hunt::Hunt;
use self::ledger::Ledger;
use self::plant::Mutant;
use self::sites::Kind;
use crate::rtl::Rtl;
use crate::{repository, suite};

const REASONS: &str = "verify/survivors.toml";
/// Of the mutants that change behaviour, in percent.
const TARGET: usize = 95;

#[derive(clap::Args)]
#[command(
    after_help = "Results are kept in target/mutation/results, so the same command resumes. To merge shards, \
                        copy their files there and run it without --shard."
)]
pub struct Flags {
    /// How many mutants
    #[arg(long, default_value = "150", value_parser = clap::value_parser!(u16).range(1..))]
    count: u16,
    /// Chooses them
    #[arg(long, default_value = "1")]
    seed: u64,
    /// Try only the I-th of N shares of them
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// List them, and run nothing
    #[arg(long)]
    list: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reasons {
    #[serde(default)]
    survivor: Vec<Reason>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reason {
    file: String,
    fault: String,
    /// No port of the engine can show it.
    equivalent: bool,
    reason: String,
}

/// Returns whether enough are caught, and every survivor has a reason.
pub fn main(flags: &Flags) -> Result<bool> {
    let Reasons { survivor: reasons } = repository::read_toml(REASONS)?;
    let work = repository::work_folder("mutation")?;
    let (mutants, rtl) =
        plant::plant(&Rtl::read()?, flags.count.into(), flags.seed, tempfile::tempdir()?.path())?;
    let shard = flags.shard.unwrap_or(Shard::ALL);
    let numbers = Vec::from_iter((0..mutants.len()).filter(|&number| shard.holds(number as u64)));
    if flags.list {
        numbers.iter().for_each(|&number| println!("{number:4} {}", mutants[number]));
        return Ok(true);
    }

    let suites = suite::build(&rtl, "untraced", &work)?;
    let tests = suites.iter().map(suite::Suite::tests).collect::<Result<Vec<_>>>()?;
    let mut hasher = DefaultHasher::new();
    rtl.0.iter().for_each(|source| source.text.hash(&mut hasher));
    // What one set of tests caught says nothing of another.
    let mut git = Command::new("git");
    git.current_dir(repository::path("")).args(["ls-files", "bindings/*.rs", "model/*.rs", "testbench/*.rs"]);
    for file in repository::output_of(&mut git)?.lines() {
        repository::read(&repository::path(file))?.hash(&mut hasher);
    }
    let folder = work.join("results").join(format!("{:016x}", hasher.finish()));
    let ledger = Ledger::open(&folder, &format!("{shard}.jsonl").replace('/', "-of-"))?;
    let ledger = Hunt::new(&mutants, ledger).run(&numbers, &Vec::from_iter(tests.into_iter().flatten()))?;

    let fates = numbers.iter().map(|number| (&mutants[*number], ledger.catchers.contains_key(number)));
    Ok(report(&Vec::from_iter(fates), &reasons))
}

/// Each mutant comes with whether it was caught.
fn report(fates: &[(&Mutant, bool)], reasons: &[Reason]) -> bool {
    let (mut equivalent, mut unexplained) = (0, 0);
    for (mutant, _) in fates.iter().filter(|(_, is_caught)| !is_caught) {
        let reason = reasons.iter().find(|it| (&it.file, &it.fault) == (&mutant.file, &mutant.site.words));
        equivalent += usize::from(reason.is_some_and(|reason| reason.equivalent));
        unexplained += usize::from(reason.is_none());
        let missing = || format!("NO REASON: write a test, or give one in {REASONS}");
        println!("{mutant}\n    survives. {}", reason.map_or_else(missing, |reason| reason.reason.clone()));
    }
    for kind in Kind::ALL {
        let of_kind = Vec::from_iter(fates.iter().filter(|(mutant, _)| mutant.site.kind == kind));
        println!("{kind:?}: {} of {} caught", of_kind.iter().filter(|(_, it)| *it).count(), of_kind.len());
    }
    let (caught, changing) =
        (fates.iter().filter(|(_, is_caught)| *is_caught).count(), fates.len() - equivalent);
    println!("{caught} of {} mutants are caught, and {equivalent} change no behaviour", fates.len());
    println!(
        "{:.1}% of the others are caught; the target is {TARGET}%",
        100.0 * caught as f64 / changing.max(1) as f64
    );
    unexplained == 0 && 100 * caught >= TARGET * changing
}
