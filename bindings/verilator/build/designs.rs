//! What to build: the engine in each of its configurations, and the lines of `designs.txt`.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};

use crate::watch;

const ENGINE: &str = "plait_engine";

/// What a build of a design is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Flavour {
    /// Long runs of the engine: no tracing, fully optimised.
    Fast,
    /// Waveforms of the engine, and all runs of its other configurations.
    Traced,
    /// Tests of a design too large to compile with tracing.
    Untraced,
    /// Tests of plain Verilog, whose flat C++ is too large to optimise.
    Plain,
    /// Tests of one unit: traced, and quick to compile.
    Unit,
}

/// One run of Verilator.
pub struct Design {
    pub name: String,
    pub top: String,
    /// Arguments for Verilator, such as `-GNAME=VALUE`.
    pub overrides: Vec<String>,
    pub sources: Vec<PathBuf>,
    pub flavour: Flavour,
}

impl Design {
    /// The name of the generated C++ class.
    pub fn class(&self) -> String {
        format!("V{}_{}", self.name, if self.is_traced() { "traced" } else { "fast" })
    }

    pub fn is_traced(&self) -> bool {
        matches!(self.flavour, Flavour::Traced | Flavour::Unit)
    }
}

/// Every design to build, or those that `PLAIT_DESIGNS` lists by name or class. Of two with one name, the
/// faster comes first.
pub fn load(package: &Path, rtl: &Path, with_units: bool) -> Result<Vec<Design>> {
    let sources = file_list(rtl)?;
    let mut designs = Vec::new();
    if sources.iter().any(|path| path.file_stem().is_some_and(|stem| stem == ENGINE)) {
        designs.extend(engines(rtl, &sources)?);
    }
    if with_units {
        for (number, line) in entries(&package.join("designs.txt"))? {
            let unit =
                parse_unit(&line, package, &sources).with_context(|| format!("designs.txt:{number}"))?;
            let is_new = designs.iter().all(|design| design.name != unit.name);
            ensure!(is_new, "designs.txt:{number}: the name `{}` is taken", unit.name);
            designs.push(unit);
        }
    }
    println!("cargo::rerun-if-env-changed=PLAIT_DESIGNS");
    if let Some(wanted) = env::var("PLAIT_DESIGNS").ok().filter(|names| !names.is_empty()) {
        let is_wanted = |name: &str| wanted.split(',').any(|word| word.trim() == name);
        designs.retain(|design| is_wanted(&design.name) || is_wanted(&design.class()));
    }
    Ok(designs)
}

/// Every build takes a minute or more, so only the default configuration has a fast one too.
fn engines(rtl: &Path, sources: &[PathBuf]) -> Result<Vec<Design>> {
    let engine = |name: String, overrides, flavour| Design {
        name,
        top: ENGINE.to_owned(),
        overrides,
        sources: sources.to_vec(),
        flavour,
    };
    let mut designs =
        Vec::from([Flavour::Fast, Flavour::Traced].map(|flavour| engine(ENGINE.into(), Vec::new(), flavour)));
    for (_, line) in entries(&rtl.join("configs.txt"))? {
        let mut words = line.split_whitespace().map(str::to_owned);
        if let Some(name) = words.next().filter(|name| name != "default") {
            let design = engine(format!("{ENGINE}_{name}"), words.collect(), Flavour::Traced);
            designs.push(if name == "small" { or_plain(design) } else { design });
        }
    }
    Ok(designs)
}

/// `PLAIT_PLAIN` names a file from `plait synth --emit-verilog`, to be built in place of a design.
fn or_plain(design: Design) -> Design {
    println!("cargo::rerun-if-env-changed=PLAIT_PLAIN");
    let Some(path) = env::var_os("PLAIT_PLAIN").filter(|path| !path.is_empty()).map(PathBuf::from) else {
        return design;
    };
    watch(&path);
    let overrides = vec!["--default-language".to_owned(), "1364-2005".to_owned()];
    Design { overrides, sources: vec![path], flavour: Flavour::Plain, ..design }
}

fn file_list(rtl: &Path) -> Result<Vec<PathBuf>> {
    let list = rtl.join("plait.f");
    if !list.exists() {
        watch(&list);
        return Ok(Vec::new());
    }
    let sources: Vec<_> = entries(&list)?.iter().map(|(_, line)| rtl.join(line)).collect();
    sources.iter().for_each(|path| watch(path));
    Ok(sources)
}

fn parse_unit(line: &str, package: &Path, rtl: &[PathBuf]) -> Result<Design> {
    let words: Vec<_> = line.split_whitespace().collect();
    let [name, top, rest @ ..] = words.as_slice() else { bail!("expected a name and a top module") };
    let is_identifier = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    ensure!(is_identifier, "the name `{name}` may hold only letters, digits and underscores");

    let mut design = Design {
        name: (*name).to_owned(),
        top: (*top).to_owned(),
        overrides: Vec::new(),
        sources: rtl.to_vec(),
        flavour: Flavour::Unit,
    };
    for &word in rest {
        if word.starts_with("-G") {
            design.overrides.push(word.to_owned());
        } else if word == "untraced" {
            design.flavour = Flavour::Untraced;
        } else {
            let path = package.join(word);
            ensure!(path.is_file(), "`{word}` is neither -GNAME=VALUE nor a file");
            watch(&path);
            design.sources.push(path);
        }
    }
    Ok(design)
}

/// The lines of a list that are neither blank nor comments, with their numbers.
fn entries(list: &Path) -> Result<Vec<(usize, String)>> {
    watch(list);
    let text = fs::read_to_string(list).with_context(|| format!("cannot read {}", list.display()))?;
    let is_entry = |line: &str| !(line.is_empty() || line.starts_with('#') || line.starts_with("//"));
    let lines = (1..).zip(text.lines().map(str::trim));
    Ok(lines.filter(|(_, line)| is_entry(line)).map(|(number, line)| (number, line.to_owned())).collect())
}
