//! The figures of one synthesis run.

use serde::Serialize;

use crate::depth::{Depths, Origin};
use crate::elaboration::Elaboration;
use crate::netlist::{Cell, Netlist};
use crate::primitive::Primitive;
use crate::{Error, Settings};

/// The main figures of one synthesis run. Its fields are keys of `plait synth --json`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    /// What was synthesised.
    #[serde(flatten)]
    pub settings: Settings,
    /// The version of Yosys.
    pub yosys: String,
    /// The whole design.
    #[serde(flatten)]
    pub area: Area,
    /// The heaviest combinational path.
    pub lut_levels: f64,
    /// The size of `qp_memories`, divided by the QP count.
    pub state_bytes_per_qp: f64,
    /// The memories whose depth follows the QP count.
    pub qp_memories: Vec<QpMemory>,
    /// The instances one and two levels below the top or below the engine, each before its children.
    pub modules: Vec<Module>,
    /// The heaviest path to each register, memory and output, deepest first.
    pub paths: Vec<LogicPath>,
}

/// Cells used.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Area {
    /// LUTs, whether as logic, RAM or shift registers.
    pub luts: u64,
    /// Flip-flops.
    pub ffs: u64,
    /// 36 Kb block RAMs; one of 18 Kb counts as a half.
    pub bram36: f64,
    /// UltraRAMs.
    pub uram: u64,
    /// Latches.
    pub latches: u64,
}

/// One instance, with everything inside it.
#[derive(Clone, Debug, Serialize)]
pub struct Module {
    /// Its path below the top.
    pub instance: String,
    /// The module that it is an instance of.
    pub module: String,
    /// Its cells.
    #[serde(flatten)]
    pub area: Area,
    /// The greatest depth reached inside it, wherever the path starts.
    pub lut_levels: f64,
}

/// A memory whose depth follows the QP count.
#[derive(Clone, Debug, Serialize)]
pub struct QpMemory {
    /// Its path below the top.
    pub name: String,
    /// Bits in a word.
    pub width: u64,
    /// Words.
    pub depth: u64,
    /// Whether it was mapped to block RAM or UltraRAM.
    pub in_block_ram: bool,
}

/// A combinational path.
#[derive(Clone, Debug, Serialize)]
pub struct LogicPath {
    /// Its weight.
    pub lut_levels: f64,
    /// The register, memory or input where it starts.
    pub from: String,
    /// The register, memory or output where it ends.
    pub to: String,
    /// The signals on the way whose names survive mapping.
    pub through: Vec<String>,
}

impl Report {
    pub(crate) fn new(
        settings: &Settings,
        yosys: String,
        elaboration: &Elaboration,
        netlist: &Netlist,
    ) -> Result<Self, Error> {
        let depths = Depths::new(netlist, Origin::Anywhere)?;
        let paths = depths.worst_paths();
        let within = |path| netlist.cells.iter().filter(move |cell| cell.is_within(path));

        let modules = elaboration.instances.iter().map(|(instance, module)| Module {
            instance: instance.clone(),
            module: module.clone(),
            area: Area::of(within(instance)),
            lut_levels: within(instance).map(|cell| depths.at(cell)).fold(0.0, f64::max),
        });
        let qp_memories = elaboration.qp_memories.iter().map(|(name, shape)| QpMemory {
            name: name.clone(),
            width: shape.width,
            depth: shape.depth,
            in_block_ram: within(name).any(|cell| cell.primitive.is_block_ram()),
        });
        let state_bits: u64 = elaboration.qp_memories.values().map(|shape| shape.width * shape.depth).sum();

        Ok(Self {
            settings: settings.clone(),
            yosys,
            area: Area::of(&netlist.cells),
            lut_levels: paths.first().map_or(0.0, |path| path.lut_levels),
            state_bytes_per_qp: state_bits as f64 / 8.0 / f64::from(settings.qps),
            qp_memories: qp_memories.collect(),
            modules: modules.collect(),
            paths,
        })
    }
}

impl Area {
    fn of<'a>(cells: impl IntoIterator<Item = &'a Cell>) -> Self {
        let mut area = Self::default();
        for cell in cells {
            match cell.primitive {
                Primitive::Lut => area.luts += 1,
                Primitive::LutMemory(luts) => area.luts += luts,
                Primitive::FlipFlop => area.ffs += 1,
                Primitive::Latch => area.latches += 1,
                Primitive::Bram18 => area.bram36 += 0.5,
                Primitive::Bram36 => area.bram36 += 1.0,
                Primitive::Uram => area.uram += 1,
                Primitive::Carry | Primitive::Free | Primitive::Other => {}
            }
        }
        area
    }
}
