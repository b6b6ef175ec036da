//! `plait sim`: a datacentre.

mod experiment;
mod flags;
mod page;
pub mod stalls;
mod summary;
mod values;

use std::io::Write;
use std::time::Instant;

use clap::ArgMatches;
use plait_lab::{Summary, TierStalls, Trial};
use serde::Serialize;

pub use self::experiment::{KINDS, experiment};
pub use self::flags::Flags;
use self::page::Recorder;
use crate::console::{self, Error};
use crate::progress::Meter;
use crate::request::{Refusal, Request};
use crate::staging::stage;
use crate::units::{counted, grouped, span};

/// What `--json` prints.
#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    summary: Summary,
    /// Why it is not verified.
    failure: Option<String>,
    /// By tier, in a lossless network.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    stalls: Vec<TierStalls>,
    wall_s: f64,
    files: Vec<String>,
}

pub fn main(arguments: &ArgMatches) -> Result<(), Error> {
    let started = Instant::now();
    let request = Request::<Flags>::new(arguments)?;
    let (flags, refuse) = (&request.flags, |refusal| request.blame(refusal));
    let experiment = experiment(&request).map_err(refuse)?;
    let files = [("fct", &flags.fct), ("stalls", &flags.stalls), ("report", &flags.report)];
    let [fct, csv, page] = stage(files.map(|(name, path)| (name, path.as_deref()))).map_err(refuse)?;
    [&fct, &csv, &page]
        .into_iter()
        .flatten()
        .try_for_each(|file| file.spare(experiment.inputs().chain(flags.scenario.as_deref())))
        .map_err(refuse)?;
    let blame = |plait_lab::Error { name, reason }| refuse(Refusal { name, reason });
    let mut trial = experiment.prepare().map_err(blame)?;
    trial.sample_stalls(flags.stall_interval.unwrap_or(stalls::INTERVAL)).map_err(blame)?;
    if flags.json != Some(true) {
        console::print(summary::Plan(&trial))?;
    }

    let mut meter = Meter::new();
    let mut recorder = page.is_some().then(|| Recorder::new(&trial));
    let summary = trial.run(|trial| {
        recorder.iter_mut().for_each(|recorder| recorder.watch(trial));
        meter.show(|| status(trial));
    });
    drop(meter);
    let mut written = Vec::from_iter(fct.map(|fct| fct.write(|file| trial.write_fct(file))));
    let tiers = trial.stalls().map(|stalls| stalls.by_tier(stalls::end(&summary))).unwrap_or_default();
    written.extend(
        csv.map(|csv| csv.write(|file| file.write_all(stalls::exact_table(&tiers).csv().as_bytes()))),
    );
    let html = recorder.map(|recorder| recorder.page(&trial, &summary).html());
    written.extend(page.zip(html).map(|(page, html)| page.write(|file| file.write_all(html.as_bytes()))));
    let report = Report {
        failure: summary::failure(&summary),
        stalls: if stalls::can_happen(&summary) { tiers } else { Vec::new() },
        summary,
        wall_s: started.elapsed().as_secs_f64(),
        files: written.iter().flatten().map(|path| path.display().to_string()).collect(),
    };
    // A file that could not be written must not cost the results as well.
    if flags.json == Some(true) { console::print_json(&report) } else { console::print(&report) }?;
    written.into_iter().try_for_each(|file| file.map(drop))?;
    report.failure.map_or(Ok(()), |failure| Err(Error::Failed(failure)))
}

fn status(trial: &Trial) -> (f64, String) {
    let (finished, flows) = (trial.simulation().totals().finished, trial.workload().flows.len() as u64);
    let elapsed = span((trial.now() - trial.first_start()).as_us());
    (trial.share_done(), format!("at {elapsed}, {} of {}", grouped(finished), counted(flows, "flow")))
}
