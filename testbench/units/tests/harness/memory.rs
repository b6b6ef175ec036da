//! What software has put in host memory: regions, and send entries.

use plait_wire::host::{Action, PAGE_BYTES, Rights, WorkEntry};
use rand::Rng;

use super::{Fields, Outcome, Unit, fields, layout};

/// The key of a region that allows only local reads.
pub const LOCAL_KEY: u32 = 0x1234_5401;
/// The key of a region at the same addresses that allows everything else.
pub const REMOTE_KEY: u32 = 0x8765_43fe;

const START: u64 = 0x7fff_f000_0000;
const END: u64 = START + (1 << 33);
const SHIFT: u64 = 0xfedc_ba98_7654_3210;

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

    /// `region_load_t`.
    pub fn load(&self) -> Fields {
        fields()
            .with("valid", 1, true)
            .with("index", 10, self.key % 1024)
            .with("key", 32, self.key)
            .and(layout::rights(self.rights))
            .with("domain", 16, self.domain)
            .with("paged", 1, self.paged)
            .with("start", 64, self.start)
            .with("limit", 64, self.end)
            .with("shift", 64, self.shift)
    }
}

/// Loads the regions of those two keys, in domain zero.
pub fn load_regions(unit: &mut Unit) -> Outcome {
    for (key, rights) in [(LOCAL_KEY, Rights::LOCAL_READ), (REMOTE_KEY, !Rights::LOCAL_READ)] {
        let region = Region { key, rights, domain: 0, paged: false, start: START, end: END, shift: SHIFT };
        unit.set_fields("region_load_i", &region.load());
        unit.tick()?;
    }
    unit.set("region_load_i", 0u8);
    Ok(())
}

/// A message's key and address, and whether they are good. Now and then it has the other region's key
/// in place of `key`, or ends one byte past its region.
pub fn target(unit: &mut Unit, key: u32, length: u32) -> (u32, u64, bool) {
    let ([wrong_key, too_far], last) = (unit.toss([5, 5]), END - u64::from(length));
    let key = if wrong_key { key ^ LOCAL_KEY ^ REMOTE_KEY } else { key };
    let address = if too_far { last + 1 } else { unit.noise.random_range(START..=last) };
    (key, address, !wrong_key && !too_far)
}

pub fn bus_address(address: u64, offset: u32) -> u64 {
    (address + u64::from(offset)).wrapping_add(SHIFT)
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
