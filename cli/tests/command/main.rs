//! The `plait` command, as a user runs it.

mod bad_input;
mod configs;
mod decode;
mod exec;
mod files;
mod named_studies;
mod operations;
mod replay;
mod reports;
mod results;
mod scenarios;
mod sim;
mod soak;
mod studies;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// An empty folder to run the command in.
struct Desk(TempDir);

#[derive(Debug)]
struct Ran {
    status: Option<i32>,
    out: String,
    err: String,
}

impl Desk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn with(name: &str, contents: impl AsRef<[u8]>) -> Self {
        let desk = Self::new();
        fs::write(desk.path(name), contents).unwrap();
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names =
            Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
        names.sort();
        names
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_plait"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command
    }

    fn plait(&self, arguments: &str) -> Ran {
        Ran::of(self.command(arguments))
    }
}

fn plait(arguments: &str) -> Ran {
    Desk::new().plait(arguments)
}

impl Ran {
    fn of(mut command: Command) -> Self {
        let output = command.output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code(), out, err }
    }

    /// The report of a run that ended with this status, less the one figure that varies.
    #[track_caller]
    fn json(&self, status: i32) -> Value {
        assert_eq!(self.status, Some(status), "{self:#?}");
        let mut report: Value = serde_json::from_str(&self.out).unwrap();
        assert!(report.as_object_mut().unwrap().remove("wall_s").unwrap().is_f64());
        report
    }

    #[track_caller]
    fn assert_refused(&self, words: &str) {
        assert!(
            self.status == Some(2) && self.err.contains(words),
            "expected status 2 and `{words}`: {self:#?}"
        );
    }
}
