//! What can go wrong.

use std::io;
use std::path::PathBuf;

/// Why a design could not be made or run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// No design of this name was built.
    #[error("no design `{name}` was built; there are: {}", built.join(", "))]
    UnknownDesign {
        /// The name asked for.
        name: String,
        /// The names that exist.
        built: Vec<String>,
    },
    /// The design has no port of this name.
    #[error("design `{design}` has no port `{port}`")]
    UnknownPort {
        /// The design's name.
        design: String,
        /// The name asked for.
        port: String,
    },
    /// The waveform file could not be created.
    #[error("cannot create {}: {cause}", path.display())]
    CreateVcd {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// An assertion failed, the logic did not settle, or the waveform could not be written.
    #[error("RTL stopped in cycle {cycle}: {message}")]
    Stopped {
        /// The number of ticks completed before.
        cycle: u64,
        /// What happened; for an assertion, with its file and line.
        message: String,
    },
}
