//! The plait multipath transport, as pure integer functions from a QP's state and an event to its next
//! state and actions. There is no I/O, no clock, no division and nothing that grows.
//!
//! The packet engine calls [`Sender`] and [`Receiver`] directly, and the cycle model calls them from
//! inside its pipelines. Each module with state has a namesake in `rtl/transport/`.

mod bits;
mod delay;
mod limiters;
mod loss;
mod mechanism;
mod paths;
mod reach;
mod receiver;
mod requests;
mod rx_bitmap;
mod scoreboard;
mod sender;
mod settings;
mod timers;
mod window;

pub use mechanism::Mechanism;
pub use receiver::{Arrival, Receiver, Verdict};
pub use requests::Position;
pub use sender::{Actions, Answer, Event, Offer, Sender, Transmit, Urgency};
pub use settings::{MAX_RTT, MAX_SLOTS, MAX_SPAN, RNR_FOREVER, Settings};

use plait_wire::Status;

/// Ring entries that are finished: all that were not, up to `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Completed {
    /// The index after the last of them.
    pub end: u16,
    /// How they fared.
    pub status: Status,
}
