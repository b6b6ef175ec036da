//! Limits that a report must keep to.

use std::fs;
use std::path::Path;

use serde::Deserialize;

use crate::{Error, LogicPath, Report, Survey};

/// Limits that a report must keep to, as in `constraints/budget.toml`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    lut_levels: u32,
    latches: u64,
    qp_state_in_block_ram: bool,
    ram_levels: Option<u32>,
    engine_luts: Option<u32>,
    state_bytes_per_qp: Option<u32>,
    shared_bytes: Option<u32>,
}

impl Budget {
    /// Reads a TOML file.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let text = fs::read_to_string(path).map_err(Error::io(path))?;
        toml::from_str(&text).map_err(|cause| Error::file(path, cause))
    }

    /// One line for each thing that is over. It looks at `report.paths`, so do not shorten them first.
    pub fn excesses(&self, report: &Report) -> Vec<String> {
        let mut lines = too_deep("lut_levels", &report.paths, Some(self.lut_levels));
        let engine = report.engine().map_or(report.area, |engine| engine.area);
        lines.extend(too_many("engine_luts", engine.luts as f64, self.engine_luts));
        lines.extend(too_many("state_bytes_per_qp", report.state_bytes_per_qp, self.state_bytes_per_qp));
        if report.area.latches > self.latches {
            lines.push(format!("latches: {}, budget {}", report.area.latches, self.latches));
        }
        if self.qp_state_in_block_ram {
            let strays = report.qp_memories.iter().filter(|memory| !memory.in_block_ram);
            lines.extend(strays.map(|memory| format!("qp_state_in_block_ram: {} is not", memory.name)));
        }
        lines
    }

    /// The same for all the figures of a survey, among them `survey.ram_paths`.
    pub fn all_excesses(&self, survey: &Survey) -> Vec<String> {
        let mut lines = self.excesses(&survey.report);
        lines.extend(too_deep("ram_levels", &survey.ram_paths, self.ram_levels));
        lines.extend(too_many("shared_bytes", survey.shared_bytes as f64, self.shared_bytes));
        lines
    }
}

fn too_deep(key: &str, paths: &[LogicPath], limit: Option<u32>) -> Vec<String> {
    let Some(limit) = limit else { return Vec::new() };
    let over = paths.iter().filter(|path| path.lut_levels > f64::from(limit));
    over.map(|path| format!("{key}: {} from {} to {}, budget {limit}", path.lut_levels, path.from, path.to))
        .collect()
}

fn too_many(key: &str, found: f64, limit: Option<u32>) -> Option<String> {
    limit.filter(|&limit| found > f64::from(limit)).map(|limit| format!("{key}: {found}, budget {limit}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Area, Module, QpMemory};

    const REQUIRED: &str = "lut_levels = 10\nlatches = 0\nqp_state_in_block_ram = true\n";

    fn excesses(lut_levels: f64, latches: u64, in_block_ram: bool) -> Vec<String> {
        let report = Report {
            area: Area { latches, ..Area::default() },
            paths: vec![LogicPath { lut_levels, from: "a_q".into(), to: "b_q".into(), through: Vec::new() }],
            qp_memories: vec![QpMemory { name: "u_state.mem".into(), width: 1, depth: 1024, in_block_ram }],
            ..Report::default()
        };
        toml::from_str::<Budget>(REQUIRED).unwrap().excesses(&report)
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
    fn optional_keys_hold_the_engine_alone_and_only_when_given() {
        let area = |luts| Area { luts, ..Area::default() };
        let engine = Module {
            instance: "u_engine".into(),
            module: "plait_engine".into(),
            area: area(7),
            lut_levels: 0.0,
        };
        let survey = Survey {
            report: Report {
                area: area(99),
                modules: vec![engine],
                state_bytes_per_qp: 6.5,
                ..Report::default()
            },
            shared_bytes: 7,
            ram_paths: vec![LogicPath {
                lut_levels: 7.0,
                from: "mem".into(),
                to: "b_q".into(),
                through: vec![],
            }],
            ..Survey::default()
        };
        let excesses = |keys: &str| {
            toml::from_str::<Budget>(&format!("{REQUIRED}{keys}")).unwrap().all_excesses(&survey)
        };
        let all = |limit| {
            ["ram_levels", "engine_luts", "state_bytes_per_qp", "shared_bytes"]
                .map(|key| format!("{key} = {limit}\n"))
                .concat()
        };
        assert_eq!((excesses(""), excesses(&all(7))), (vec![], vec![]));
        let expected = [
            "engine_luts: 7, budget 6",
            "state_bytes_per_qp: 6.5, budget 6",
            "ram_levels: 7 from mem to b_q, budget 6",
            "shared_bytes: 7, budget 6",
        ];
        assert_eq!(excesses(&all(6)), expected);
    }

    #[test]
    fn misspelt_key_is_an_error_with_its_line() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "latches = 0\nlut_level = 10\n").unwrap();
        let error = Budget::read(file.path()).unwrap_err().to_string();
        assert!(error.contains("line 2") && error.contains("`lut_level`"), "{error}");
    }
}
