//! The distinct experiments of a study, and running them.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::{fmt, io};

use rayon::prelude::*;

use super::{Key, Store};
use crate::{Error, Experiment};

/// One of some equal shares of a batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    /// The whole batch.
    pub const ALL: Self = Self { index: 1, count: 1 };

    /// Whether the piece of work with this number, counted from 0, is in this share.
    pub fn holds(self, number: u64) -> bool {
        number % self.count as u64 == (self.index % self.count) as u64
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    /// `I/N`. Shard 0 is shard N, so that counting from 0 and from 1 both cover everything.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('/').map(|(index, count)| (index.trim().parse(), count.trim().parse())) {
            Some((Ok(index), Ok(count @ 1..))) if index <= count => Ok(Self { index, count }),
            _ => Err("expected I/N with I from 1 to N, such as 3/16"),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// An experiment that is known to be sound.
#[derive(Debug)]
pub struct Job {
    /// What its result is kept under.
    pub key: Key,
    experiment: Experiment,
}

/// Experiments, of which those with equal keys run once.
#[derive(Debug)]
pub struct Batch {
    keys: Vec<Key>,
    /// In the order of their keys, which spreads the costly ones evenly.
    jobs: Vec<Job>,
}

impl Batch {
    /// Checks every experiment. An error comes with the index of the first that is refused.
    pub fn new(experiments: &[Experiment]) -> Result<Self, (usize, Error)> {
        let keys: Vec<_> = experiments.par_iter().map(|experiment| Key::of(&experiment.prepare()?)).collect();
        let keys = keys.into_iter().enumerate().map(|(index, key)| key.map_err(|error| (index, error)));
        let keys: Vec<Key> = keys.collect::<Result<_, _>>()?;
        let distinct = BTreeMap::from_iter(keys.iter().zip(experiments));
        let jobs = distinct
            .into_iter()
            .map(|(key, experiment)| Job { key: key.clone(), experiment: experiment.clone() });
        Ok(Self { jobs: jobs.collect(), keys })
    }

    /// The key of each experiment, in the order they were given.
    pub fn keys(&self) -> &[Key] {
        &self.keys
    }

    /// The distinct experiments of a shard. They do not depend on what has been run.
    pub fn jobs(&self, shard: Shard) -> impl Iterator<Item = &Job> {
        self.jobs.iter().skip(shard.index % shard.count).step_by(shard.count)
    }

    /// Runs jobs on all cores. Each result is in the store before `done` is called for it.
    pub fn run(jobs: &[&Job], store: &Store, done: impl Fn() + Sync) -> io::Result<()> {
        jobs.iter().par_bridge().try_for_each(|job| {
            let refuse = |error: Error| io::Error::other(error.to_string());
            let mut trial = job.experiment.prepare().map_err(refuse)?;
            if Key::of(&trial).map_err(refuse)? != job.key {
                return Err(io::Error::other("a file that the study reads changed while it ran"));
            }
            store.put(job.key.clone(), trial.run(|_| ())).map(|()| done())
        })
    }
}
