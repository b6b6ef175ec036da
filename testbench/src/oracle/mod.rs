//! What must be true of memory and completions, worked out from what was posted and nothing else.

mod ledger;
mod op;
mod stream;
mod word;

use serde::{Deserialize, Serialize};

pub(crate) use ledger::{Ledger, pattern};
pub use op::Op;
pub(crate) use stream::Stream;
pub(crate) use word::Word;

/// One end of a connection: a QP on one NIC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct End(pub(crate) usize);

impl End {
    /// The NIC that it is on.
    pub fn nic(self) -> usize {
        self.0 % 2
    }

    /// The other end.
    pub fn peer(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// A WRITE to post, or the message of a [`Trial`](crate::Trial). The system finds memory for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Message {
    /// Its length in bytes.
    pub length: u32,
    /// It carries an immediate value, which the system chooses.
    pub immediate: bool,
    /// How far past the start of a page it lies, at the requester and at its peer.
    pub offsets: [u16; 2],
}

impl Message {
    /// An aligned WRITE.
    pub fn write(length: u32) -> Self {
        Self { length, ..Self::default() }
    }

    /// An aligned WRITE with immediate.
    pub fn with_immediate(length: u32) -> Self {
        Self { length, immediate: true, ..Self::default() }
    }
}
