//! A safe driver for the plait RDMA engine: memory regions, completion queues and queue pairs.
//!
//! A [`Driver`] reaches its engine through a [`Bus`] and keeps its rings in [`DmaMemory`], so the same
//! code runs a board or a simulation. `docs/driver.md` has a whole example.

#![forbid(unsafe_code)]

mod completion;
mod control;
mod driver;
mod error;
mod host;
mod qp;
mod region;
mod ring;
mod table;
mod work;

pub use completion::{Completion, Cq};
pub use driver::{Counters, Driver, Sizes};
pub use error::Error;
pub use host::{Bus, BusError, DmaMemory};
pub use plait_transport::Settings;
pub use plait_wire::host::{Access, Counter, Queue};
pub use plait_wire::{Address, Mtu, Psn, Status};
pub use qp::{Endpoint, Qp, QpConfig};
pub use region::{Location, Memory, Region};
pub use work::Request;
