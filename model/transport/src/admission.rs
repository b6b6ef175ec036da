//! Whether a packet may be carried out, whatever its PSN: its lengths, the rights it needs, its receive entry.

use plait_wire::host::Rights;
use plait_wire::{MAX_MESSAGE, Mtu, Operation, Status, Write};

/// What a packet says of itself.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Claim {
    pub operation: Operation,
    /// In RC: whether it is the first of its message, and the last.
    pub ends: Option<[bool; 2]>,
    pub message: Write,
    pub payload: u32,
}

/// What the QP and the packet's key allow.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grant {
    pub mtu: Mtu,
    pub accepts: Rights,
    pub rights: Rights,
    /// The receive entry that the packet would need is posted.
    pub posted: bool,
    /// There is no time for an atomic.
    pub busy: bool,
    /// Packets are cut as the engine cuts them, and not at any MTU as a packet-level host may.
    pub strict: bool,
}

impl Claim {
    /// Where its payload ends in its message.
    pub fn end(&self) -> u64 {
        u64::from(self.message.offset) + u64::from(self.payload)
    }

    /// Whether it ends a message that has a receive entry.
    #[inline]
    pub fn fills_entry(&self) -> bool {
        match (self.operation, self.ends) {
            (Operation::Send, Some([_, last])) => last,
            (Operation::Send, None) => self.end() == self.message.length.into(),
            _ => self.message.immediate.is_some(),
        }
    }

    #[inline]
    pub fn judge(&self, grant: &Grant) -> Status {
        let needs = match self.operation {
            Operation::Write => Rights::REMOTE_WRITE,
            Operation::Read => Rights::REMOTE_READ,
            operation if operation.is_atomic() => Rights::REMOTE_ATOMIC,
            _ => Rights::empty(),
        };
        // An empty message has no key, and a later packet of an RC message relies on the first.
        let has_key = self.message.length > 0 && self.ends.is_none_or(|[first, _]| first);
        let needs_entry = self.operation == Operation::Send || self.message.immediate.is_some();
        if !self.fits(grant) {
            Status::RemoteLength
        } else if !grant.accepts.contains(needs) || (has_key && !grant.rights.contains(needs)) {
            Status::RemoteAccess
        } else if (needs_entry && !grant.posted) || (self.operation.is_atomic() && grant.busy) {
            Status::NotReady
        } else {
            Status::Ok
        }
    }

    #[inline]
    fn fits(&self, grant: &Grant) -> bool {
        let (end, length, mtu) = (self.end(), u64::from(self.message.length), grant.mtu.bytes());
        let inside = end <= length && self.message.length <= MAX_MESSAGE;
        let takes_sends = grant.accepts.contains(Rights::LOCAL_WRITE);
        let is_ragged = grant.strict && (self.payload == 0 || !self.payload.is_multiple_of(256));
        let sprayed_fits = inside && (end == length || (self.message.immediate.is_none() && !is_ragged));
        // In RC only the last packet may be short, and only one that is also the first may be empty.
        let is_sized =
            |[first, last]: [bool; 2]| if last { first || self.payload > 0 } else { self.payload == mtu };
        let fits = match (self.operation, self.ends) {
            (Operation::Write, None) => sprayed_fits,
            (Operation::Write, Some(ends @ [_, last])) => is_sized(ends) && inside && last == (end == length),
            (Operation::Send, None) => takes_sends && sprayed_fits,
            (Operation::Send, Some(ends)) => takes_sends && is_sized(ends) && end <= MAX_MESSAGE.into(),
            (Operation::Read, _) => inside && (end < length || length == 0),
            (Operation::Unsupported, _) => false,
            (operation, _) => !operation.is_atomic() || self.message.address.is_multiple_of(8),
        };
        fits && self.payload <= mtu
    }
}
