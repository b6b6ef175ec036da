//! The studies that are programs, and not sweeps in a file. Each reconstructs a published experiment.

mod dragonfly;
mod ib_cc;
mod rendezvous;
mod results;
mod stalls;

use std::fs;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use plait_lab::study::Store;
use plait_report::Page;
use rayon::prelude::*;

use self::results::Results;
use super::Report;
use crate::console::{self, Error};
use crate::progress::Meter;
use crate::units::counted;

pub const ALL: &[Study] = &[dragonfly::STUDY, rendezvous::STUDY, stalls::STUDY, ib_cc::STUDY];

const QUICK: &str = "This is the quick version: its runs are too small to be quoted.";
const RECONSTRUCTION: &str = "The paper's full text was not at hand. This is a reconstruction: its details are our \
                              own, and none of its figures is the paper's.";

pub struct Study {
    pub name: &'static str,
    pub title: &'static str,
    /// The paper that it follows.
    source: &'static str,
    /// Adds its sections to the page.
    run: fn(&mut Bench, Page) -> Result<Page, Error>,
}

/// What a study is given, and what it fills.
struct Bench {
    is_quick: bool,
    seeds: Vec<u64>,
    runs: usize,
    results: Results,
    /// Its main findings, in sentences.
    findings: Vec<String>,
}

impl Bench {
    /// The first for the quick version, and the second for the full one.
    fn pick<T>(&self, quick: T, full: T) -> T {
        if self.is_quick { quick } else { full }
    }

    /// Runs each on all cores, and gives the results in order.
    fn run_all<T: Sync, R: Send, E: ToString>(
        &mut self,
        runs: &[T],
        run: impl Fn(&T) -> Result<R, E> + Sync,
    ) -> Result<Vec<R>, Error> {
        self.runs += runs.len();
        let progress = Mutex::new((Meter::new(), 0));
        let results = runs.par_iter().with_max_len(1).map(|item| {
            let result = run(item).map_err(Error::failed);
            let (meter, done) = &mut *progress.lock().unwrap_or_else(PoisonError::into_inner);
            *done += 1;
            meter.show(|| (*done as f64 / runs.len() as f64, format!("after {done} of {} runs", runs.len())));
            result
        });
        results.collect()
    }

    /// Says it on the page, and in the summary.
    fn find(&mut self, page: Page, finding: String) -> Page {
        let page = page.paragraph(&finding);
        self.findings.push(finding);
        page
    }
}

pub fn main(study: &Study, flags: &super::Flags) -> Result<(), Error> {
    let (started, out) = (Instant::now(), flags.folder(study.name));
    let foreign = [("show", flags.show), ("shard", flags.shard.is_some()), ("any-build", flags.any_build)];
    if let Some((flag, _)) = foreign.into_iter().find(|&(_, is_given)| is_given) {
        return Err(Error::input(format!(
            "--{flag}: {} has no file and keeps no runs, as a sweep does",
            study.name
        )));
    }
    let unwritable = |cause| Error::input(format!("--out: cannot write in {}: {cause}", out.display()));
    fs::create_dir_all(&out).and_then(|()| tempfile::tempfile_in(&out)).map_err(unwritable)?;

    let warnings = Vec::from_iter(flags.quick.then(|| QUICK.to_owned()));
    let page = Page::new(study.title, &format!("After {}. {RECONSTRUCTION}", study.source));
    let page = warnings.iter().fold(page, |page, warning| page.warning(warning));
    let mut bench = Bench {
        is_quick: flags.quick,
        seeds: vec![1],
        runs: 0,
        results: Results::default(),
        findings: Vec::new(),
    };
    let page = (study.run)(&mut bench, page)?;

    let mut files = Vec::new();
    for (name, text) in [("results.csv", bench.results.csv()), ("report.html", page.html())] {
        let path = out.join(name);
        Store::write_whole(&path, text.as_bytes())
            .map_err(|cause| Error::failed(format!("cannot write {}: {cause}", path.display())))?;
        files.push(path.display().to_string());
    }
    let (Bench { seeds, runs, findings, .. }, wall_s) = (bench, started.elapsed().as_secs_f64());
    if flags.json {
        let (study, quick, build) = (study.name, flags.quick, &super::build()?);
        let report = Report {
            study,
            quick,
            seeds: &seeds,
            shard: None,
            build,
            runs,
            ran: runs,
            warnings,
            files,
            wall_s,
        };
        return console::print_json(&report);
    }
    let ending = [
        format!("Made {} in {wall_s:.1} s", counted(runs as u64, "run")),
        format!("Wrote {}", files.join(" and ")),
    ];
    console::print([&[study.title.to_owned()], &findings[..], &warnings, &ending].concat().join("\n"))
}
