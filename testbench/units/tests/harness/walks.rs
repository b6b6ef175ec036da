//! The regions, segment lists and page tables that lead from an extent to the bus.

use std::collections::VecDeque;

use plait_wire::host::{PAGE_BYTES, Rights, Segment};
use rand::Rng;

use super::extents::{Extent, Mishap, Part};
use super::memory::Region;
use super::{Outcome, Reads, Unit};

const DOMAIN: u16 = 0x5a5a;
/// The two ports for short reads.
const PAGES: usize = 0;
const LISTS: usize = 1;

/// Bytes that are contiguous on the bus.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub address: u64,
    pub len: u32,
}

pub struct Host {
    /// The first two allow everything.
    regions: [Region; 4],
    /// For each port, the reads to be started: the address, the data and whether they fail.
    due: [VecDeque<(u64, Vec<u8>, bool)>; 2],
    pub reads: Reads,
}

impl Host {
    pub fn new(unit: &mut Unit) -> Self {
        let regions = [0, 1, 2, 1023].map(|index| {
            let (start, some) = (unit.noise.random_range(0..1 << 63), unit.noise.random());
            Region {
                key: unit.noise.random::<u32>() << 10 | index,
                rights: if index < 2 { Rights::all() } else { Rights::from_bits_truncate(some) },
                domain: DOMAIN,
                paged: index % 2 == 1,
                start,
                end: start + (1 << 33),
                shift: unit.noise.random(),
            }
        });
        regions.into_iter().for_each(|region| unit.load_region(region));
        unit.set("region_granted_i", true);
        Self { regions, due: Default::default(), reads: Reads::default() }
    }

    /// Puts the segments of an extent in the regions, often close to the end of a page. Now and then a key
    /// or the domain is wrong, or a segment ends one byte past its region.
    pub fn settle(&self, unit: &mut Unit, extent: &mut Extent) {
        let mut start = 0;
        for segment in extent.segments.iter_mut().filter(|segment| segment.length > 0) {
            let [any_region, wrong_key, too_far, at_edge] = unit.toss([8, 2, 2, 50]);
            let region = unit.pick(&self.regions[..if any_region { 4 } else { 2 }]);
            let last = region.end - u64::from(segment.length);
            let mut address = unit.noise.random_range(region.start..last - PAGE_BYTES);
            if at_edge {
                let before = u64::from(extent.offset.saturating_sub(start)) + unit.noise.random_range(0..40);
                address = (address + before).next_multiple_of(PAGE_BYTES) - before;
            }
            segment.address = if too_far { last + 1 } else { address };
            segment.key = region.key ^ u32::from(wrong_key) << unit.noise.random_range(10..32);
            start += segment.length;
        }
        extent.domain = DOMAIN ^ u16::from(unit.toss([2]) == [true]) << unit.noise.random_range(0..16);
    }

    /// The pieces of an extent. The reads that it takes to find them become due.
    pub fn walk(&mut self, unit: &mut Unit, extent: &Extent) -> Vec<Result<Piece, Mishap>> {
        let list = Segment::list_to_bytes(&extent.segments);
        self.due[LISTS].extend(extent.list.map(|address| (address, list.to_vec(), extent.unreadable)));
        let pieces = |part| match part {
            Ok(Part { len: 0, .. }) => vec![Ok(Piece { address: 0, len: 0 })],
            Ok(part) => self.locate(unit, extent, part),
            Err(mishap) => vec![Err(mishap)],
        };
        extent.parts().into_iter().flat_map(pieces).collect()
    }

    fn locate(&mut self, unit: &mut Unit, extent: &Extent, part: Part) -> Vec<Result<Piece, Mishap>> {
        let Part { segment: Segment { address, length, key }, skip, len } = part;
        let allows = |region: &Region| {
            (region.key, region.domain) == (key, extent.domain)
                && region.rights.contains(extent.right)
                && region.start <= address
                && address + u64::from(length) <= region.end
        };
        let Some(region) = self.regions.into_iter().find(allows) else { return vec![Err(Mishap::Access)] };
        let (from, to) = (address + u64::from(skip), address + u64::from(skip + len));
        if !region.paged {
            return vec![Ok(Piece { address: region.on_bus(from), len })];
        }
        let in_page = |page: u64| {
            let (from, to) = (from.max(page * PAGE_BYTES), to.min((page + 1) * PAGE_BYTES));
            let ([fails], on_bus) = (unit.toss([3]), unit.noise.random::<u64>() / PAGE_BYTES * PAGE_BYTES);
            self.due[PAGES].push_back((region.on_bus(from), on_bus.to_le_bytes().to_vec(), fails));
            let piece = Piece { address: on_bus + from % PAGE_BYTES, len: (to - from) as u32 };
            if fails { Err(Mishap::Dma) } else { Ok(piece) }
        };
        (from / PAGE_BYTES..to.div_ceil(PAGE_BYTES)).map(in_page).collect()
    }

    /// Checks and takes the short reads on those of the two ports that are `active`.
    pub fn accept(&mut self, unit: &mut Unit, [valid, reads, pop]: [&str; 3], active: [bool; 2]) -> Outcome {
        let taken =
            unit.get(valid)? & (u64::from(active[LISTS]) << LISTS | u64::from(active[PAGES]) << PAGES);
        unit.set(pop, taken);
        let found = unit.get_fields(reads, [64, 13, 8, 64, 13, 8])?;
        for (port, found) in found.rchunks(3).enumerate().filter(|(port, _)| taken >> port & 1 == 1) {
            let (address, data, fails) = self.due[port].pop_front().unwrap_or_default();
            let due = [address, data.len() as u64];
            unit.require(found[..2] == due, || format!("port {port} reads {found:x?}, not {due:x?}"))?;
            self.reads.open_tag(unit, found[2], data, fails)?;
        }
        Ok(())
    }
}
