//! Memory regions.

use std::ops::Range;

use plait_wire::host::{Access, Command, PAGE_BYTES, Register, Rights, Segment};

use crate::control::Control;
use crate::error::check_range;
use crate::ring::allocate;
use crate::table::Handle;
use crate::{Bus, DmaMemory, Driver, Error};

/// Bytes in an entry of a page table.
const PAGE_ENTRY: u64 = 8;

/// A protection domain. A QP, and its peer through it, can use only the regions of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Domain(pub u16);

/// Memory to register. It is pinned, and contiguous on the bus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    /// The virtual address of its first byte, by which requests name it.
    pub start: u64,
    /// The bus address of that byte.
    pub bus_address: u64,
    /// Its length in bytes.
    pub len: u64,
}

/// A place in registered memory, on this host or a peer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Location {
    /// A virtual address.
    pub address: u64,
    /// The key of the region that holds it.
    pub key: u32,
}

impl Location {
    pub(crate) fn segment(self, length: u32) -> Segment {
        Segment { address: self.address, length, key: self.key }
    }
}

/// A registered region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    handle: Handle,
    start: Location,
}

impl Region {
    /// The place `offset` bytes into the region. The engine checks bounds when it is used.
    pub fn at(&self, offset: u64) -> Location {
        Location { address: self.start.address.wrapping_add(offset), ..self.start }
    }

    /// The `length` bytes from there.
    pub fn segment(&self, offset: u64, length: u32) -> Segment {
        self.at(offset).segment(length)
    }
}

#[derive(Debug)]
pub(crate) struct RegionRecord {
    page_table: Option<u64>,
}

/// How the engine finds a region's bytes.
struct Mapping {
    addresses: Range<u64>,
    shift: u64,
    page_table: Option<u64>,
}

impl<H: Bus + DmaMemory> Driver<H> {
    /// Lets the engine use `memory` for WRITEs, in the default domain and under a new key.
    pub fn register(&mut self, memory: Memory, access: Access) -> Result<Region, Error> {
        self.register_in(Domain::default(), memory, access.into())
    }

    /// Lets the engine use `memory`, under a new key.
    pub fn register_in(&mut self, domain: Domain, memory: Memory, rights: Rights) -> Result<Region, Error> {
        if domain != Domain::default() {
            self.require_verbs()?;
        }
        let Memory { start, bus_address, len } = memory;
        let addresses = span(start, len)?;
        span(bus_address, len)?;
        let shift = bus_address.wrapping_sub(start);
        self.load_region(domain, Mapping { addresses, shift, page_table: None }, rights)
    }

    /// The same for `len` bytes at virtual address `start` that are not contiguous on the bus. `pages` are
    /// the bus addresses of their pinned 4 KiB pages, from the one that holds `start`.
    pub fn register_pages(
        &mut self,
        domain: Domain,
        start: u64,
        len: u64,
        pages: &[u64],
        rights: Rights,
    ) -> Result<Region, Error> {
        self.require_verbs()?;
        let addresses = span(start, len)?;
        let mapped = (pages.len() as u64 * PAGE_BYTES).saturating_sub(start % PAGE_BYTES);
        check_range("the length of a region on these pages", len, 0..=mapped)?;
        for page in pages {
            check_range("the offset of a page from a 4 KiB boundary", page % PAGE_BYTES, 0..=0)?;
        }

        let entries = Vec::from_iter(pages.iter().flat_map(|page| page.to_le_bytes()));
        let table = allocate(&mut self.host, entries.len().max(1))?;
        self.host.store(table, &entries);
        let shift = table.wrapping_sub(start / PAGE_BYTES * PAGE_ENTRY);
        self.load_region(domain, Mapping { addresses, shift, page_table: Some(table) }, rights)
            .inspect_err(|_| self.host.free(table))
    }

    /// Withdraws a region. On return no DMA touches it, and requests that name it fail.
    pub fn deregister(&mut self, region: Region) -> Result<(), Error> {
        self.revoke(region.handle)
    }

    pub(crate) fn revoke(&mut self, handle: Handle) -> Result<(), Error> {
        self.regions.get(handle)?;
        self.host.set(Register::RegionAccess, Rights::empty().bits())?;
        self.host.command(Command::SetRegion, handle.index)?;
        if let Some(table) = self.regions.remove(handle)?.page_table {
            self.host.free(table);
        }
        Ok(())
    }

    fn load_region(&mut self, domain: Domain, mapping: Mapping, rights: Rights) -> Result<Region, Error> {
        let Mapping { addresses: Range { start, end }, shift, page_table } = mapping;
        let index = self.regions.vacancy()?;
        let numbers = self.sizes.regions.next_power_of_two();
        let key = self.regions.next_generation(index).wrapping_mul(numbers) + u32::from(index);
        self.host.set(Register::RegionKey, key)?;
        self.host.set(Register::RegionAccess, (rights & Rights::all()).bits())?;
        self.host.set(Register::RegionDomain, domain.0.into())?;
        self.host.set(Register::RegionPaged, page_table.is_some().into())?;
        self.host.set_wide([Register::RegionStartLo, Register::RegionStartHi], start)?;
        self.host.set_wide([Register::RegionEndLo, Register::RegionEndHi], end)?;
        self.host.set_wide([Register::RegionShiftLo, Register::RegionShiftHi], shift)?;
        self.host.command(Command::SetRegion, index)?;
        let handle = self.regions.insert(RegionRecord { page_table })?;
        Ok(Region { handle, start: Location { address: start, key } })
    }
}

fn span(start: u64, len: u64) -> Result<Range<u64>, Error> {
    Ok(start..start.checked_add(len).ok_or(Error::RegionWraps { start, len })?)
}
