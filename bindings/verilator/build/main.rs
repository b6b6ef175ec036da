//! Turns the RTL into C++ with Verilator, compiles it and links it behind the bridge.

mod compile;
mod designs;
mod glue;
mod variant;
mod verilator;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::compile::{Compiler, Effort, Unit};
use crate::designs::{Design, Flavour};
use crate::variant::Variant;
use crate::verilator::Verilator;

fn main() -> ExitCode {
    match build() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            for line in format!("{error:#}").lines() {
                println!("cargo::error={line}");
            }
            // Cargo fails the build on those lines. A failing status would bury them in our output.
            ExitCode::SUCCESS
        }
    }
}

fn build() -> Result<()> {
    let package = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let repository = package.ancestors().nth(2).context("the crate is outside its repository")?;
    for input in ["cpp", "src/bridge.rs"] {
        watch(&package.join(input));
    }

    let variant = Variant::find()?;
    let verilator = Verilator::find(repository)?;
    println!("cargo::rustc-env=PLAIT_VERILATOR_VERSION={}", verilator.version);
    let rtl = variant::other_rtl().unwrap_or_else(|| repository.join("rtl"));
    let designs = designs::load(&package, &rtl, cfg!(feature = "units"), variant)?;

    let work = work_folder()?;
    let mut units = Vec::new();
    for design in &designs {
        let folder = work.join(design.class());
        verilator.translate(design, variant, &folder)?;
        units.extend(translation_units(design, variant, &package, &folder)?);
    }
    units.extend(verilator.runtime(variant).map(|(name, source)| Unit {
        name: name.to_owned(),
        effort: Effort::Full,
        sources: vec![source],
        headers: Vec::new(),
    }));

    let compiler = Compiler::new(&verilator, &package.join("cpp"), &work, variant)?;
    let objects = compiler.objects(&units)?;

    let catalogue = PathBuf::from(env::var("OUT_DIR")?).join("catalogue.cpp");
    fs::write(&catalogue, glue::catalogue(&designs))?;
    let mut bridge = cxx_build::bridge("src/bridge.rs");
    compiler.configure(&mut bridge, Effort::Full);
    bridge.files((variant == Variant::Coverage).then_some("cpp/coverage.cpp"));
    bridge.file("cpp/simulation.cpp").file(catalogue).objects(objects).try_compile("plait-verilator")?;
    Ok(())
}

/// Unlike OUT_DIR, this folder is the same for every feature set and for clippy.
fn work_folder() -> Result<PathBuf> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let builds = out.ancestors().nth(2).context("OUT_DIR is outside a target folder")?;
    // The path is compiled into `scratch`, so in a copy of a target folder it leads to the original.
    let scratch = scratch::path("plait-verilator");
    Ok(if scratch.starts_with(builds) { scratch } else { builds.join("plait-verilator") })
}

/// Groups a design's C++ into one or two units, since each has to parse Verilator's headers.
fn translation_units(design: &Design, variant: Variant, package: &Path, folder: &Path) -> Result<Vec<Unit>> {
    let class = design.class();
    let header = fs::read_to_string(folder.join(format!("{class}.h")))?;
    fs::write(folder.join("glue.cpp"), glue::factory(design, &header)?)?;

    let sources = files_in(folder, "cpp")?;
    let headers = files_in(folder, "h")?;
    let unit = |part: &str, effort, sources| Unit {
        name: format!("{class}_{part}"),
        effort,
        sources: [vec![package.join("cpp/generated.h")], sources].concat(),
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
