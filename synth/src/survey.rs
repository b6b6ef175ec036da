//! A report, with the figures that concern memories.

use serde::Serialize;

use crate::depth::{Depths, Origin};
use crate::elaboration::Elaboration;
use crate::netlist::Netlist;
use crate::{ENGINE, Error, LogicPath, Report, Settings};

/// All the figures of one synthesis run. Its fields are the keys of `plait synth --json`.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Survey {
    /// Area, depth and the state of the QPs.
    #[serde(flatten)]
    pub report: Report,
    /// The size of the engine's memories that do not follow the QP count.
    pub shared_bytes: u64,
    /// The heaviest path that starts at a block RAM.
    pub ram_levels: f64,
    /// The heaviest such path to each register, memory and output, deepest first.
    pub ram_paths: Vec<LogicPath>,
}

impl Survey {
    pub(crate) fn new(
        settings: &Settings,
        yosys: String,
        elaboration: &Elaboration,
        netlist: &Netlist,
    ) -> Result<Self, Error> {
        let report = Report::new(settings, yosys, elaboration, netlist)?;
        let ram_paths = Depths::new(netlist, Origin::BlockRam)?.worst_paths();
        let engine = report.engine().map_or(String::new(), |engine| format!("{}.", engine.instance));
        let shared = elaboration.shared_memories.iter().filter(|(path, _)| path.starts_with(&engine));
        Ok(Self {
            shared_bytes: shared.map(|(_, shape)| shape.width * shape.depth).sum::<u64>().div_ceil(8),
            ram_levels: ram_paths.first().map_or(0.0, |path| path.lut_levels),
            ram_paths,
            report,
        })
    }
}

impl Report {
    /// The engine, if it is an instance below the top.
    pub(crate) fn engine(&self) -> Option<&crate::Module> {
        self.modules.iter().find(|module| module.module == ENGINE)
    }
}
