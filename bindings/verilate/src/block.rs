//! A block from outside plait.

use std::path::{self, Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::compile::{Compiler, Effort};
use crate::designs::{Design, Flavour, is_identifier};
use crate::variant::Variant;
use crate::verilator::Verilator;
use crate::{glue, report, translate, watch};

/// A Verilog or SystemVerilog module to compile, after which `plait_verilator::Design::new` knows its name.
///
/// It needs a clock `clk` or `clk_i`, and a reset `rst` or `rst_i`. The crate whose build script compiles it
/// must depend on `plait-verilator`.
#[derive(Clone, Debug)]
#[must_use = "a block is not built until it is compiled"]
pub struct Block {
    top: String,
    overrides: Vec<String>,
    sources: Vec<PathBuf>,
}

impl Block {
    /// The module of this name.
    pub fn new(top: &str) -> Self {
        Self { top: top.to_owned(), overrides: Vec::new(), sources: Vec::new() }
    }

    /// Adds a file, relative to the crate's folder. Packages come before their users.
    pub fn source(mut self, path: impl AsRef<Path>) -> Self {
        self.sources.push(path.as_ref().to_owned());
        self
    }

    /// Overrides a parameter of the module.
    pub fn parameter(mut self, name: &str, value: i64) -> Self {
        self.overrides.push(format!("-G{name}={value}"));
        self
    }

    /// Compiles and links it, or fails the build with Verilator's messages.
    pub fn compile(self) {
        report(self.build());
    }

    fn build(self) -> Result<()> {
        let Self { top, overrides, sources } = self;
        ensure!(is_identifier(&top), "the name `{top}` may hold only letters, digits and underscores");
        ensure!(!sources.is_empty(), "the block `{top}` has no source");
        let sources = sources.iter().map(path::absolute).collect::<Result<Vec<_>, _>>()?;
        sources.iter().for_each(|path| watch(path));

        // It must be the Verilator whose run-time library is linked.
        let told = |key| {
            let value = env::var_os(format!("DEP_PLAIT_VERILATOR_{key}"));
            value.map(PathBuf::from).context("add plait-verilator to this crate's [dependencies]")
        };
        let (verilator, shim, variant) = (Verilator::at(told("PROGRAM")?)?, told("SHIM")?, Variant::find()?);
        let work = PathBuf::from(env::var("OUT_DIR")?).join(&top);
        let design = Design { name: top.clone(), top, overrides, sources, flavour: Flavour::Unit };
        let units = translate(&verilator, std::slice::from_ref(&design), variant, &shim, &work)?;

        let (compiler, entry) = (Compiler::new(&verilator, &shim, &work, variant)?, work.join("entry.cpp"));
        fs::write(&entry, glue::entry(&design))?;
        let mut library = cc::Build::new();
        compiler.configure(&mut library, Effort::None);
        // Nothing refers to the entry, which adds itself to the catalogue when the program starts.
        library.link_lib_modifier("+whole-archive").file(entry).objects(compiler.objects(&units)?);
        Ok(library.try_compile(&format!("plait-block-{}", design.name))?)
    }
}
