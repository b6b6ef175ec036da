//! Results on disk: a folder for each build of the simulator, and in it a file for each experiment.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Key;
use crate::Summary;

const VERSION: u32 = 1;
/// No result is longer.
const LONGEST_FILE: u64 = 1 << 24;

/// A finished experiment, as its file holds it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    version: u32,
    /// The build of the simulator that ran it.
    pub build: String,
    /// The experiment.
    pub key: Key,
    /// Its settings and results.
    pub summary: Summary,
}

impl Record {
    /// Reads a result file.
    pub fn open(path: &Path) -> io::Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let text = io::read_to_string(File::open(path)?.take(LONGEST_FILE))?;
        let text = text.trim_start_matches('\u{feff}');
        match serde_json::from_str(text)? {
            Versioned { version: VERSION } => Ok(serde_json::from_str(text)?),
            Versioned { version } => {
                Err(io::Error::other(format!("this program reads version {VERSION}, not {version}")))
            }
        }
    }
}

/// A folder of results, as one build of the simulator sees it.
#[derive(Debug)]
pub struct Store {
    folder: PathBuf,
    build: String,
    /// The other builds that have results here, the one that wrote last first.
    others: Vec<String>,
}

impl Store {
    /// Makes the folder if need be, and refuses one that cannot be written.
    pub fn open(folder: &Path, build: &str) -> io::Result<Self> {
        fs::create_dir_all(folder.join(build))?;
        tempfile::tempfile_in(folder.join(build))?;
        let dated = |entry: fs::DirEntry| {
            Some((entry.metadata().ok()?.modified().ok()?, entry.file_name().into_string().ok()?))
        };
        let mut builds = Vec::from_iter(fs::read_dir(folder)?.flatten().filter_map(dated));
        builds.sort_unstable_by(|a, b| b.cmp(a));
        let others = builds.into_iter().map(|(_, name)| name).filter(|name| name != build).collect();
        Ok(Self { folder: folder.to_owned(), build: build.to_owned(), others })
    }

    /// This build's result. A file that is damaged, or holds another experiment, counts as none.
    pub fn get(&self, key: &Key) -> Option<Record> {
        self.read(&self.build, key)
    }

    /// The result of another build, whose simulator may have differed.
    pub fn get_foreign(&self, key: &Key) -> Option<Record> {
        self.others.iter().find_map(|build| self.read(build, key))
    }

    /// Writes a file whole, or not at all.
    pub fn write_whole(path: &Path, contents: &[u8]) -> io::Result<()> {
        let folder = path.parent().unwrap_or(path);
        // Unlike the usual temporary file, this one has ordinary permissions.
        let mut draft =
            tempfile::Builder::new().prefix(".plait-").make_in(folder, |path| File::create_new(path))?;
        draft.write_all(contents)?;
        draft.persist(path).map(drop).map_err(|failure| failure.error)
    }

    pub(super) fn put(&self, key: Key, summary: Summary) -> io::Result<()> {
        let path = self.path(&self.build, &key);
        let record = Record { version: VERSION, build: self.build.clone(), key, summary };
        let written = Self::write_whole(&path, (serde_json::to_string_pretty(&record)? + "\n").as_bytes());
        written.map_err(|cause| io::Error::other(format!("cannot write {}: {cause}", path.display())))
    }

    fn read(&self, build: &str, key: &Key) -> Option<Record> {
        Record::open(&self.path(build, key)).ok().filter(|record| record.build == build && record.key == *key)
    }

    fn path(&self, build: &str, key: &Key) -> PathBuf {
        self.folder.join(build).join(format!("{key}.json"))
    }
}
