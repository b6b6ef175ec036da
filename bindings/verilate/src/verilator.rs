//! Finds Verilator and runs it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::compile::fingerprint;
use crate::designs::Design;
use crate::variant::Variant;

const OLDEST: (u32, u32) = (5, 6);

const NOT_FOUND: &str = "\
Verilator 5.006 or later is needed to simulate the RTL, and none was found.
  To install it:   make setup in a checkout, or your system's package, or set VERILATOR to the program
  The model alone: add --no-default-features to cargo run or cargo install
  Its tests:       cargo test -p plait-engine -p plait-fabric";

const FLAGS: &str =
    "--cc -O3 --unroll-count 128 --assert --x-initial unique --x-assign unique --timescale-override 1ns/1ns";
/// Style is the business of `make lint`, but a failed parameter check stops the build.
const WARNING_FLAGS: &str = "-Wno-fatal -Wno-lint -Wno-style -Werror-USERERROR -Werror-USERFATAL";
/// By default, signals over 256 bits are left out of a trace.
const TRACE_FLAGS: &str = "--trace --trace-structs --trace-max-width 65536";
/// Anything wider is a memory.
const COVERAGE_FLAGS: &str = "--coverage-line --coverage-toggle --coverage-user --coverage-max-width 2048";

/// An installation of Verilator that is new enough.
pub struct Verilator {
    pub program: PathBuf,
    /// Such as `5.052`.
    pub version: String,
    /// The folder of the run-time library.
    pub include: PathBuf,
}

impl Verilator {
    /// Takes `$VERILATOR`, else the first suitable one on `PATH`, else the one from `make setup`.
    pub fn find(repository: Option<&Path>) -> Result<Self> {
        println!("cargo::rerun-if-env-changed=VERILATOR");
        if let Some(program) = env::var_os("VERILATOR").filter(|value| !value.is_empty()) {
            return Self::at(program.into()).context("VERILATOR does not name a usable Verilator");
        }
        env::split_paths(&env::var_os("PATH").unwrap_or_default())
            .chain(repository.map(|it| it.join(".tools/bin")))
            .find_map(|folder| Self::at(folder.join("verilator")).ok())
            .context(NOT_FOUND)
    }

    pub fn at(program: PathBuf) -> Result<Self> {
        let banner = run(Command::new(&program).arg("--version"))?;
        let version = banner.split_whitespace().nth(1).unwrap_or_default().to_owned();
        let number = version.split_once('.').and_then(|(a, b)| Some((a.parse().ok()?, b.parse().ok()?)));
        ensure!(number >= Some(OLDEST), "expected Verilator 5.006 or later, found `{}`", banner.trim());
        let root = run(Command::new(&program).args(["--getenv", "VERILATOR_ROOT"]))?;
        Ok(Self { program, version, include: Path::new(root.trim()).join("include") })
    }

    /// The names and sources of the run-time library's parts.
    pub fn runtime(&self, variant: Variant) -> impl Iterator<Item = (&'static str, PathBuf)> {
        let coverage = (variant == Variant::Coverage).then_some("verilated_cov");
        let names = ["verilated", "verilated_threads", "verilated_vcd_c"].into_iter().chain(coverage);
        names.map(|name| (name, self.include.join(name).with_extension("cpp")))
    }

    /// Writes the C++ for `design` into `folder`, unless it is there already.
    pub fn translate(&self, design: &Design, variant: Variant, folder: &Path) -> Result<()> {
        let mut command = Command::new(&self.program);
        command.args(FLAGS.split(' ')).args(WARNING_FLAGS.split(' '));
        if design.is_traced() {
            command.args(TRACE_FLAGS.split(' '));
        }
        if variant == Variant::Coverage {
            command.args(COVERAGE_FLAGS.split(' '));
        }
        command.args(["--top-module", &design.top, "--prefix", &design.class(), "--Mdir"]).arg(folder);
        command.args(&design.overrides).args(&design.sources);

        let stamp = folder.join("stamp");
        let wanted = fingerprint(&format!("{} {command:?}", self.version), &design.sources)?;
        if fs::read_to_string(&stamp).is_ok_and(|found| found == wanted) {
            return Ok(());
        }
        if folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        fs::create_dir_all(folder)?;
        run(&mut command).with_context(|| format!("cannot verilate `{}`", design.name))?;
        Ok(fs::write(stamp, wanted)?)
    }
}

/// Runs a command and returns its standard output.
fn run(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    ensure!(output.status.success(), "{program} failed\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
