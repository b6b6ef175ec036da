//! The repository's files and tools.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;

/// A path from the top of the repository.
pub fn path(relative: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(relative.as_ref())
}

/// Where a check keeps its builds and results.
pub fn work_folder(check: &str) -> Result<PathBuf> {
    let folder = env::var_os("CARGO_TARGET_DIR").map_or_else(|| path("target"), PathBuf::from).join(check);
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    Ok(folder.canonicalize()?)
}

pub fn read(path: &Path) -> Result<String> {
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

pub fn read_toml<T: DeserializeOwned>(relative: &str) -> Result<T> {
    toml::from_str(&read(&path(relative))?).with_context(|| relative.to_owned())
}

/// The program that `variable` names, else the one from `make setup`, else the one on the `PATH`.
pub fn tool(variable: &str, name: &str) -> Command {
    let installed = Some(path(".tools/bin").join(name)).filter(|program| program.exists());
    let named = env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
    Command::new(named.or(installed).unwrap_or_else(|| name.into()))
}

/// Runs a command that must succeed, and returns its standard output.
pub fn output_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.stdin(Stdio::null()).output().with_context(|| format!("cannot run {program}"))?;
    ensure!(output.status.success(), "{program} failed\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
