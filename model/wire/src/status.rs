//! How a packet or a request fared.

use std::fmt;

/// The outcome carried by feedback and by completion entries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Status {
    /// Done.
    #[default]
    Ok = 0,
    /// The receiver had no receive entry for the message. Feedback only; the sender waits and retries.
    NotReady = 1,
    /// The receiver refused the key, the access or the bounds.
    RemoteAccess = 2,
    /// The request is invalid: it does not fit its receive, its message or the MTU, or is a misaligned atomic.
    RemoteLength = 3,
    /// The receiver could not carry it out: a DMA failed, or a receive's own key was wrong.
    RemoteDma = 4,
    /// The local key or bounds are wrong.
    LocalAccess = 5,
    /// The send entry has an unknown opcode, or a length that does not suit it.
    LocalRequest = 6,
    /// A DMA of this host failed.
    LocalDma = 7,
    /// The timeout expired more often than the retry limit allows.
    RetryExceeded = 8,
    /// The receiver was not ready more often than the limit allows.
    NotReadyExceeded = 9,
    /// The QP failed before this request completed.
    Flushed = 10,
}

impl Status {
    /// Every status, in the order of its code.
    pub const ALL: [Self; 11] = [
        Self::Ok,
        Self::NotReady,
        Self::RemoteAccess,
        Self::RemoteLength,
        Self::RemoteDma,
        Self::LocalAccess,
        Self::LocalRequest,
        Self::LocalDma,
        Self::RetryExceeded,
        Self::NotReadyExceeded,
        Self::Flushed,
    ];

    /// The status with this code, if there is one.
    pub fn from_code(code: u8) -> Option<Self> {
        Self::ALL.get(usize::from(code)).copied()
    }

    /// Whether feedback may carry this status.
    pub fn is_remote(self) -> bool {
        self as u8 <= Self::RemoteDma as u8
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Ok => "ok",
            Self::NotReady => "receiver not ready",
            Self::RemoteAccess => "remote access error",
            Self::RemoteLength => "remote length error",
            Self::RemoteDma => "remote DMA error",
            Self::LocalAccess => "local access error",
            Self::LocalRequest => "invalid request",
            Self::LocalDma => "local DMA error",
            Self::RetryExceeded => "retry limit exceeded",
            Self::NotReadyExceeded => "receiver-not-ready limit exceeded",
            Self::Flushed => "flushed",
        })
    }
}
