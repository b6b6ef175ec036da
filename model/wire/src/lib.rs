//! The formats that cross the boundary of a plait engine: frames on the wire, and registers and
//! queue entries on the host side. Nothing here does I/O.
//!
//! A received frame is read in two steps. [`RoceFrame`] checks the RoCEv2 envelope, whoever sent it,
//! and [`Headers::parse`] reads a packet of either mode out of that.

pub mod host;
pub mod icrc;

mod frame;
mod headers;
mod multipath;
mod observed;
mod opcodes;
mod packet;
mod psn;
mod rc;
mod status;
mod time;
mod vlan;

pub use frame::{
    Address, Ecn, Envelope, FrameError, LINE_OVERHEAD, MAX_FRAME, RoceFrame, mark_congestion, trim,
};
pub use headers::Headers;
pub use observed::Observed;
pub use opcodes::{Opcode, Operation};
pub use packet::{
    Body, DATA_OVERHEAD, Feedback, IMMEDIATE_OVERHEAD, Immediate, MAX_MESSAGE, Mtu, Packet, QpId, SizeClass,
    Stamp, Write, opcode,
};
pub use psn::Psn;
pub use rc::{Aeth, RC_OVERHEAD, Syndrome, rnr_ticks};
pub use status::Status;
pub use time::{TICK_NS, Ticks, Timestamp};
pub use vlan::Vlan;
