//! What a message does.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::End;

/// What a [`Message`](crate::Message) does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Op {
    /// Puts its bytes at an address in the peer's memory.
    #[default]
    Write,
    /// Puts them in the peer's next receive.
    Send,
    /// Fetches them from the peer's memory.
    Read,
    /// Adds to a word in the peer's memory, and fetches what it held.
    FetchAdd,
    /// Replaces such a word if it has a given value, and fetches what it held.
    #[serde(rename = "cmp-swap")]
    CompareSwap,
}

impl Op {
    /// The length of every atomic, in bytes.
    pub const ATOMIC_LENGTH: u32 = 8;

    /// Whether it is a fetch-and-add or a compare-and-swap.
    pub fn is_atomic(self) -> bool {
        matches!(self, Self::FetchAdd | Self::CompareSwap)
    }

    /// Whether it is a WRITE or a SEND, which take their bytes to the peer and may have an immediate.
    pub fn is_push(self) -> bool {
        matches!(self, Self::Write | Self::Send)
    }

    /// The end in whose memory the bytes of a request land.
    pub(crate) fn destination(self, requester: End) -> End {
        if self.is_push() { requester.peer() } else { requester }
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Write => "WRITE",
            Self::Send => "SEND",
            Self::Read => "READ",
            Self::FetchAdd => "fetch-and-add",
            Self::CompareSwap => "compare-and-swap",
        })
    }
}
