//! Stand-ins for either side of a row buffer's read port.

use std::collections::VecDeque;

use super::{Outcome, Unit, layout};

/// The buffer, for a unit with the ports `rows_o` and `row_i`.
#[derive(Default)]
pub struct RowSource {
    rows: VecDeque<Vec<u8>>,
}

impl RowSource {
    /// Adds the rows that hold `bytes`, and returns how many they are.
    pub fn push(&mut self, bytes: &[u8]) -> usize {
        self.rows.extend(bytes.chunks(64).map(<[u8]>::to_vec));
        bytes.len().div_ceil(64)
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Ticks the unit, and serves the request that it made. Whatever was not pushed reads as noise.
    pub fn tick(&mut self, unit: &mut Unit) -> Outcome {
        let [read, index, free] = unit.get_fields("rows_o", [1, 7, 7])?.map(|field| field as usize);
        unit.require(free <= self.rows.len(), || format!("{free} rows freed, of {}", self.rows.len()))?;
        unit.tick()?;
        if read != 0 {
            unit.set_fields("row_i", &layout::row(self.rows.get(index).map_or(&[], Vec::as_slice)));
        }
        self.rows.drain(..free);
        Ok(())
    }
}

/// The consumer, for a unit with the ports `rows_i` and `row_o`.
#[derive(Default)]
pub struct RowSink {
    /// What the rows of each packet should start with.
    packets: VecDeque<Vec<u8>>,
    index: usize,
}

impl RowSink {
    pub fn push(&mut self, bytes: &[u8]) {
        self.packets.extend((!bytes.is_empty()).then(|| bytes.to_vec()));
    }

    /// The rows that it has not freed.
    pub fn held(&self) -> usize {
        self.packets.iter().map(|bytes| bytes.len().div_ceil(64)).sum()
    }

    /// Ticks the unit. If `active`, it checks one more row, and frees a packet's rows with its last.
    pub fn tick(&mut self, unit: &mut Unit, active: bool) -> Outcome {
        let Some(bytes) = self.packets.front().filter(|_| active) else {
            unit.set_fields("rows_i", &layout::row_request(None, 0));
            return unit.tick();
        };
        let (start, rows) = (64 * self.index, bytes.len().div_ceil(64));
        let last = self.index + 1 == rows;
        unit.set_fields("rows_i", &layout::row_request(Some(self.index), if last { rows } else { 0 }));
        unit.tick()?;
        unit.expect_fields("row_o", &layout::row(&bytes[start..bytes.len().min(start + 64)]))?;
        self.index = (self.index + 1) % rows;
        self.packets.drain(..usize::from(last));
        Ok(())
    }
}
