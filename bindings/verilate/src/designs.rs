//! What to build: the engine in each of its configurations, and the lines of `designs.txt`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::variant::{Variant, variable};
use crate::watch;

const ENGINE: &str = "plait_engine";

/// What a build of a design is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Flavour {
    /// Long runs of the engine: no tracing, fully optimised.
    Fast,
    /// Waveforms of the engine.
    Traced,
    /// Tests of a design too large to compile with tracing.
    Untraced,
    /// Tests of plain Verilog, whose flat C++ is too large to optimise.
    Plain,
    /// Tests of one unit: traced, and quick to compile.
    Unit,
    /// The same in a variant that has no tracing.
    UntracedUnit,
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
pub fn load(
    package: &Path,
    rtl: &Path,
    with_engine: bool,
    with_units: bool,
    variant: Variant,
) -> Result<Vec<Design>> {
    let sources = file_list(rtl)?;
    let mut designs = Vec::new();
    if with_engine && sources.iter().any(|path| path.file_stem().is_some_and(|stem| stem == ENGINE)) {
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
    if variant != Variant::Usual {
        designs.retain(|design| design.flavour != Flavour::Traced);
        let units = designs.iter_mut().filter(|design| design.flavour == Flavour::Unit);
        units.for_each(|design| design.flavour = Flavour::UntracedUnit);
    }
    if let Some(wanted) = variable("PLAIT_DESIGNS") {
        let is_wanted = |name: &str| wanted.split(',').any(|word| word.trim() == name);
        designs.retain(|design| is_wanted(&design.name) || is_wanted(&design.class()));
    }
    Ok(designs)
}

/// Each configuration twice, since tracing slows a run even while it is off.
fn engines(rtl: &Path, sources: &[PathBuf]) -> Result<Vec<Design>> {
    let mut designs = Vec::new();
    for (_, line) in entries(&rtl.join("configs.txt"))? {
        let (config, overrides) = line.split_once(' ').unwrap_or((&line, ""));
        let engine = |flavour| Design {
            name: if config == "default" { ENGINE.to_owned() } else { format!("{ENGINE}_{config}") },
            top: ENGINE.to_owned(),
            overrides: overrides.split_whitespace().map(str::to_owned).collect(),
            sources: sources.to_vec(),
            flavour,
        };
        // `PLAIT_PLAIN` names a file from `plait synth --emit-verilog`.
        match variable("PLAIT_PLAIN").filter(|_| config == "small").map(PathBuf::from) {
            Some(path) => {
                watch(&path);
                let overrides = vec!["--default-language".to_owned(), "1364-2005".to_owned()];
                designs.push(Design { overrides, sources: vec![path], ..engine(Flavour::Plain) });
            }
            None => designs.extend([Flavour::Fast, Flavour::Traced].map(engine)),
        }
    }
    Ok(designs)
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

pub fn is_identifier(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn parse_unit(line: &str, package: &Path, rtl: &[PathBuf]) -> Result<Design> {
    let words: Vec<_> = line.split_whitespace().collect();
    let [name, top, rest @ ..] = words.as_slice() else { bail!("expected a name and a top module") };
    ensure!(is_identifier(name), "the name `{name}` may hold only letters, digits and underscores");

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
