//! Proves the harnesses of `verify/proofs` with Yosys and ABC.

use std::fs;
use std::ops::RangeInclusive;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use serde::Deserialize;

use crate::repository::{self, output_of, tool};
use crate::rtl::{FILE_LIST, Rtl, Source};

/// The cycles after reset within which a planted bug must show.
const BUG_CYCLES: u32 = 48;
/// The seconds that a solver may take.
const PATIENCE: u32 = 3600;
/// From SystemVerilog to a graph of gates. Whatever is undefined, or has no initial value, may be anything.
const LOWERING: &str = "prep -flatten; async2sync; chformal -lower; memory_map; setundef -undriven -anyseq; \
                        opt_expr; opt -keepdc -fast; techmap; dffunmap; setundef -undriven -anyseq; aigmap; \
                        opt_clean; write_aiger -zinit -no-startoffset proof.aig";

#[derive(clap::Args)]
pub struct Flags {
    /// Only the proofs with this in their name
    #[arg(default_value = "")]
    filter: String,
    /// Also prove the larger sizes, which take minutes
    #[arg(long)]
    full: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct List {
    proof: Vec<Proof>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Proof {
    /// Its harness has `proof_` in front.
    name: String,
    /// Values of its parameters. Bugs are planted in the first.
    sizes: Vec<String>,
    #[serde(default)]
    full_sizes: Vec<String>,
    /// The cycles that induction looks back. Without it, PDR finds an invariant by itself.
    induction: Option<u32>,
    bugs: Vec<Bug>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Bug {
    file: String,
    from: String,
    to: String,
    /// The cycle from which to look for it, where ruling out the earlier ones is slow.
    #[serde(default)]
    cycle: u32,
}

/// What a solver has found.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Verdict {
    Holds,
    FailsInCycle(u32),
}

/// Returns whether every claim is proved, and every bug found.
pub fn main(flags: &Flags) -> Result<bool> {
    let List { proof: mut proofs } = repository::read_toml("verify/proofs/proofs.toml")?;
    proofs.retain(|proof| proof.name.contains(&flags.filter));
    ensure!(!proofs.is_empty(), "no proof has `{}` in its name", flags.filter);
    let rtl = Rtl::read()?;
    let mut jobs = Vec::new();
    for proof in &proofs {
        let first = proof.sizes.first().with_context(|| format!("{} has no sizes", proof.name))?;
        ensure!(!proof.bugs.is_empty(), "{} has no bug to show that it can fail", proof.name);
        let sizes = proof.sizes.iter().chain(proof.full_sizes.iter().filter(|_| flags.full));
        jobs.extend(
            sizes
                .map(|size| (proof, size, None))
                .chain(proof.bugs.iter().map(|bug| (proof, first, Some(bug)))),
        );
    }
    let results: Vec<bool> = jobs
        .iter()
        .par_bridge()
        .map(|&(proof, size, bug)| proof.report(&rtl, size, bug))
        .collect::<Result<_>>()?;
    let passed = results.iter().filter(|&&passed| passed).count();
    println!("proofs: {passed} passed, {} failed", results.len() - passed);
    Ok(passed == results.len())
}

impl Proof {
    /// Prints a line on one size or one bug, and returns whether it is as it should be.
    fn report(&self, rtl: &Rtl, size: &str, bug: Option<&Bug>) -> Result<bool> {
        let (started, name) = (Instant::now(), &self.name);
        let result = match bug {
            Some(bug) => self.find(rtl, size, bug),
            None => self.prove(rtl, size),
        };
        let (passed, words) = result.with_context(|| format!("{name} {size}"))?;
        let mark = if passed { "ok" } else { "FAILED" };
        println!("{mark:6} {:5.1} s  {name} {words}", started.elapsed().as_secs_f64());
        Ok(passed)
    }

    fn prove(&self, rtl: &Rtl, size: &str) -> Result<(bool, String)> {
        let from_reset = self.solve(rtl, size, "", self.induction.map(|cycles| 0..=cycles))?;
        let (passed, words) = match (from_reset, self.induction) {
            (Verdict::FailsInCycle(cycle), _) => (false, format!("is false {cycle} cycles after reset")),
            (Verdict::Holds, None) => (true, "is proved by PDR".to_owned()),
            (Verdict::Holds, Some(cycles)) => {
                match self.solve(rtl, size, &format!("-D STEP={cycles}"), Some(0..=cycles))? {
                    Verdict::Holds => (true, format!("is proved by {cycles}-step induction")),
                    Verdict::FailsInCycle(_) => {
                        (false, format!("does not follow from {cycles} cycles of itself"))
                    }
                }
            }
        };
        Ok((passed, format!("{size} {words}")))
    }

    /// The claim itself must fail, on a run from reset; a lemma is not enough.
    fn find(&self, rtl: &Rtl, size: &str, Bug { file, from, to, cycle }: &Bug) -> Result<(bool, String)> {
        let mut rtl = rtl.clone();
        rtl.replace(file, from, to)?;
        Ok(match self.solve(&rtl, size, "-D NO_LEMMAS", Some(*cycle..=BUG_CYCLES))? {
            Verdict::FailsInCycle(cycle) => (true, format!("fails in cycle {cycle} with `{to}`")),
            Verdict::Holds => (false, format!("misses `{to}`")),
        })
    }

    /// Looks for a failure in these cycles, or in any.
    fn solve(
        &self,
        rtl: &Rtl,
        size: &str,
        defines: &str,
        cycles: Option<RangeInclusive<u32>>,
    ) -> Result<Verdict> {
        let (folder, mut rtl) = (tempfile::tempdir()?, rtl.clone());
        let top = format!("proof_{}", self.name);
        for name in ["claim", "turnstile", "order", &top].map(|name| format!("{name}.sv")) {
            rtl.0.push(Source {
                text: repository::read(&repository::path("verify/proofs").join(&name))?,
                name,
            });
        }
        rtl.write(folder.path())?;
        let parameters: String = size.split_whitespace().map(|setting| format!("-G {setting} ")).collect();
        let read = format!("read_slang -j1 -D SYNTHESIS {defines} {parameters} --top {top} -F {FILE_LIST}");
        let mut yosys = tool("YOSYS", "yosys");
        yosys.current_dir(&folder).args(["-q", "-q", "-l", "log", "-p", &format!("{read}; {LOWERING}")]);
        output_of(&mut yosys)
            .with_context(|| fs::read_to_string(folder.path().join("log")).unwrap_or_default())?;

        let (first, last) = cycles.map(RangeInclusive::into_inner).unzip();
        let engine = first.zip(last).map(|(first, last)| format!("bmc3 -g -S {first} -F {}", last + 1));
        let script =
            format!("read proof.aig; fold; strash; {} -T {PATIENCE}", engine.as_deref().unwrap_or("pdr"));
        verdict(&output_of(tool("ABC", "yosys-abc").current_dir(&folder).args(["-c", &script]))?, last)
    }
}

/// ABC's exit status says nothing.
fn verdict(log: &str, last: Option<u32>) -> Result<Verdict> {
    let number_after = |words| log.split_once(words)?.1.split([' ', '.']).next()?.parse::<u32>().ok();
    match (number_after("was asserted in frame "), last) {
        (Some(cycle), _) => Ok(Verdict::FailsInCycle(cycle)),
        (None, None) if log.contains("Property proved") => Ok(Verdict::Holds),
        (None, Some(last)) if number_after("No output asserted in ") > Some(last) => Ok(Verdict::Holds),
        _ => bail!("ABC has not decided it\n{log}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn search_that_stops_early_or_says_nothing_is_no_proof() {
        assert_eq!(
            verdict("No output asserted in 9 frames. Resource limit", Some(8)).unwrap(),
            Verdict::Holds
        );
        assert_eq!(
            verdict("Output 0 of miter was asserted in frame 7. Time", None).unwrap(),
            Verdict::FailsInCycle(7)
        );
        assert!(verdict("No output asserted in 8 frames. Resource limit", Some(8)).is_err());
        assert!(verdict("No output asserted in 9 frames.", None).is_err() && verdict("", Some(8)).is_err());
    }
}
