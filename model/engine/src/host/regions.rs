//! The region table.

use plait_wire::host::Access;

use super::REGIONS;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Region {
    pub key: u32,
    pub access: Access,
    pub start: u64,
    pub end: u64,
    pub shift: u64,
}

#[derive(Debug)]
pub(crate) struct Regions(Vec<Region>);

impl Regions {
    pub fn new() -> Self {
        Self(vec![Region::default(); REGIONS])
    }

    pub fn load(&mut self, index: u16, region: Region) {
        self.0[usize::from(index)] = region;
    }

    /// The bus address of a message, if its key and bounds are good and its region is `allowed`.
    pub fn translate(&self, key: u32, address: u64, length: u32, allowed: fn(Access) -> bool) -> Option<u64> {
        let region = &self.0[key as usize % REGIONS];
        let inside = address >= region.start && address.checked_add(length.into())? <= region.end;
        (inside && region.key == key && allowed(region.access)).then(|| address.wrapping_add(region.shift))
    }
}
