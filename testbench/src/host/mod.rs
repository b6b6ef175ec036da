//! A host as its NIC sees it: memory, a DMA engine and a register bus.

mod bus;
mod dma;
mod memory;
mod reader;
mod writer;

pub(crate) use bus::BusMaster;
pub use memory::Transfer;
pub(crate) use memory::{Content, Memory, awkward_page};
pub(crate) use reader::Reader;
pub(crate) use writer::Writer;
