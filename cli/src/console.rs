//! Standard output, standard error and the exit status.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use serde::Serialize;

/// Why a command did not succeed.
#[derive(Debug)]
pub enum Error {
    /// A check failed, or work was left unfinished.
    Failed(String),
    /// The input was refused.
    Input(String),
}

impl Error {
    pub fn failed(message: impl ToString) -> Self {
        Self::Failed(message.to_string())
    }

    pub fn input(message: impl ToString) -> Self {
        Self::Input(message.to_string())
    }

    pub fn report(self) -> ExitCode {
        let (message, status) = match self {
            Self::Failed(message) => (message, 1),
            Self::Input(message) => (message, 2),
        };
        note(format_args!("error: {message}"));
        ExitCode::from(status)
    }
}

/// Writes to standard output. A reader that has gone away is not an error.
pub fn print(text: impl Display) -> Result<(), Error> {
    match io::stdout().write_all(format!("{}\n", text.to_string().trim_end()).as_bytes()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Error::failed(format!("cannot write to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}

pub fn print_json(value: &impl Serialize) -> Result<(), Error> {
    print(serde_json::to_string_pretty(value).map_err(Error::failed)?)
}

/// Writes a line to standard error, if anyone is listening.
pub fn note(text: impl Display) {
    writeln!(io::stderr(), "{text}").ok();
}
