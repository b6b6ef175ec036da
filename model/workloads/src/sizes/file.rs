//! Files of cumulative distributions: rows of `size probability` or `size 1 probability`.

use std::fmt;
use std::str::FromStr;

use plait_fabric::sim::Workload;

use super::Distribution;
use crate::error::{Flaw, refuse};
use crate::fields::{expected, is_number, quoted, real};
use crate::text::Text;
use crate::{Error, Loaded};

const PACKET_BYTES: f64 = 1460.0;
/// Three columns count packets if their sizes both begin and end below these. ConWeave's files, in bytes,
/// begin at 70 or more; NetSys's, in packets, begin under 10 and end by 666,667.
const PACKETS_BELOW: (f64, f64) = (50.0, 1e6);
const ROW: &str = "a size and a cumulative probability";

/// What the sizes in a distribution's file count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SizeUnit {
    /// `bytes`.
    Bytes,
    /// `packets` of 1,460 bytes.
    Packets,
}

impl FromStr for SizeUnit {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name {
            "bytes" => Ok(Self::Bytes),
            "packets" => Ok(Self::Packets),
            _ => Err(Error::Request(expected("bytes or packets", name))),
        }
    }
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
        } else if row.1 < before.1 {
            refuse!("the probability falls to {}; it must be cumulative", quoted(probability));
        }
        self.rows.push(row);
        (self.columns, self.last_line) = (words.len(), line);
        Ok(())
    }
}

pub(super) fn parse(text: &mut Text, unit: Option<SizeUnit>) -> Result<Loaded<Distribution>, Flaw> {
    let (mut table, mut prose, first_line) = (Table::default(), None, text.number());
    while !text.line().is_empty() {
        let words = Vec::from_iter(text.words());
        let numbers = words.iter().filter(|word| is_number(word)).count();
        if table.rows.is_empty() && (numbers == 0 || words.len() == 1) {
            // A heading, or the mean with which Homa's files begin.
        } else if numbers < words.len() {
            prose.get_or_insert_with(|| Flaw::at(text.number(), expected(ROW, text.line())));
        } else if let Some(flaw) = prose {
            return Err(flaw);
        } else {
            table.push(&words, text.number())?;
        }
        text.advance()?;
    }

    let Some(&(largest, last)) = table.rows.last() else {
        return Err(
            prose.unwrap_or(Flaw::at(first_line, format!("this is not a distribution: no row has {ROW}")))
        );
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
        return Err(Flaw::at(
            table.last_line,
            format!("the size is over the limit of {} bytes", Workload::MAX_SIZE),
        ));
    }
    let value = Distribution::new(table.rows.iter().map(|row| (row.0 * bytes, row.1 / last)).collect());
    if value.mean() < 1.0 {
        return Err(Flaw::at(table.last_line, "the mean size is under 1 byte"));
    }
    Ok(Loaded { value, assumptions })
}

fn infer_unit(table: &Table, largest: f64, assumptions: &mut Vec<String>) -> SizeUnit {
    let smallest = table.rows.iter().map(|row| row.0).find(|&size| size > 0.0).unwrap_or(0.0);
    let is_small = smallest < PACKETS_BELOW.0 && largest < PACKETS_BELOW.1;
    let (unit, name, other) = match table.columns == 3 && is_small {
        true => (SizeUnit::Packets, "packets of 1,460 bytes", SizeUnit::Bytes),
        false => (SizeUnit::Bytes, "bytes", SizeUnit::Packets),
    };
    assumptions
        .push(format!("Flow sizes, up to {largest}, are read as {name}; --size-unit {other} changes that."));
    unit
}
