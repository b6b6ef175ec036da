//! What the readers and generators refuse.

use std::io;
use std::path::PathBuf;

/// Input that does not describe a topology or a workload within the simulator's limits.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named for what they hold")]
pub enum Error {
    /// A file cannot be opened.
    #[error("cannot read {}: {cause}", path.display())]
    Open { path: PathBuf, cause: io::Error },
    /// A file is wrong at this line, counted from 1.
    #[error("{}, line {line}: {reason}", path.display())]
    File { path: PathBuf, line: u64, reason: String },
    /// A name, a specification or a generator's argument is wrong.
    #[error("{0}")]
    Request(String),
}

/// What is wrong with the file being read.
#[derive(Debug)]
pub(crate) struct Flaw {
    /// Where, if not on the present line.
    pub line: Option<u64>,
    pub reason: String,
}

impl Flaw {
    pub fn at(line: u64, reason: impl Into<String>) -> Self {
        Self { line: Some(line), reason: reason.into() }
    }
}

impl From<String> for Flaw {
    fn from(reason: String) -> Self {
        Self { line: None, reason }
    }
}

impl From<plait_fabric::Error> for Flaw {
    fn from(error: plait_fabric::Error) -> Self {
        error.to_string().into()
    }
}

/// Returns an error made from a formatted reason.
macro_rules! refuse {
    ($($reason:tt)*) => {
        return Err(format!($($reason)*).into())
    };
}
pub(crate) use refuse;
