//! Memory regions.

use plait_wire::host::{Access, Command, Register};

use crate::control::Control;
use crate::table::Handle;
use crate::{Bus, DmaMemory, Driver, Error};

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
}

impl<H: Bus + DmaMemory> Driver<H> {
    /// Lets the engine use `memory`, under a new key.
    pub fn register(&mut self, memory: Memory, access: Access) -> Result<Region, Error> {
        let Memory { start, bus_address, len } = memory;
        let end = start.checked_add(len).ok_or(Error::RegionWraps { start, len })?;
        bus_address.checked_add(len).ok_or(Error::RegionWraps { start: bus_address, len })?;

        let index = self.regions.vacancy()?;
        let numbers = self.sizes.regions.next_power_of_two();
        let key = self.regions.next_generation(index).wrapping_mul(numbers) + u32::from(index);
        let shift = bus_address.wrapping_sub(start);
        self.host.set(Register::RegionKey, key)?;
        self.host.set(Register::RegionAccess, access.to_word())?;
        self.host.set_wide([Register::RegionStartLo, Register::RegionStartHi], start)?;
        self.host.set_wide([Register::RegionEndLo, Register::RegionEndHi], end)?;
        self.host.set_wide([Register::RegionShiftLo, Register::RegionShiftHi], shift)?;
        self.host.command(Command::SetRegion, index)?;
        Ok(Region { handle: self.regions.insert(())?, start: Location { address: start, key } })
    }

    /// Withdraws a region. On return no DMA touches it, and requests that name it fail.
    pub fn deregister(&mut self, region: Region) -> Result<(), Error> {
        self.revoke(region.handle)
    }

    pub(crate) fn revoke(&mut self, handle: Handle) -> Result<(), Error> {
        self.regions.get(handle)?;
        self.host.set(Register::RegionAccess, Access::default().to_word())?;
        self.host.command(Command::SetRegion, handle.index)?;
        self.regions.remove(handle)
    }
}
