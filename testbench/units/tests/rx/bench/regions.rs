//! Regions at the same addresses, that differ in their rights, their domain and how they lie on the bus.

use plait_wire::host::{PAGE_BYTES, Rights, Segment};
use rand::Rng;

use crate::harness::Unit;
use crate::harness::memory::Region;

pub const DOMAIN: u16 = 0x5aa5;

const START: u64 = 0x7fff_f000_0000;
const END: u64 = START + (1 << 33);
const SHIFT: u64 = 0xfedc_ba98_7654_3210;
/// A key has its region's rights in its lowest bits, and these above them.
const PAGED: u32 = 1 << 5;
const FOREIGN: u32 = 1 << 6;
const FIRST_KEY: u32 = 0x8765_4380;

pub fn load(unit: &mut Unit) {
    for key in FIRST_KEY..FIRST_KEY + 2 * FOREIGN {
        let (rights, paged) = (Rights::from_bits_truncate(key), key & PAGED != 0);
        let domain = if key & FOREIGN == 0 { DOMAIN } else { DOMAIN ^ 1 << (key % 16) };
        unit.load_region(Region { key, rights, domain, paged, start: START, end: END, shift: SHIFT });
    }
}

/// A segment that may be used with `right`. Unless it is `good`, it lacks that right, is of another domain,
/// has a stale key or ends past its region. Its address is a multiple of eight if its length is eight.
pub fn segment(unit: &mut Unit, right: Rights, length: u32, good: bool) -> Segment {
    let (key, last) =
        (FIRST_KEY | unit.noise.random_range(0..FOREIGN) | right.bits(), END - u64::from(length));
    let step = if length == 8 { 8 } else { 1 };
    // Many lie across the edge of a page.
    let edge = unit.noise.random_range(START..=last).next_multiple_of(PAGE_BYTES);
    let address = (edge - unit.noise.random_range(0..=u64::from(length))).clamp(START, last) / step * step;
    let segment = Segment { address, length, key };
    match unit.noise.random_range(0..4) {
        _ if good => segment,
        0 => Segment { key: key ^ right.bits(), ..segment },
        1 => Segment { key: key ^ FOREIGN, ..segment },
        2 => Segment { key: key ^ 1 << unit.noise.random_range(10..32), ..segment },
        _ => Segment { address: last + step, ..segment },
    }
}

/// Where the table of a paged region has the page that holds this address.
pub fn page_entry(key: u32, address: u64) -> Option<u64> {
    (key & PAGED != 0).then(|| SHIFT.wrapping_add(8 * (address / PAGE_BYTES)))
}

/// What the table has there.
pub fn page(entry: u64) -> u64 {
    entry.wrapping_mul(0x9e37_79b9_7f4a_7c15) / PAGE_BYTES * PAGE_BYTES
}

pub fn bus_address(key: u32, address: u64) -> u64 {
    page_entry(key, address).map_or(address.wrapping_add(SHIFT), |entry| page(entry) + address % PAGE_BYTES)
}
