//! A safe driver for the plait RDMA engine: memory regions, completion queues and queue pairs.
//!
//! A [`Driver`] reaches its engine through a [`Bus`] and keeps its rings in [`DmaMemory`], so the same
//! code runs a board or a simulation. `docs/driver.md` has a whole example.

#![forbid(unsafe_code)]

mod completion;
mod connect;
mod control;
mod cq;
mod driver;
mod error;
mod host;
mod post;
mod profile;
mod qp;
mod rates;
mod region;
mod ring;
mod table;
mod work;

pub use completion::Completion;
pub use connect::Endpoint;
pub use cq::Cq;
pub use driver::{Counters, Driver, Sizes};
pub use error::Error;
pub use host::{Bus, BusError, DmaMemory};
pub use plait_transport::Settings;
pub use plait_wire::host::{Access, Action, Counter, Queue, Rights, Segment};
pub use plait_wire::{Address, Mtu, Psn, Status, Vlan};
pub use profile::{Mode, QpProfile};
pub use qp::{Qp, QpConfig, QpState};
pub use rates::Dcqcn;
pub use region::{Domain, Location, Memory, Region};
pub use work::{Request, Work};
