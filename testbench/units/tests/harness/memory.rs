//! What software has put in host memory: two regions, and send entries.

use plait_wire::host::{SendEntry, Verb};
use rand::Rng;

use super::{Outcome, Unit, fields};

/// The key of a region that allows only local reads.
pub const LOCAL_KEY: u32 = 0x1234_5401;
/// The key of a region at the same addresses that allows only remote writes.
pub const REMOTE_KEY: u32 = 0x8765_43fe;

const START: u64 = 0x7fff_f000_0000;
const END: u64 = START + (1 << 33);
const SHIFT: u64 = 0xfedc_ba98_7654_3210;

pub fn load_regions(unit: &mut Unit) -> Outcome {
    for key in [LOCAL_KEY, REMOTE_KEY] {
        let load = fields()
            .with("valid", 1, true)
            .with("index", 10, key % 1024)
            .with("key", 32, key)
            .with("remote_write", 1, key == REMOTE_KEY)
            .with("local_read", 1, key == LOCAL_KEY)
            .with("start", 64, START)
            .with("limit", 64, END)
            .with("shift", 64, SHIFT);
        unit.set_fields("region_load_i", &load);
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

/// A write of this length, with or without an immediate. Its other fields are noise.
pub fn send_entry(unit: &mut Unit, length: u32) -> SendEntry {
    let verb = if unit.noise.random() { Verb::Write } else { Verb::WriteImmediate };
    SendEntry { verb: Some(verb), length, ..SendEntry::from_bytes(&unit.noise.random()) }
}
