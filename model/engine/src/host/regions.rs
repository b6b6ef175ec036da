//! The region table.

use plait_wire::host::{Rights, Segment};

use super::REGIONS;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Region {
    pub key: u32,
    pub rights: Rights,
    pub domain: u16,
    pub paged: bool,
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

    /// The region of a segment, if its key, its bounds and the domain are good.
    pub fn find(&self, segment: &Segment, domain: u16) -> Option<&Region> {
        let region = &self.0[segment.key as usize % REGIONS];
        let end = segment.address.checked_add(segment.length.into())?;
        let inside = segment.address >= region.start && end <= region.end;
        (inside && region.key == segment.key && region.domain == domain).then_some(region)
    }
}
