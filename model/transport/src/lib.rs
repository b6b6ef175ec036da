//! The plait transport, as pure integer functions from a QP's state and an event to its next
//! state and actions. There is no I/O, no clock, no division and nothing that grows.
//!
//! [`Sender`] and [`Receiver`] are the multipath mode as WRITEs use it, and the packet engine calls them
//! directly. [`QpSender`] and [`QpReceiver`] add the other verbs and standard RC; the cycle model calls those
//! from inside its pipelines. The parts have namesakes in `rtl/transport/`.

mod admission;
mod bits;
mod dcqcn;
mod delay;
mod limiters;
mod loss;
mod mechanism;
mod multipath_receiver;
mod ordering;
mod paths;
mod qp_receiver;
mod qp_sender;
mod queue;
mod rc_receiver;
mod rc_sender;
mod reach;
mod receiver;
mod requests;
mod ruling;
mod rx_bitmap;
mod scoreboard;
mod sender;
mod settings;
mod signals;
mod timers;
mod window;

pub use dcqcn::{Arrears, Tuning};
pub use mechanism::Mechanism;
pub use ordering::{READ_PIECE, Sighting, Terms};
pub use qp_receiver::{Delivery, QpReceiver};
pub use qp_sender::{QpSender, Stimulus};
pub use receiver::{Arrival, Receiver, Verdict};
pub use requests::Position;
pub use ruling::{Reply, Ruling};
pub use sender::{Actions, Answer, Event, Offer, Sender, Transmit, Urgency};
pub use settings::{MAX_RTT, MAX_SLOTS, MAX_SPAN, Policy, RNR_FOREVER, Settings};

use plait_wire::Status;

/// Ring entries that are finished: all that were not, up to `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Completed {
    /// The index after the last of them.
    pub end: u16,
    /// How they fared.
    pub status: Status,
}
