//! `plait study`: sweeps of `plait sim`, with tables and plots.

mod file;
mod findings;
mod layers;
mod named;
mod outputs;
mod plan;
mod plots;
mod tables;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use plait_lab::study::{Batch, Job, Key, Shard, Store, fingerprint};
use serde::Serialize;

use self::file::{BUILT_IN, Source};
use self::findings::Findings;
use self::plan::Study;
use crate::console::{self, Error};
use crate::progress::Meter;
use crate::units::{counted, grouped};

#[derive(Debug, clap::Args)]
#[command(after_help = "A study that has a file keeps its finished runs, so the same command resumes it. \
                        RAYON_NUM_THREADS limits the cores that it uses.")]
pub struct Flags {
    /// A built-in study, or a TOML file
    #[arg(value_name = "NAME|FILE", required_unless_present = "list")]
    study: Option<PathBuf>,
    /// List the built-in studies
    #[arg(long, exclusive = true)]
    list: bool,
    /// Print the study's file, to start your own from, and run nothing
    #[arg(long, conflicts_with_all = ["quick", "out", "shard", "any_build", "json"])]
    show: bool,
    /// Run a small version: a check of the study, not a result
    #[arg(long)]
    quick: bool,
    /// The folder for results, tables and plots [default: results/NAME, or results/NAME-quick]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Run only the I-th of N shares, and draw nothing
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Also take results that another build of this program left; the outputs say so
    #[arg(long)]
    any_build: bool,
    /// Print one JSON object in place of the summary
    #[arg(long)]
    json: bool,
}

impl Flags {
    fn folder(&self, study: &str) -> PathBuf {
        let suffix = if self.quick { "-quick" } else { "" };
        self.out.clone().unwrap_or_else(|| Path::new("results").join(format!("{study}{suffix}")))
    }
}

/// What `--json` prints.
#[derive(Serialize)]
struct Report<'a> {
    study: &'a str,
    quick: bool,
    seeds: &'a [u64],
    shard: Option<String>,
    build: &'a str,
    runs: usize,
    ran: usize,
    warnings: Vec<String>,
    files: Vec<String>,
    wall_s: f64,
}

pub fn main(flags: &Flags) -> Result<(), Error> {
    let started = Instant::now();
    let Some(name) = &flags.study else { return list() };
    if let Some(study) = named::ALL.iter().find(|study| name.as_os_str() == study.name) {
        return named::main(study, flags);
    }
    let source = Source::find(name)?;
    if flags.show {
        return console::print(&source.text);
    }
    let build = build()?;
    let study = Study::new(&source, flags.quick)?;
    let batch = study.batch()?;
    let out = flags.folder(&source.name);
    let store = Store::open(&out.join("runs"), &build)
        .map_err(|cause| Error::input(format!("--out: cannot write in {}: {cause}", out.display())))?;
    let fetch = |key: &Key| store.get(key).or_else(|| flags.any_build.then(|| store.get_foreign(key))?);

    let jobs = Vec::from_iter(batch.jobs(flags.shard.unwrap_or(Shard::ALL)));
    let missing = Vec::from_iter(jobs.iter().copied().filter(|job| fetch(&job.key).is_none()));
    let say = |text: String| if flags.json { Ok(()) } else { console::print(text) };
    let share = flags.shard.map(|shard| format!(", shard {shard}")).unwrap_or_default();
    let (runs, kept) = (counted(jobs.len() as u64, "run"), grouped((jobs.len() - missing.len()) as u64));
    say(format!("{}{share}: {runs}, of which {kept} are already in {}", source.name, out.display()))?;
    run(&missing, &store)?;

    let findings =
        flags.shard.is_none().then(|| Findings::gather(&study, &batch, &build, fetch)).transpose()?;
    let files = findings.as_ref().map(|findings| outputs::write(findings, &out)).transpose()?;
    let report = Report {
        study: &source.name,
        quick: flags.quick,
        seeds: &study.seeds,
        shard: flags.shard.map(|shard| shard.to_string()),
        build: &build,
        runs: jobs.len(),
        ran: missing.len(),
        warnings: findings.iter().flat_map(Findings::warnings).collect(),
        files: files.iter().flatten().map(|path| path.display().to_string()).collect(),
        wall_s: started.elapsed().as_secs_f64(),
    };
    if flags.json { console::print_json(&report) } else { console::print(summary(&report, &out)) }?;
    findings.and_then(|findings| findings.fault()).map_or(Ok(()), |fault| Err(Error::Failed(fault)))
}

#[cfg(feature = "fuzzing")]
pub fn spell_out(path: &Path) {
    drop(Source::find(path).map(|source| [false, true].map(|quick| Study::new(&source, quick))));
}

fn build() -> Result<String, Error> {
    let build = std::env::current_exe().and_then(|program| fingerprint(&program));
    build.map_err(|cause| Error::failed(format!("cannot read this program's file: {cause}")))
}

fn list() -> Result<(), Error> {
    BUILT_IN.iter().try_for_each(|(name, _)| {
        let file = Source::find(name.as_ref())?.parse()?;
        console::print(format!("{name:14}{}", file.title.unwrap_or_default()))
    })?;
    named::ALL.iter().try_for_each(|study| console::print(format!("{:14}{}", study.name, study.title)))
}

fn run(jobs: &[&Job], store: &Store) -> Result<(), Error> {
    if let foreign @ 1.. = jobs.iter().filter(|job| store.get_foreign(&job.key).is_some()).count() {
        let runs = counted(foreign as u64, "run");
        console::note(format!("Repeating {runs} of another build of this program; --any-build takes them."));
    }
    let progress = Mutex::new((Meter::new(), 0));
    let done = || {
        let (meter, done) = &mut *progress.lock().unwrap_or_else(PoisonError::into_inner);
        *done += 1;
        meter.show(|| (*done as f64 / jobs.len() as f64, format!("after {done} of {} runs", jobs.len())));
    };
    Batch::run(jobs, store, done).map_err(|cause| Error::failed(format!("{cause}; finished runs are kept")))
}

fn summary(report: &Report, out: &Path) -> String {
    let mut lines = vec![format!("Made {} in {:.1} s", counted(report.ran as u64, "run"), report.wall_s)];
    lines.extend(report.warnings.iter().cloned());
    lines.push(match report.shard {
        Some(_) => "When every shard is done, the same command without --shard draws the results.".to_owned(),
        None => format!("Wrote {}, with tables and plots beside it", out.join(outputs::PAGE).display()),
    });
    lines.join("\n")
}
