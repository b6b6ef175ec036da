//! What can go wrong.

use std::ops::RangeInclusive;

use plait_wire::host::{ENGINE_ID, INTERFACE_VERSION};

use crate::BusError;

/// Why a call was refused or failed. A refused call changes nothing.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A register could not be reached.
    #[error("the register bus failed: {0}")]
    Bus(BusError),
    /// Something else answers on the bus.
    #[error("the device's ID is {0:#010x}, and a plait engine's is {ENGINE_ID:#010x}")]
    NotAnEngine(u32),
    /// The engine has another host interface.
    #[error("the engine has interface version {0}, and this driver needs {INTERFACE_VERSION}")]
    Version(u32),
    /// The engine did not finish a command, most likely because a DMA never ended.
    #[error("the engine was still busy after {0} polls")]
    Busy(u32),
    /// A number does not fit its register or the engine's built size.
    #[error("{name} is {value}, but must be from {} to {}", allowed.start(), allowed.end())]
    OutOfRange {
        /// What the number is.
        name: &'static str,
        /// The number.
        value: u64,
        /// What it may be.
        allowed: RangeInclusive<u64>,
    },
    /// A region runs past the end of the virtual or the bus address space.
    #[error("a region of {len} bytes at {start:#x} wraps around the address space")]
    RegionWraps {
        /// Its first address.
        start: u64,
        /// Its length.
        len: u64,
    },
    /// Every QP, region or completion queue of the engine is in use, or a guarded completion queue overran.
    #[error("the engine has no free {0}")]
    Exhausted(&'static str),
    /// [`DmaMemory::allocate`](crate::DmaMemory::allocate) refused a ring or a page table.
    #[error("there is no DMA memory for a ring of {0} bytes")]
    NoMemory(usize),
    /// The handle's object was destroyed, or belongs to another driver.
    #[error("the {0} was destroyed, or belongs to another driver")]
    Stale(&'static str),
    /// The queue has no room for the whole batch. Polling makes room.
    #[error("the queue has room for {room} more entries, not {wanted}")]
    QueueFull {
        /// Entries in the batch.
        wanted: usize,
        /// Entries free.
        room: usize,
    },
    /// The completion queue could overflow if it served this QP too.
    #[error("the completion queue can serve {room} more queue entries, not {wanted}")]
    CqTooSmall {
        /// Entries of the QP's queues that would complete there.
        wanted: usize,
        /// Entries not yet promised to other QPs.
        room: usize,
    },
    /// The completion queue still serves a QP, or holds completions that nobody has polled.
    #[error("the completion queue still serves a QP or holds completions")]
    CqInUse,
    /// The call needs a connected QP; a request needs one that is ready to send.
    #[error("the QP is not connected")]
    NotConnected,
    /// The QP must be reset before it is connected again.
    #[error("the QP has been connected; reset it first")]
    AlreadyConnected,
    /// The completion ring holds an entry that fits no posted work.
    #[error("the engine wrote the completion entry {0:02x?}, which fits no posted work")]
    BadCompletion([u8; 8]),
}

/// Refuses `value` unless it is in `allowed`.
pub(crate) fn check_range(name: &'static str, value: u64, allowed: RangeInclusive<u64>) -> Result<(), Error> {
    if allowed.contains(&value) { Ok(()) } else { Err(Error::OutOfRange { name, value, allowed }) }
}
