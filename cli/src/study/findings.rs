//! A study with all its results.

use std::collections::BTreeMap;

use plait_lab::State;
use plait_lab::study::{Batch, Key, Measure, Range, Record};

use super::plan::Study;
use crate::console::Error;
use crate::units::{counted, grouped};

pub struct Findings<'a> {
    pub study: &'a Study,
    /// This program's.
    pub build: &'a str,
    /// By cell, then by seed.
    keys: &'a [Key],
    records: BTreeMap<&'a Key, Record>,
}

impl<'a> Findings<'a> {
    pub fn gather(
        study: &'a Study,
        batch: &'a Batch,
        build: &'a str,
        fetch: impl Fn(&Key) -> Option<Record>,
    ) -> Result<Self, Error> {
        let mut records = BTreeMap::new();
        for key in batch.keys() {
            let gone =
                || Error::failed(format!("the result {key} has gone; the same command makes it again"));
            let mut record = fetch(key).ok_or_else(gone)?;
            // The first is the gravest, and the rest would only fill memory.
            record.summary.unfinished_flows.truncate(1);
            record.summary.unfinished_flows.shrink_to_fit();
            records.insert(key, record);
        }
        Ok(Self { study, build, keys: batch.keys(), records })
    }

    /// A cell's run with each seed.
    pub fn runs(&self, cell: usize) -> impl Iterator<Item = &Record> {
        let seeds = self.study.seeds.len();
        self.keys[cell * seeds..][..seeds].iter().map(|key| &self.records[key])
    }

    pub fn range(&self, cell: usize, measure: &Measure) -> Option<Range> {
        measure.over(self.runs(cell).map(|record| &record.summary))
    }

    /// Flows of a cell that did not finish, over all seeds.
    pub fn unfinished(&self, cell: usize) -> usize {
        self.runs(cell).map(|record| record.summary.unfinished).sum()
    }

    pub fn distinct_runs(&self) -> usize {
        self.records.len()
    }

    /// What a reader must know before trusting the figures.
    pub fn warnings(&self) -> Vec<String> {
        let count = |test: &dyn Fn(&Record) -> bool| {
            let count = self.records.values().filter(|record| test(record)).count() as u64;
            (count > 0)
                .then(|| format!("{} of {}", grouped(count), counted(self.records.len() as u64, "run")))
        };
        let quick = "This is the quick version: its runs are too short to be quoted.";
        let foreign = count(&|record| record.build != self.build)
            .map(|runs| format!("{runs} came from another build, whose simulator may have differed."));
        let unfinished = count(&|record| record.summary.unfinished > 0).map(|runs| {
            format!("{runs} left flows unfinished. Their figures cover the rest, which flatters them.")
        });
        let warnings = [self.study.is_quick.then(|| quick.to_owned()), foreign, unfinished, self.fault()];
        warnings.into_iter().flatten().collect()
    }

    /// A check that failed. A flow that is merely unfinished is a finding, not a fault.
    pub fn fault(&self) -> Option<String> {
        let fault = |Record { summary, .. }: &Record| {
            let is_wrong = summary.unfinished_flows.iter().any(|flow| flow.state == State::Wrong);
            summary
                .failed_check
                .clone()
                .or(is_wrong.then(|| "a packet was placed twice, or never".to_owned()))
        };
        self.study.cells.iter().enumerate().find_map(|(index, cell)| {
            let fault = self.runs(index).find_map(fault)?;
            Some(format!("A check failed in {}: {fault}.", cell.names.join(" / ")))
        })
    }
}
