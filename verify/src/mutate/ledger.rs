//! What has been tried, kept in files so that a run can resume and shards can be merged.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::repository;

/// A line of a file. Mutants are known by their numbers.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Entry {
    /// The test passes with no mutant, and fails with this one alone.
    Caught { test: String, mutant: usize },
    /// It tells nothing of these.
    Spared { test: String, mutants: Vec<usize> },
}

pub struct Ledger {
    file: File,
    pub catchers: BTreeMap<usize, String>,
    spared: HashSet<(String, usize)>,
}

impl Ledger {
    /// Reads every file in the folder, and adds to the one called `name`.
    pub fn open(folder: &Path, name: &str) -> Result<Self> {
        let opened = fs::create_dir_all(folder)
            .and_then(|()| File::options().append(true).create(true).open(folder.join(name)));
        let file = opened.with_context(|| format!("cannot write in {}", folder.display()))?;
        let mut ledger = Self { file, catchers: BTreeMap::new(), spared: HashSet::new() };
        for entry in fs::read_dir(folder)? {
            // A line that was cut short is tried again.
            let text = repository::read(&entry?.path())?;
            text.lines()
                .filter_map(|line| serde_json::from_str(line).ok())
                .for_each(|entry| ledger.learn(entry));
        }
        Ok(ledger)
    }

    pub fn add(&mut self, entry: Entry) -> Result<()> {
        self.file.write_all(format!("\n{}", serde_json::to_string(&entry)?).as_bytes())?;
        self.learn(entry);
        Ok(())
    }

    /// Whether this test could still say something new of this mutant.
    pub fn is_open(&self, test: &str, mutant: usize) -> bool {
        !self.catchers.contains_key(&mutant) && !self.spared.contains(&(test.to_owned(), mutant))
    }

    fn learn(&mut self, entry: Entry) {
        match entry {
            Entry::Caught { test, mutant } => drop(self.catchers.entry(mutant).or_insert(test)),
            Entry::Spared { test, mutants } => {
                self.spared.extend(mutants.into_iter().map(|it| (test.clone(), it)))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_merge_and_a_torn_line_loses_only_itself() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("a"), "{\"caught\":{\"test\":\"t\",\"mutant\":0}}\n{\"caught\":{\"te")
            .unwrap();
        let spared = Entry::Spared { test: "t".into(), mutants: vec![1] };
        Ledger::open(folder.path(), "a").unwrap().add(spared).unwrap();
        let ledger = Ledger::open(folder.path(), "b").unwrap();
        let open =
            [("u", 0), ("t", 1), ("u", 1), ("t", 2)].map(|(test, mutant)| ledger.is_open(test, mutant));
        assert_eq!(open, [false, false, true, true]);
    }
}
