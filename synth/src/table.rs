//! A report as text.

use std::fmt::{self, Display, Formatter};

use crate::{Area, LogicPath, Module, Report, Survey};

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let settings = &self.settings;
        let (top, qps, bitmap) = (&settings.top, settings.qps, settings.bitmap);
        writeln!(f, "{top} on UltraScale+, {qps} QPs, {bitmap}-bit bitmap (Yosys {})\n", self.yosys)?;
        self.write_modules(f)?;

        writeln!(f, "\nLatches: {}", self.area.latches)?;
        writeln!(
            f,
            "State per QP: {:.1} bytes in {} memories",
            self.state_bytes_per_qp,
            self.qp_memories.len()
        )?;
        for memory in self.qp_memories.iter().filter(|memory| !memory.in_block_ram) {
            writeln!(f, "  not in block RAM: {} ({} x {})", memory.name, memory.depth, memory.width)?;
        }

        if !self.paths.is_empty() {
            writeln!(f, "\nDeepest paths, one for each destination:")?;
        }
        self.paths.iter().try_for_each(|path| writeln!(f, "{path}"))
    }
}

impl Display for Survey {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.report)?;
        if !self.ram_paths.is_empty() {
            writeln!(f, "\nDeepest paths from a block RAM:")?;
        }
        self.ram_paths.iter().try_for_each(|path| writeln!(f, "{path}"))?;
        writeln!(f, "\nShared memories: {:.1} KiB", self.shared_bytes as f64 / 1024.0)
    }
}

impl Report {
    fn write_modules(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut rows = vec![(self.settings.top.clone(), self.area, self.lut_levels)];
        rows.extend(self.modules.iter().map(|module| (self.label(module), module.area, module.lut_levels)));

        let width = rows.iter().map(|(label, ..)| label.len()).max().unwrap_or(0);
        writeln!(f, "{:width$}     LUTs      FFs   BRAM36     URAM   Levels", "")?;
        for (label, Area { luts, ffs, bram36, uram, .. }, levels) in rows {
            writeln!(f, "{label:width$} {luts:8} {ffs:8} {bram36:8.1} {uram:8} {levels:8.2}")?;
        }
        Ok(())
    }

    /// The instance's name, indented under its parent.
    fn label(&self, module: &Module) -> String {
        let below = |parent: &Module| module.instance.strip_prefix(&parent.instance)?.strip_prefix('.');
        let names: Vec<_> = self.modules.iter().filter_map(below).collect();
        format!("{}{}", "  ".repeat(names.len() + 1), names.last().unwrap_or(&module.instance.as_str()))
    }
}

impl Display for LogicPath {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{:6.2}  {} -> {}", self.lut_levels, self.from, self.to)?;
        if !self.through.is_empty() {
            write!(f, "\n          through {}", self.through.join(", "))?;
        }
        Ok(())
    }
}
