//! Tagged sends and receives, as MPI has them, over the plait driver. `docs/rendezvous.md` is its manual.
//!
//! A [`Rank`] has no thread: a message moves on only while its rank is in a call. So the best [`Protocol`]
//! depends on when each side posts and waits. A rank can record that, and [`select`] then chooses for each
//! call site. A wrong choice costs time, and never a byte.

#![forbid(unsafe_code)]

mod header;
mod link;
mod rank;
mod select;
mod staging;

use std::collections::BTreeMap;
use std::time::Duration;

pub use link::Card;
use plait_driver::Status;
pub use rank::{Rank, Request};
pub use select::{Call, Costs, select};

/// The longest message that travels with its header.
pub const EAGER_LIMIT: u32 = 64 * 1024;

/// How a message gets across.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Protocol {
    /// The sender copies it into a SEND, and the receiver copies it out. Over [`EAGER_LIMIT`] it is `Hybrid`.
    Eager,
    /// The sender asks, the receiver gives its address, and the sender WRITEs and says that it is done.
    #[default]
    SenderWrite,
    /// The sender gives its address, and the receiver READs and says that it is done.
    SenderRead,
    /// The receiver gives its address unasked, and the sender WRITEs and says that it is done.
    ReceiverInitiated,
    /// The sender copies it aside and is done. The receiver READs the copy. With no room, it is `SenderRead`.
    Hybrid,
}

impl Protocol {
    /// Every protocol.
    pub const ALL: [Self; 5] =
        [Self::Eager, Self::SenderWrite, Self::SenderRead, Self::ReceiverInitiated, Self::Hybrid];
}

/// A place in a program that sends or receives, numbered as the program likes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site(pub u32);

/// One rank's protocol for each call site. At a receive, all that matters is whether it is receiver-initiated.
pub type Choices = BTreeMap<Site, Protocol>;

/// The time, as all ranks of a job agree on it.
pub trait Clock {
    /// Since any instant.
    fn now(&self) -> Duration;
}

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The driver refused.
    #[error(transparent)]
    Driver(#[from] plait_driver::Error),
    /// No connected peer has this number; or, for a new one, another has.
    #[error("rank {0} is not a peer that this call can take")]
    Peer(u32),
    /// The request has been reported already, or is another rank's.
    #[error("the request is not outstanding")]
    Stale,
    /// The receive's buffer has the start of the message.
    #[error("a message of {length} bytes does not fit a receive of {room}")]
    TooLong {
        /// The message's.
        length: u32,
        /// The buffer's.
        room: u32,
    },
    /// The connection has failed, and the rank cannot go on.
    #[error("the connection to rank {peer} has failed: {status}")]
    Failed {
        /// Its other end.
        peer: u32,
        /// How.
        status: Status,
    },
    /// What came from this rank is none of our messages.
    #[error("rank {0} has sent something that is not a tagged message")]
    Garbled(u32),
}
