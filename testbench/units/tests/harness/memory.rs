//! What software has put in host memory: regions, and send entries.

use std::collections::HashMap;

use plait_wire::host::{Action, PAGE_BYTES, Rights, WorkEntry};
use rand::Rng;

use super::{Fields, Unit, fields, layout};

#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub key: u32,
    pub rights: Rights,
    pub domain: u16,
    pub paged: bool,
    pub start: u64,
    pub end: u64,
    pub shift: u64,
}

impl Region {
    /// Where a virtual address lies on the bus or, if the region is paged, the entry of its page.
    pub fn on_bus(&self, address: u64) -> u64 {
        self.shift.wrapping_add(if self.paged { 8 * (address / PAGE_BYTES) } else { address })
    }

    /// `region_t`.
    pub fn fields(&self) -> Fields {
        fields()
            .with("key", 32, self.key)
            .and(layout::rights(self.rights))
            .with("domain", 16, self.domain)
            .with("paged", 1, self.paged)
            .with("start", 64, self.start)
            .with("limit", 64, self.end)
            .with("shift", 64, self.shift)
    }
}

/// Stands in for the engine's region table, which answers two cycles after it is asked.
#[derive(Default)]
pub(super) struct RegionTable {
    pub regions: HashMap<u64, Region>,
    read: Option<Region>,
}

impl RegionTable {
    /// Ends a cycle in which this entry was asked for. Returns what the next cycle shows.
    pub fn tick(&mut self, asked: Option<u64>) -> Fields {
        let read = asked.and_then(|index| self.regions.get(&index).copied());
        std::mem::replace(&mut self.read, read).map_or(fields().any("region", 246), |region| region.fields())
    }
}

/// Where an entry of a send or receive ring lies.
pub fn entry_address(base: u64, log_size: u8, index: u16) -> u64 {
    base.wrapping_add(64 * (u64::from(index) % (1 << log_size)))
}

/// Where the segment list of that entry lies.
pub fn list_address(base: u64, log_size: u8, index: u16) -> u64 {
    entry_address(base, log_size, index).wrapping_add(64 << log_size)
}

/// A request of this length, unless it is an atomic. Its other fields are noise.
pub fn work_entry(unit: &mut Unit, length: u32) -> WorkEntry {
    let action = unit.pick(Action::ALL);
    let length = if action.is_atomic() { 8 } else { length };
    WorkEntry { action: Some(action), length, ..WorkEntry::from_bytes(&unit.noise.random()) }
}
