//! A host as its NIC sees it: memory, a DMA engine and a register bus.

mod bus;
mod dma;
mod memory;
mod pcie;
mod reader;
mod writer;

use serde::{Deserialize, Serialize};

pub(crate) use bus::{Access, BusMaster};
pub(crate) use memory::{Content, Memory, awkward_page};
pub use memory::{Foreign, Transfer};
pub(crate) use pcie::Pcie;
pub(crate) use reader::Reader;
pub(crate) use writer::Writer;

/// What lies between a NIC and its host.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum HostLink {
    /// A DMA takes a fixed time, and only the engine's ports limit the rate.
    #[default]
    Ideal,
    /// DMAs and register accesses also wait their turn on a PCIe Gen3 x16 link, with 256 read tags.
    Pcie3x16,
}
