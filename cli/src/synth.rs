//! `plait synth`.

use std::io::Write;
use std::path::{Path, PathBuf};

use plait_synth::{Budget, Settings};
use plait_testbench::BuiltSize;

use crate::console::{self, Error};
use crate::request::Refusal;
use crate::run::built_size;
use crate::staging::stage;

/// Paths listed without `--paths`.
const DEEPEST: usize = 10;

#[derive(clap::Args)]
pub struct Flags {
    /// The module to synthesise
    #[arg(long, value_name = "MODULE", default_value_t = Settings::default().top)]
    top: String,
    /// The built size
    #[arg(long, value_name = "NAME", default_value = "default", value_parser = built_size())]
    config: BuiltSize,
    /// Queue pairs: a power of two from 16 to 8192 [default: those of --config]
    #[arg(long, value_name = "N")]
    qps: Option<u32>,
    /// The largest bitmap and span: 64, 128, 256 or 512 [default: that of --config]
    #[arg(long, value_name = "N")]
    bitmap: Option<u32>,
    /// A folder with a plait.f, in place of the RTL built into this program
    #[arg(long, value_name = "DIR")]
    rtl: Option<PathBuf>,
    /// Optimise across all module boundaries, which leaves no figures per module
    #[arg(long)]
    flatten: bool,
    /// List the worst path to every register, memory and output
    #[arg(long)]
    paths: bool,
    /// Exit with status 1 if the result is over this budget
    #[arg(long, value_name = "FILE")]
    budget: Option<PathBuf>,
    /// Synthesise nothing, and write the module as plain Verilog-2005
    #[arg(long, value_name = "FILE", conflicts_with_all = ["flatten", "paths", "budget", "json"])]
    emit_verilog: Option<PathBuf>,
    /// Print one JSON object in place of the tables
    #[arg(long)]
    json: bool,
}

pub fn main(flags: Flags) -> Result<(), Error> {
    let Flags { top, qps, bitmap, flatten, rtl, .. } = flags;
    let built = flags.config.config();
    let (qps, bitmap) = (qps.unwrap_or(built.qps as u32), bitmap.unwrap_or(built.bitmap));
    let settings = Settings { top, qps, bitmap, flatten, rtl };
    if let Some(path) = flags.emit_verilog {
        return emit_verilog(&settings, &path);
    }
    let budget = flags.budget.as_deref().map(Budget::read).transpose().map_err(Error::input)?;
    console::note(format_args!("Synthesising {}; the whole engine takes minutes.", settings.top));
    let mut survey = plait_synth::survey(&settings).map_err(classify)?;
    let excesses = budget.map(|budget| budget.all_excesses(&survey)).unwrap_or_default();
    if !flags.paths {
        survey.report.paths.truncate(DEEPEST);
        survey.ram_paths.truncate(DEEPEST);
    }
    if flags.json { console::print_json(&survey) } else { console::print(&survey) }?;
    if excesses.is_empty() {
        Ok(())
    } else {
        Err(Error::failed(format!("over budget:\n{}", excesses.join("\n"))))
    }
}

fn emit_verilog(settings: &Settings, path: &Path) -> Result<(), Error> {
    let refuse = |Refusal { name, reason }| Error::input(format!("--{name}: {reason}"));
    let [Some(file)] = stage([("emit-verilog", Some(path))]).map_err(refuse)? else { return Ok(()) };
    let verilog = plait_synth::plain_verilog(settings).map_err(classify)?;
    file.write(|out| out.write_all(verilog.as_bytes())).map(drop)
}

fn classify(error: plait_synth::Error) -> Error {
    use plait_synth::Error::{File, Setting, WrongYosys};
    if matches!(error, Setting(_) | File { .. } | WrongYosys(_)) {
        Error::input(error)
    } else {
        Error::failed(error)
    }
}
