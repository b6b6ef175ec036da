//! The host interface: registers, commands, counters and the entries of the rings in host memory.
//!
//! This is the one description of it. Tests hold `rtl/plait_regs_pkg.sv` and the tables of
//! `docs/host-interface.md` to it.

mod counters;
mod entries;
mod registers;
mod rights;
mod work;

pub use counters::{Counter, CounterSet};
pub use entries::{CompletionEntry, Queue, ReceiveEntry, SendEntry, Verb};
pub use registers::{
    Access, Command, ENGINE_ID, INTERFACE_VERSION, Mode, Register, doorbell, split_doorbell,
};
pub use rights::Rights;
pub use work::{ATOMIC_LOG_BYTES, ATOMIC_RESULTS, Action, PAGE_BYTES, SEGMENTS, Segment, WorkEntry};
