//! The formats that cross the boundary of a plait engine: frames on the wire, and registers and
//! queue entries on the host side. Nothing here does I/O.
//!
//! A received frame is read in two steps. [`RoceFrame`] checks the RoCEv2 envelope, whoever sent it,
//! and [`Packet::parse`] reads a multipath packet out of that.

pub mod host;
pub mod icrc;

mod frame;
mod packet;
mod psn;
mod status;
mod time;

pub use frame::{
    Address, Ecn, Envelope, FrameError, LINE_OVERHEAD, MAX_FRAME, RoceFrame, mark_congestion, trim,
};
pub use packet::{
    Body, DATA_OVERHEAD, Feedback, IMMEDIATE_OVERHEAD, Immediate, MAX_MESSAGE, Mtu, Packet, QpId, SizeClass,
    Stamp, Write, opcode,
};
pub use psn::Psn;
pub use status::Status;
pub use time::{TICK_NS, Ticks, Timestamp};
