//! The units that face the host.

mod bus;
mod commands;
mod completer;
mod counters;
mod dma_reader;
mod dma_writer;
mod fetcher;
mod lookup;
mod prefetch;
mod regions;
mod registers;
mod shelves;
mod splitter;
mod walker;

pub(crate) use bus::Bus;
pub(crate) use commands::{Commands, Effect, Step};
pub(crate) use completer::Completer;
pub(crate) use counters::Counters;
pub(crate) use dma_reader::DmaReader;
pub(crate) use dma_writer::DmaWriter;
pub(crate) use fetcher::Fetcher;
pub(crate) use prefetch::Prefetch;
pub(crate) use regions::{Region, Regions};
pub(crate) use registers::{Peer, Registers};
pub(crate) use shelves::Shelves;
pub(crate) use walker::Walker;

/// How many regions and completion queues an engine has.
const REGIONS: usize = 1024;
const CQS: usize = 1024;
