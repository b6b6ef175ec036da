//! The RTL's package and the manual give the same host interface as this crate.

use std::fmt::Debug;

use heck::ToShoutySnakeCase;
use plait_wire::Status;
use plait_wire::host::{Action, Command, Counter, ENGINE_ID, INTERFACE_VERSION, Register};

const PACKAGES: &str = concat!(
    include_str!("../../../../rtl/plait_regs_pkg.sv"),
    include_str!("../../../../rtl/plait_wire_pkg.sv")
);
const MANUAL: &str = include_str!("../../../../docs/host-interface.md");

/// `QpSendPsn` as `QP_SEND_PSN`.
fn name(variant: impl Debug) -> String {
    format!("{variant:?}").to_shouty_snake_case()
}

/// Every `PREFIX_NAME = 16'h040` in the packages, in order and without the prefix.
fn constants(prefix: &str) -> Vec<(String, u32)> {
    let constant = |line: &str| {
        let (left, right) = line.split_once('=')?;
        let name = left.split_whitespace().last()?.strip_prefix(prefix)?;
        let (base, digits) = right.split_once('\'')?.1.split_at(1);
        let digits = digits.trim_end_matches([',', ';']).replace('_', "");
        Some((name.to_owned(), u32::from_str_radix(&digits, if base == "h" { 16 } else { 10 }).unwrap()))
    };
    PACKAGES.lines().filter_map(constant).collect()
}

fn numbered<T: Debug + Copy>(variants: &[T], number: impl Fn(T) -> u32) -> Vec<(String, u32)> {
    variants.iter().map(|&variant| (name(variant), number(variant))).collect()
}

/// The rows of the table under a heading of the manual.
fn table(heading: &str) -> Vec<&'static str> {
    let section = MANUAL.split_once(&format!("# {heading}\n")).expect(heading).1;
    let is_row = |line: &&str| line.starts_with('|');
    section.lines().skip_while(|line| !is_row(line)).take_while(is_row).skip(2).collect()
}

#[test]
fn rtl_has_the_same_numbers() {
    assert_eq!(constants("REG_"), numbered(Register::ALL, |register| register.address().into()));
    assert_eq!(constants("CMD_"), numbered(&Command::ALL, |command| command as u32));
    assert_eq!(constants("COUNT_"), numbered(Counter::ALL, |counter| counter as u32));
    assert_eq!(constants("STATUS_"), numbered(&Status::ALL, |status| status as u32));
    assert_eq!(constants("VERB_"), numbered(Action::ALL, |action| action as u32));
    assert_eq!(constants("ENGINE_ID")[0].1, ENGINE_ID);
    assert_eq!(constants("INTERFACE_VERSION")[0].1, INTERFACE_VERSION);
    assert_eq!(constants("COUNTER_BASE")[0].1, Counter::ALL[0].address().into());
}

#[test]
fn manual_lists_every_register() {
    let row = |register: &Register| {
        let (address, mode, width) = (register.address(), name(register.mode()), register.width());
        format!("| `{address:#05x}` | `{}` | {mode} | {width} | {} |", name(register), register.description())
    };
    assert_eq!(
        [table("Registers"), table("Arguments")].concat(),
        Vec::from_iter(Register::ALL.iter().map(row))
    );
}

#[test]
fn manual_lists_every_counter() {
    let row = |counter: &Counter| {
        format!("| `{:#05x}` | `{}` | {} |", counter.address(), name(counter), counter.description())
    };
    assert_eq!(table("Counters"), Vec::from_iter(Counter::ALL.iter().map(row)));
}

#[test]
fn manual_gives_the_codes_of_commands_and_statuses() {
    let codes = |heading| {
        Vec::from_iter(table(heading).into_iter().map(|row| {
            let cells = Vec::from_iter(row.split('|').map(|cell| cell.trim_matches([' ', '`'])));
            (cells[2].to_owned(), cells[1].parse().unwrap())
        }))
    };
    assert_eq!(codes("Commands"), numbered(&Command::ALL, |command| command as u32));
    assert_eq!(codes("Statuses"), numbered(&Status::ALL, |status| status as u32));
}
