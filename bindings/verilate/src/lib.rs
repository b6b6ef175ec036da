//! Turns Verilog into C++ with Verilator, and links it for `plait-verilator`. Call it from a build script:
//!
//! ```no_run
//! plait_verilate::Block::new("checksum").source("rtl/checksum.sv").parameter("WORDS", 4).compile();
//! ```

mod binding;
mod block;
mod compile;
mod designs;
mod glue;
mod variant;
mod verilator;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

pub use crate::block::Block;
use crate::compile::{Effort, Unit};
use crate::designs::{Design, Flavour};
use crate::variant::Variant;
use crate::verilator::Verilator;

/// The build script of `plait-verilator`.
#[doc(hidden)]
pub fn build_binding(with_engine: bool, with_units: bool) {
    report(binding::build(with_engine, with_units));
}

/// Cargo fails the build on these lines. A failing status would bury them in our output.
fn report(result: Result<()>) {
    if let Err(error) = result {
        format!("{error:#}").lines().for_each(|line| println!("cargo::error={line}"));
    }
}

/// Has Verilator write each design's C++ into a folder of `work`, and returns what is to be compiled.
fn translate(
    verilator: &Verilator,
    designs: &[Design],
    variant: Variant,
    shim: &Path,
    work: &Path,
) -> Result<Vec<Unit>> {
    let mut units = Vec::new();
    for design in designs {
        let folder = work.join(design.class());
        verilator.translate(design, variant, &folder)?;
        units.extend(translation_units(design, variant, shim, &folder)?);
    }
    Ok(units)
}

/// Groups a design's C++ into one or two units, since each has to parse Verilator's headers.
fn translation_units(design: &Design, variant: Variant, shim: &Path, folder: &Path) -> Result<Vec<Unit>> {
    let class = design.class();
    let header = fs::read_to_string(folder.join(format!("{class}.h")))?;
    fs::write(folder.join("glue.cpp"), glue::factory(design, &header)?)?;

    let sources = files_in(folder, "cpp")?;
    let headers = files_in(folder, "h")?;
    let unit = |part: &str, effort, sources| Unit {
        name: format!("{class}_{part}"),
        effort,
        sources: [vec![shim.join("generated.h")], sources].concat(),
        headers: headers.clone(),
    };
    let effort = match design.flavour {
        // The start-up code, which declares every point, is as long as the rest.
        _ if variant == Variant::Coverage => Effort::Light,
        Flavour::Unit | Flavour::UntracedUnit => return Ok(vec![unit("all", Effort::Light, sources)]),
        Flavour::Traced | Flavour::Untraced => Effort::Light,
        Flavour::Fast => Effort::Full,
        Flavour::Plain => Effort::None,
    };
    // Verilator marks the files that run only at start-up, and those that only write waveforms.
    let is_cold = |name: &str| name.ends_with("__Slow.cpp") || name.contains("__Trace");
    let (cold, hot) = sources
        .into_iter()
        .partition(|path| is_cold(&path.file_name().unwrap_or_default().to_string_lossy()));
    Ok(vec![unit("hot", effort, hot), unit("cold", Effort::None, cold)])
}

/// The files in `folder` with this extension, sorted.
fn files_in(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|path| path.extension().is_some_and(|found| found == extension));
    files.sort();
    Ok(files)
}

/// Has Cargo run this script again when `path` changes.
fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}
