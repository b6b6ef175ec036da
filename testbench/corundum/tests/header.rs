//! The block's parameters and ports, against a list of Corundum's that is not part of this repository.

use std::fs;

use plait_verilator::{Design, Direction, Options};

use crate::bench::card::{U50, U200};

const LIST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/reference/corundum_app_ports.tsv");
const BLOCK: &str = include_str!("../../../rtl/corundum/mqnic_app_block.sv");

/// A name, a direction, and the value or width on each board.
type Row = (String, String, [Option<usize>; 2]);

fn rows(kind: &str) -> Option<Vec<Row>> {
    let Ok(list) = fs::read_to_string(LIST) else {
        eprintln!("skipped: there is no {LIST}");
        return None;
    };
    let rows = list.lines().map(|line| line.split('\t').collect::<Vec<_>>()).filter(|row| row[0] == kind);
    Some(
        rows.map(|row| (row[1].into(), row[2].into(), [row[8], row[9]].map(|value| value.parse().ok())))
            .collect(),
    )
}

#[test]
fn block_has_just_the_ports_of_the_list_with_the_widths_of_each_board() {
    let Some(ports) = rows("port") else { return };
    for (board, name) in [U50, U200].into_iter().enumerate() {
        let design = Design::new(name, &Options::default()).unwrap();
        // The design does not list its clock.
        assert_eq!(design.ports().len() + 1, ports.len());
        for (name, direction, widths) in ports.iter().filter(|(name, ..)| name != "clk") {
            let port = design.ports().iter().find(|port| port.name == *name).expect(name);
            assert_eq!(port.direction == Direction::Input, direction == "input", "{name}");
            assert_eq!(port.width, widths[board].unwrap_or(port.width), "{name}");
        }
    }
}

#[test]
fn block_declares_every_parameter_of_the_list() {
    let Some(parameters) = rows("parameter") else { return };
    let declarations = BLOCK.lines().filter(|line| line.starts_with("  parameter "));
    let declared: Vec<_> =
        declarations.filter_map(|line| line.split(" =").next()?.split(' ').next_back()).collect();
    let missing: Vec<_> = parameters.iter().filter(|(name, ..)| !declared.contains(&name.as_str())).collect();
    assert!(!parameters.is_empty() && missing.is_empty(), "{missing:?}");
}
