//! Limits that a report must keep to.

use std::fs;
use std::path::Path;

use serde::Deserialize;

use crate::{Error, Report};

/// Limits that a report must keep to, as in `constraints/budget.toml`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    lut_levels: u32,
    latches: u64,
    qp_state_in_block_ram: bool,
}

impl Budget {
    /// Reads a TOML file.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let text = fs::read_to_string(path).map_err(Error::io(path))?;
        toml::from_str(&text).map_err(|cause| Error::file(path, cause))
    }

    /// One line for each thing that is over. It looks at `report.paths`, so do not shorten them first.
    pub fn excesses(&self, report: &Report) -> Vec<String> {
        let mut lines = Vec::new();
        for path in report.paths.iter().filter(|path| path.lut_levels > f64::from(self.lut_levels)) {
            let (found, limit) = (path.lut_levels, self.lut_levels);
            lines.push(format!("lut_levels: {found} from {} to {}, budget {limit}", path.from, path.to));
        }
        if report.area.latches > self.latches {
            lines.push(format!("latches: {}, budget {}", report.area.latches, self.latches));
        }
        if self.qp_state_in_block_ram {
            let strays = report.qp_memories.iter().filter(|memory| !memory.in_block_ram);
            lines.extend(strays.map(|memory| format!("qp_state_in_block_ram: {} is not", memory.name)));
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Area, LogicPath, QpMemory};

    fn excesses(lut_levels: f64, latches: u64, in_block_ram: bool) -> Vec<String> {
        let report = Report {
            area: Area { latches, ..Area::default() },
            paths: vec![LogicPath { lut_levels, from: "a_q".into(), to: "b_q".into(), through: Vec::new() }],
            qp_memories: vec![QpMemory { name: "u_state.mem".into(), width: 1, depth: 1024, in_block_ram }],
            ..Report::default()
        };
        Budget { lut_levels: 10, latches: 0, qp_state_in_block_ram: true }.excesses(&report)
    }

    #[test]
    fn design_at_the_limit_is_within_budget() {
        assert_eq!(excesses(10.0, 0, true), [""; 0]);
    }

    #[test]
    fn each_excess_is_named() {
        assert_eq!(excesses(10.25, 0, true), ["lut_levels: 10.25 from a_q to b_q, budget 10"]);
        assert_eq!(excesses(1.0, 2, true), ["latches: 2, budget 0"]);
        assert_eq!(excesses(1.0, 0, false), ["qp_state_in_block_ram: u_state.mem is not"]);
    }

    #[test]
    fn misspelt_key_is_an_error_with_its_line() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "latches = 0\nlut_level = 10\n").unwrap();
        let error = Budget::read(file.path()).unwrap_err().to_string();
        assert!(error.contains("line 2") && error.contains("`lut_level`"), "{error}");
    }
}
