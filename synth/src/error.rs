//! What can go wrong.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

/// Why there is no report.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A setting is out of range. The message names it.
    #[error("{0}")]
    Setting(String),
    /// No usable Yosys is installed.
    #[error(
        "Yosys 0.69 or later is needed, and none was found: run `make setup`, or set YOSYS to the program"
    )]
    NoYosys,
    /// The `YOSYS` variable names something else.
    #[error("YOSYS is set to {}, which does not run as Yosys 0.69 or later", .0.display())]
    WrongYosys(PathBuf),
    /// Yosys rejected the design.
    #[error("Yosys failed ({status}):\n{log}")]
    Yosys {
        /// How it ended.
        status: ExitStatus,
        /// The end of its log.
        log: String,
    },
    /// The design has no depth, because a signal depends on itself.
    #[error("combinational loop through {0}")]
    Loop(String),
    /// A file could not be read, written or understood.
    #[error("{}: {reason}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
}

impl Error {
    pub(crate) fn file(path: &Path, reason: impl ToString) -> Self {
        Self::File { path: path.to_owned(), reason: reason.to_string() }
    }

    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::file(path, cause)
    }
}
