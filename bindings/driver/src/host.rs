//! What the driver needs from the machine that it runs on.

/// Why a register could not be reached.
pub type BusError = Box<dyn std::error::Error + Send + Sync>;

/// The engine's control port.
///
/// A write may be posted, as on PCIe, but accesses reach the engine in order and after every earlier
/// [`DmaMemory::store`].
pub trait Bus {
    /// Reads the register at this byte address.
    fn read(&mut self, address: u16) -> Result<u32, BusError>;

    /// Writes the register at this byte address.
    fn write(&mut self, address: u16, value: u32) -> Result<(), BusError>;
}

/// Memory that both the driver and the engine can reach, named by bus address.
///
/// The driver loads and stores only inside blocks that it has allocated.
pub trait DmaMemory {
    /// Allocates a zeroed, page-aligned block that is contiguous on the bus; `None` if there is no room.
    fn allocate(&mut self, len: usize) -> Option<u64>;

    /// Frees the block that starts at `address`.
    fn free(&mut self, address: u64);

    /// Copies from memory. Eight aligned bytes are read at once, and loads are not reordered.
    fn load(&self, address: u64, bytes: &mut [u8]);

    /// Copies to memory.
    fn store(&mut self, address: u64, bytes: &[u8]);
}
