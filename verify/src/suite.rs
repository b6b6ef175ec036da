//! The repository's tests, built around other RTL.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;
use wait_timeout::ChildExt;

use crate::repository::{self, output_of};
use crate::rtl::Rtl;

/// The test targets that drive RTL, the quickest to fail first.
const TARGETS: [&str; 7] = ["units", "transport_units", "verbs", "oracle", "system", "port", "corundum"];
/// A test that takes longer has hung.
const PATIENCE: Duration = Duration::from_secs(600);

/// One test target's program.
pub struct Suite {
    pub name: &'static str,
    program: PathBuf,
    package: PathBuf,
}

/// Builds every suite in a target folder of its own under `work`, with `PLAIT_VARIANT` set to `variant`.
pub fn build(rtl: &Rtl, variant: &str, work: &Path) -> Result<Vec<Suite>> {
    rtl.write(&work.join("rtl"))?;
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args(["test", "--workspace", "--no-run", "--message-format=json-render-diagnostics"]);
    cargo.args(TARGETS.iter().flat_map(|target| ["--test", target]));
    cargo
        .env("CARGO_TARGET_DIR", work.join("cargo"))
        .env("PLAIT_RTL", work.join("rtl"))
        .env("PLAIT_VARIANT", variant);
    let messages = output_of(cargo.current_dir(repository::path("")).stderr(Stdio::inherit()))?;
    let messages =
        Vec::from_iter(messages.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()));
    let suite = |name: &'static str| {
        let message =
            messages.iter().find(|it| it["target"]["name"] == name && it["executable"].is_string())?;
        let package = Path::new(message["manifest_path"].as_str()?).parent()?.to_owned();
        Some(Suite { name, program: message["executable"].as_str()?.into(), package })
    };
    TARGETS
        .into_iter()
        .map(|name| suite(name).with_context(|| format!("Cargo built no test `{name}`")))
        .collect()
}

impl Suite {
    /// It drives single units, and not whole engines.
    pub fn is_of_units(&self) -> bool {
        self.name.ends_with("units")
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.current_dir(&self.package).env("RUST_BACKTRACE", "0").env("PROPTEST_MAX_SHRINK_ITERS", "0");
        command
    }

    /// Those that are not ignored.
    pub fn tests(&self) -> Result<Vec<Test<'_>>> {
        let list = |flags: &[&str]| output_of(self.command().args(["--list", "--format=terse"]).args(flags));
        let (all, ignored) = (list(&[])?, list(&["--ignored"])?);
        let lines = all.lines().filter(|line| !ignored.lines().any(|other| other == *line));
        let names = lines.filter_map(|line| line.strip_suffix(": test"));
        Ok(names.map(|name| Test { suite: self, name: name.to_owned() }).collect())
    }
}

pub struct Test<'a> {
    pub suite: &'a Suite,
    pub name: String,
}

impl Test<'_> {
    /// Its suite and its name.
    pub fn title(&self) -> String {
        format!("{} {}", self.suite.name, self.name)
    }

    /// Runs it with one more variable in its environment.
    pub fn passes(&self, variable: &str, value: impl AsRef<OsStr>) -> Result<bool> {
        let mut command = self.suite.command();
        command
            .args(["--exact", &self.name])
            .env(variable, value)
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let mut child = command.spawn().with_context(|| format!("cannot run {}", self.title()))?;
        match child.wait_timeout(PATIENCE)? {
            Some(status) => Ok(status.success()),
            None => Ok(child.kill().and_then(|()| child.wait()).map(|_| false)?),
        }
    }
}
