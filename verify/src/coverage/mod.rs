//! Coverage of the RTL.

mod points;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use regex_lite::Regex;
use serde::Deserialize;

use self::points::Points;
use crate::rtl::Rtl;
use crate::{repository, suite};

/// In percent.
const LINE_TARGET: usize = 98;
const TOGGLE_TARGET: usize = 90;
/// Counting slows a simulation tenfold, so the tests of speed and the longest random ones are left out. So are
/// those that need a waveform, which this build cannot record.
fn filters(suite: &str) -> Option<&'static [&'static str]> {
    const SYSTEM: &[&str] = &[
        "corners::",
        "driver::",
        "errors::",
        "frames::",
        "fuzz::",
        "lifecycle::",
        "recovery::",
        "soak::hostile",
        "writes::",
    ];
    match suite {
        "oracle" | "port" => None,
        "system" => Some(SYSTEM),
        "corundum" => Some(&["--skip", "transfers::"]),
        _ => Some(&[]),
    }
}

#[derive(clap::Args)]
pub struct Flags {
    /// Report on the counts of the last run, and run nothing
    #[arg(long)]
    again: bool,
}

/// By file, then by label: a condition on the signals of that file's module.
type Corners = BTreeMap<String, BTreeMap<String, String>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Exclusions {
    lines: Vec<Exclusion>,
    toggles: Vec<Exclusion>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Exclusion {
    /// Regular expressions for a point, as `missed.txt` shows it.
    patterns: Vec<String>,
    reason: String,
}

/// Returns whether the targets are met, and every corner is hit.
pub fn main(flags: &Flags) -> Result<bool> {
    let corners: Corners = repository::read_toml("verify/corners.toml")?;
    let exclusions: Exclusions = repository::read_toml("verify/exclusions.toml")?;
    let (work, mut rtl) = (repository::work_folder("coverage")?, Rtl::read()?);
    for (file, corners) in &corners {
        let cover = |(label, condition)| format!("{label}: cover property (@(posedge clk_i) {condition}); ");
        rtl.replace(file, "endmodule", &(corners.iter().map(cover).collect::<String>() + "endmodule"))?;
    }
    if !flags.again {
        run(&rtl, &work)?;
    }

    let mut points = Points::default();
    points.add_folder(&work.join("counts/engine"), &work.join("rtl"))?;
    // A unit's test can make up any situation, so only whole engines count for corners.
    let hits = points.corners.clone();
    points.add_folder(&work.join("counts/units"), &work.join("rtl"))?;
    let mut are_all_hit = true;
    for label in corners.values().flat_map(BTreeMap::keys) {
        let count = hits.get(label).copied().unwrap_or(0);
        println!("{count:>12}  {}", label.replace('_', " "));
        are_all_hit &= count > 0;
    }

    let quote = |file: &str, line: usize| {
        let text =
            rtl.0.iter().find(|source| source.name == file).and_then(|it| it.text.lines().nth(line - 1));
        format!("{file}:{line}: {}", text.unwrap_or_default().trim())
    };
    let lines = points.lines().into_iter().map(|((file, line), is_hit)| (quote(file, line), is_hit));
    let toggles = points.toggles.iter().map(|((file, name), &count)| (format!("{file} {name}"), count > 0));
    let mut missed = String::new();
    let lines_met = measure("lines", lines.collect(), &exclusions.lines, LINE_TARGET, &mut missed)?;
    let toggles_met = measure("toggles", toggles.collect(), &exclusions.toggles, TOGGLE_TARGET, &mut missed)?;
    fs::write(work.join("missed.txt"), missed)?;
    println!("\n{} lists what is neither covered nor excluded", work.join("missed.txt").display());
    Ok(are_all_hit && lines_met && toggles_met)
}

fn run(rtl: &Rtl, work: &Path) -> Result<()> {
    let suites = suite::build(rtl, "coverage", work)?;
    fs::remove_dir_all(work.join("counts")).ok();
    for (suite, filters) in suites.iter().filter_map(|suite| Some((suite, filters(suite.name)?))) {
        let counts = work.join("counts").join(if suite.is_of_units() { "units" } else { "engine" });
        fs::create_dir_all(&counts)?;
        let mut command = suite.command();
        command.arg("--quiet").args(filters);
        ensure!(command.env("PLAIT_COUNTS", counts).status()?.success(), "a test of `{}` failed", suite.name);
    }
    Ok(())
}

/// Prints the share of these points that are hit, and returns whether that meets the target. An exclusion takes
/// out every point that it matches, hit or not.
fn measure(
    noun: &str,
    mut points: Vec<(String, bool)>,
    exclusions: &[Exclusion],
    target: usize,
    missed: &mut String,
) -> Result<bool> {
    let hit = |points: &[(String, bool)]| points.iter().filter(|(_, is_hit)| *is_hit).count();
    let share = |points: &[(String, bool)]| {
        format!(
            "{} of {}, {:.1}%",
            hit(points),
            points.len(),
            100.0 * hit(points) as f64 / points.len() as f64
        )
    };
    println!("\n{noun}, with no exclusions: {}", share(&points));
    for Exclusion { patterns, reason } in exclusions {
        let (before, pattern) =
            (points.len(), Regex::new(&patterns.join("|")).with_context(|| reason.clone())?);
        points.retain(|(name, _)| !pattern.is_match(name));
        ensure!(points.len() < before, "this exclusion matches nothing: {reason}");
        println!("{:>12}  excluded: {reason}", before - points.len());
    }
    println!("{noun}: {}; the target is {target}%", share(&points));
    points.iter().filter(|(_, is_hit)| !is_hit).try_for_each(|(name, _)| writeln!(missed, "{name}"))?;
    Ok(!points.is_empty() && 100 * hit(&points) >= target * points.len())
}
