//! The build of `plait-verilator` itself: Verilator's run-time library, the bridge, and plait's RTL.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::compile::{Compiler, Effort, Unit};
use crate::variant::{self, Variant};
use crate::verilator::Verilator;
use crate::{designs, glue, translate, watch};

pub fn build(with_engine: bool, with_units: bool) -> Result<()> {
    let package = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let (shim, variant) = (package.join("cpp"), Variant::find()?);
    watch(&shim);
    watch(&package.join("src/bridge.rs"));

    let verilator = Verilator::find(package.ancestors().nth(2))?;
    println!("cargo::rustc-env=PLAIT_VERILATOR_VERSION={}", verilator.version);
    // For the build scripts of other people's blocks.
    println!("cargo::metadata=program={}", verilator.program.display());
    println!("cargo::metadata=shim={}", shim.display());

    // A link in the repository, and a copy in a packaged crate.
    let own_rtl = || package.join("embedded/rtl").canonicalize().context("cannot find embedded/rtl");
    let rtl = variant::other_rtl().map_or_else(own_rtl, Ok)?;
    let designs = designs::load(&package, &rtl, with_engine, with_units, variant)?;

    let work = work_folder()?;
    let mut units = translate(&verilator, &designs, variant, &shim, &work)?;
    units.extend(verilator.runtime(variant).map(|(name, source)| Unit {
        name: name.to_owned(),
        effort: Effort::Full,
        sources: vec![source],
        headers: Vec::new(),
    }));

    let compiler = Compiler::new(&verilator, &shim, &work, variant)?;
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
