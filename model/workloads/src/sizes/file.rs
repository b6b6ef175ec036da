//! Files of cumulative distributions: rows of `size probability` or `size 1 probability`.

use std::fmt;

use plait_fabric::sim::Workload;

use super::Distribution;
use crate::Loaded;
use crate::error::{Flaw, refuse};
use crate::fields::{expected, is_number, quoted, real};
use crate::text::Text;

const PACKET_BYTES: f64 = 1460.0;
/// Homa's DCTCP file dips by up to 0.012 where its pieces meet.
const HOMA_DIP: f64 = 0.02;
const ROW: &str = "a size and a cumulative probability";

/// What the sizes in a distribution's file count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SizeUnit {
    /// `bytes`.
    Bytes,
    /// `packets` of 1,460 bytes.
    Packets,
}

impl fmt::Display for SizeUnit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(if *self == Self::Bytes { "bytes" } else { "packets" })
    }
}

/// The rows as the file has them.
#[derive(Default)]
struct Table {
    rows: Vec<(f64, f64)>,
    columns: usize,
    last_line: u64,
    /// The mean stands alone before the rows.
    is_homas: bool,
    has_dips: bool,
}

impl Table {
    fn push(&mut self, words: &[&str], line: u64) -> Result<(), String> {
        let (size, probability) = match *words {
            _ if self.columns != 0 && words.len() != self.columns => {
                refuse!("this row has {} fields, and the first has {}", words.len(), self.columns)
            }
            [size, probability] => (size, probability),
            [size, one, probability] if one.parse() == Ok(1.0) => (size, probability),
            _ => return Err(expected(ROW, &words.join(" "))),
        };
        let row = (real(size, "a size")?, real(probability, "a cumulative probability")?);
        let before = self.rows.last().copied().unwrap_or_default();
        if row.0 < before.0 {
            refuse!("the size falls to {}; the rows must be in rising order", quoted(size));
        } else if row.1 < before.1 - if self.is_homas { HOMA_DIP } else { 0.0 } {
            refuse!("the probability falls to {}; it must be cumulative", quoted(probability));
        }
        self.has_dips |= row.1 < before.1;
        self.rows.push((row.0, row.1.max(before.1)));
        (self.columns, self.last_line) = (words.len(), line);
        Ok(())
    }
}

pub(super) fn parse(text: &mut Text, unit: Option<SizeUnit>) -> Result<Loaded<Distribution>, Flaw> {
    let (mut table, mut prose, first_line) = (Table::default(), None, text.number());
    while !text.line().is_empty() {
        let words = cells(text.line());
        let numbers = words.iter().filter(|word| is_number(word)).count();
        let is_row = numbers == words.len() || words.iter().all(|word| word.starts_with(char::is_numeric));
        if table.rows.is_empty() && words.len() == 1 && numbers == 1 && !table.is_homas {
            table.is_homas = true;
        } else if table.rows.is_empty() && numbers == 0 && !is_row {
            // A heading.
        } else if !is_row {
            prose.get_or_insert_with(|| Flaw::at(text.number(), expected(ROW, text.line())));
        } else if let Some(flaw) = prose {
            return Err(flaw);
        } else {
            table.push(&words, text.number())?;
        }
        text.advance()?;
    }

    let Some(&(largest, last)) = table.rows.last() else {
        let reason = format!("this is not a distribution: no row has {ROW}");
        return Err(prose.unwrap_or(Flaw::at(first_line, reason)));
    };
    // Sums of rounded probabilities miss their end a little.
    if [1.0, 100.0].iter().all(|end| (last / end - 1.0).abs() > 1e-6) {
        let reason = format!("the last probability is {last}; it must be 1, or 100 for percentages");
        return Err(prose.unwrap_or(Flaw::at(table.last_line, reason)));
    }
    let mut assumptions = Vec::new();
    let bytes = match unit.unwrap_or_else(|| infer_unit(&table, largest, &mut assumptions)) {
        SizeUnit::Bytes => 1.0,
        SizeUnit::Packets => PACKET_BYTES,
    };
    if largest * bytes > Workload::MAX_SIZE as f64 {
        let reason = format!("the size is over the limit of {} bytes", Workload::MAX_SIZE);
        return Err(Flaw::at(table.last_line, reason));
    }
    let value = Distribution::new(table.rows.iter().map(|row| (row.0 * bytes, row.1 / last)).collect());
    if value.mean() < 1.0 {
        return Err(Flaw::at(table.last_line, "the mean size is under 1 byte"));
    }
    if table.has_dips {
        assumptions.push("Where the cumulative probability dips, it is held level.".to_owned());
    }
    Ok(Loaded { value, assumptions })
}

/// A line has one kind of separator, so that a decimal comma is never taken for one.
fn cells(line: &str) -> Vec<&str> {
    let separator = if line.contains(';') { ';' } else { ',' };
    let cells = line.split(separator).map(str::trim);
    let mut cells = Vec::from_iter(cells.map(|cell| unquoted(cell).unwrap_or(cell)));
    while cells.len() > 2 && cells.last() == Some(&"") {
        cells.pop();
    }
    match cells.iter().any(|cell| cell.contains(char::is_whitespace)) {
        true => line.split_whitespace().collect(),
        false => cells,
    }
}

fn unquoted(cell: &str) -> Option<&str> {
    cell.strip_prefix('"')?.strip_suffix('"')
}

/// In packets, NetSys's data mining runs from 1 to 666,667 and Homa's DCTCP from 1 to 20,000. ConWeave's
/// files of three columns are in bytes and may end as low, but none begins under 70.
fn infer_unit(table: &Table, largest: f64, assumptions: &mut Vec<String>) -> SizeUnit {
    let smallest = table.rows.iter().map(|row| row.0).find(|&size| size > 0.0).unwrap_or(0.0);
    let ends_low = (table.columns == 3 && largest < 1e6) || (table.is_homas && largest < 5e4);
    let (unit, name, other) = match smallest < 50.0 && ends_low {
        true => (SizeUnit::Packets, "packets of 1,460 bytes", SizeUnit::Bytes),
        false => (SizeUnit::Bytes, "bytes", SizeUnit::Packets),
    };
    assumptions
        .push(format!("Flow sizes, up to {largest}, are read as {name}; --size-unit {other} changes that."));
    unit
}
