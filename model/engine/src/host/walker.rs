//! Turns extents of virtual memory into pieces on the bus: it reads the segment list if there is one, checks
//! each segment against its region, and reads the page table if the region has one.

use plait_wire::host::{PAGE_BYTES, Segment};

use super::Regions;
use super::lookup::Lookup;
use super::splitter::{Part, Splitter};
use crate::Cycle;
use crate::common::{Conveyor, Fifo};
use crate::items::{Extent, Mishap, Piece, Place};
use crate::ports::{Descriptor, ReadBeat};

const CHECK_CYCLES: usize = 3;
const PAGE_ENTRY: usize = 8;

/// A piece; and if its address is still that of its page's entry, its place in the page.
type Mapped = (Piece, Option<u32>);

#[derive(Debug)]
pub(crate) struct Walker {
    extents: Fifo<Extent>,
    lists: Lookup<Extent>,
    splitter: Splitter,
    /// The splitter has read a segment, and decides on it when the region table is free.
    pub asking: bool,
    /// In this cycle the table's port is not taken by another.
    pub granted: bool,
    checking: Conveyor<Mapped>,
    mapped: Fifo<Mapped>,
    /// The oldest of those lies in two pages, and its first part has gone.
    second: bool,
    pages: Lookup<Mapped>,
    /// Extents whose last piece has not left.
    inside: usize,
}

impl Walker {
    /// The tags of lists are `lists` from the first of them; pages have 16.
    pub fn new(extents: Fifo<Extent>, lists: usize, [first_list_tag, first_page_tag]: [usize; 2]) -> Self {
        Self {
            extents,
            lists: Lookup::new(Segment::LIST_SIZE, lists, first_list_tag),
            splitter: Splitter::default(),
            asking: false,
            granted: true,
            checking: Conveyor::new(CHECK_CYCLES),
            mapped: Fifo::with_slack(8, CHECK_CYCLES),
            second: false,
            pages: Lookup::new(PAGE_ENTRY, 16, first_page_tag),
            inside: 0,
        }
    }

    pub fn has_room(&self, now: Cycle) -> bool {
        self.extents.has_room(now)
    }

    pub fn push(&mut self, now: Cycle, extent: Extent) {
        self.extents.push(now, extent);
        self.inside += 1;
    }

    /// The next read of a page's entry, or else of a list.
    #[inline]
    pub fn read(&mut self, now: Cycle) -> Option<&mut Fifo<Descriptor>> {
        [&mut self.pages.reads, &mut self.lists.reads].into_iter().find(|reads| reads.is_valid(now))
    }

    pub fn receive(&mut self, now: Cycle, beat: &ReadBeat) {
        self.lists.receive(now, beat);
        self.pages.receive(now, beat);
    }

    #[inline]
    pub fn head(&self, now: Cycle) -> Option<Piece> {
        let (&((mut piece, in_page), entry), unmapped) = self.pages.items.head(now)?;
        if let (Some(in_page), Some(&page)) = (in_page, entry.first_chunk()) {
            piece.address = u64::from_le_bytes(page) / PAGE_BYTES * PAGE_BYTES + u64::from(in_page);
        }
        Some(Piece { mishap: if unmapped { Some(Mishap::Dma) } else { piece.mishap }, ..piece })
    }

    pub fn pop(&mut self, now: Cycle) {
        self.inside -= self.pages.items.pop(now).map_or(0, |(((piece, _), _), _)| piece.last.into());
    }

    #[inline]
    pub fn tick(&mut self, now: Cycle, regions: &Regions) {
        if self.inside > 0 {
            self.walk(now, regions);
        }
    }

    fn walk(&mut self, now: Cycle, regions: &Regions) {
        if let Some(extent) = self.extents.pop_if(now, |_| self.lists.has_room(now)) {
            self.lists.push(
                now,
                extent,
                if let Place::List(address) = extent.place { Some(address) } else { None },
            );
        }
        if let Some(mapped) = self.checking.take(now) {
            self.mapped.push(now, mapped);
        }
        if let Some(((extent, list), unreadable)) = self.lists.items.head(now) {
            let decides = self.asking && self.granted;
            self.asking = if self.asking { !self.granted } else { self.mapped.has_room(now) };
            if decides && let Some(part) = self.splitter.step(extent, list, unreadable) {
                self.checking.put(now, check(&part, extent, regions));
                if part.last {
                    self.lists.items.pop(now);
                }
            }
        }
        self.cut(now);
    }

    /// A piece is no longer than a page, and so lies in two at most.
    fn cut(&mut self, now: Cycle) {
        let Some(&(mut piece, mut in_page)) = self.mapped.head(now).filter(|_| self.pages.has_room(now))
        else {
            return;
        };
        let to_edge = in_page.map_or(u32::MAX, |in_page| PAGE_BYTES as u32 - in_page);
        if std::mem::take(&mut self.second) {
            (piece.address, piece.len) = (piece.address.wrapping_add(PAGE_ENTRY as u64), piece.len - to_edge);
            in_page = Some(0);
        } else if piece.len > to_edge {
            (piece.len, piece.last, self.second) = (to_edge, false, true);
        }
        self.pages.push(now, (piece, in_page), in_page.map(|_| piece.address));
        self.mapped.pop_if(now, |_| !self.second);
    }
}

fn check(part: &Part, extent: &Extent, regions: &Regions) -> Mapped {
    let mut piece = Piece { address: 0, len: part.len, last: part.last, mishap: part.mishap };
    if piece.mishap.is_some() || piece.len == 0 {
        return (piece, None);
    }
    let Some(region) =
        regions.find(&part.segment, extent.domain).filter(|found| found.rights.contains(extent.right))
    else {
        return (Piece { mishap: Some(Mishap::Access), ..piece }, None);
    };
    let place = part.segment.address.wrapping_add(part.skip.into());
    piece.address =
        region.shift.wrapping_add(if region.paged { place / PAGE_BYTES * PAGE_ENTRY as u64 } else { place });
    (piece, region.paged.then_some((place % PAGE_BYTES) as u32))
}
