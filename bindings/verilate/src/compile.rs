//! Compiles C++ in parallel, and keeps each object until its sources change.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::files_in;
use crate::variant::Variant;
use crate::verilator::Verilator;

/// How hard the C++ compiler optimises, whatever Cargo's profile.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    None,
    Light,
    Full,
}

/// Source files that are compiled as one.
pub struct Unit {
    pub name: String,
    pub effort: Effort,
    pub sources: Vec<PathBuf>,
    /// The generated headers that the sources include.
    pub headers: Vec<PathBuf>,
}

/// The C++ compiler, set up for Verilator's output.
pub struct Compiler<'a> {
    verilator: &'a Verilator,
    /// The folder of our own C++.
    shim: PathBuf,
    cache: PathBuf,
    variant: Variant,
}

impl<'a> Compiler<'a> {
    pub fn new(verilator: &'a Verilator, shim: &Path, work: &Path, variant: Variant) -> Result<Self> {
        let cache = work.join("objects");
        fs::create_dir_all(&cache)?;
        Ok(Self { verilator, shim: shim.to_owned(), cache, variant })
    }

    /// Gives `build` the flags that all code using Verilator's headers must share.
    pub fn configure(&self, build: &mut cc::Build, effort: Effort) {
        let include = &self.verilator.include;
        build.cpp(true).std("c++17").debug(false).warnings(false).flag("-w");
        build.includes([&self.shim, include, &include.join("vltstd")]);
        build.flag("-include").flag(self.shim.join("hooks.h"));
        if self.variant == Variant::Coverage {
            build.define("VM_COVERAGE", "1");
        }
        build.opt_level_str(match effort {
            Effort::None => "0",
            Effort::Light => "1",
            Effort::Full => "3",
        });
    }

    /// Returns the object file of each unit, having compiled those that are out of date.
    pub fn objects(&self, units: &[Unit]) -> Result<Vec<PathBuf>> {
        // Each effort needs a `cc::Build` of its own. Cargo's job server bounds them all together.
        std::thread::scope(|scope| {
            let refresh = |effort| scope.spawn(move || self.refresh(units, effort));
            [Effort::Full, Effort::Light, Effort::None]
                .map(refresh)
                .into_iter()
                .try_for_each(|thread| thread.join().ok().context("a compiler thread panicked")?)
        })?;
        Ok(units.iter().map(|unit| self.path(unit, "o")).collect())
    }

    fn refresh(&self, units: &[Unit], effort: Effort) -> Result<()> {
        let mut build = cc::Build::new();
        self.configure(&mut build, effort);
        // Not the whole command, which holds every variable of the environment.
        let tool = build.try_get_compiler()?;
        let settings = format!("{} {:?} {:?}", self.verilator.version, tool.path(), tool.args());
        let mut shim_headers = files_in(&self.shim, "h")?;
        shim_headers.retain(|path| self.variant == Variant::Coverage || !path.ends_with("coverage.h"));

        let mut stale = Vec::new();
        for unit in units.iter().filter(|unit| unit.effort == effort) {
            let wanted =
                fingerprint(&settings, unit.sources.iter().chain(&unit.headers).chain(&shim_headers))?;
            if !fs::read_to_string(self.path(unit, "stamp")).is_ok_and(|found| found == wanted) {
                let include = |source: &PathBuf| format!("#include \"{}\"\n", source.display());
                fs::write(self.path(unit, "cpp"), unit.sources.iter().map(include).collect::<String>())?;
                build.file(self.path(unit, "cpp"));
                stale.push((unit, wanted));
            }
        }
        for ((unit, stamp), object) in stale.into_iter().zip(build.try_compile_intermediates()?) {
            fs::rename(object, self.path(unit, "o"))?;
            fs::write(self.path(unit, "stamp"), stamp)?;
        }
        Ok(())
    }

    fn path(&self, unit: &Unit, extension: &str) -> PathBuf {
        self.cache.join(&unit.name).with_extension(extension)
    }
}

/// A short text that changes when `settings` or the contents of `files` do.
pub fn fingerprint<'a>(settings: &str, files: impl IntoIterator<Item = &'a PathBuf>) -> Result<String> {
    let mut hasher = DefaultHasher::new();
    settings.hash(&mut hasher);
    for file in files {
        fs::read(file).with_context(|| format!("cannot read {}", file.display()))?.hash(&mut hasher);
    }
    Ok(format!("{:016x}", hasher.finish()))
}
