//! The WRITEs of one QP, and how they divide into packets.

use plait_transport::{Offer, Position};
use plait_wire::{Immediate, Mtu, Psn, Write};

/// Messages of one size, but for the last.
#[derive(Clone, Copy, Debug)]
pub(super) struct Messages {
    pub mtu: Mtu,
    pub first_psn: Psn,
    pub count: u64,
    pub size: u32,
    pub last_size: u32,
    pub immediate: bool,
}

impl Messages {
    /// A flow too long for one message becomes messages of this size.
    const LONGEST: u32 = 1 << 30;

    /// Plain WRITEs of `size` bytes in all.
    pub fn covering(size: u64, mtu: Mtu, first_psn: Psn) -> Self {
        let count = size.div_ceil(Self::LONGEST.into()).max(1);
        let last_size = (size - (count - 1) * u64::from(Self::LONGEST)) as u32;
        Self { mtu, first_psn, count, size: Self::LONGEST, last_size, immediate: false }
    }

    /// The ring index of a message.
    pub fn entry(&self, message: u64) -> u16 {
        self.first_psn.first_entry().wrapping_add(message as u16)
    }

    /// The first message from `from` on with this ring index.
    pub fn message(&self, entry: u16, from: u64) -> u64 {
        from + u64::from(entry.wrapping_sub(self.entry(from)))
    }

    /// How many packets the first `messages` have.
    pub fn packets_before(&self, messages: u64) -> u64 {
        let packets =
            |size: u32| u64::from((size + (self.mtu.bytes() - 1)) >> self.mtu.bytes().ilog2()).max(1);
        match messages.checked_sub(1) {
            Some(last) => last * packets(self.size) + packets(self.length(last)),
            None => 0,
        }
    }

    pub fn offer(&self, message: u64, packet: u32) -> Offer {
        let rest = self.length(message) - packet * self.mtu.bytes();
        Offer { payload: rest.min(self.mtu.bytes()), last: rest <= self.mtu.bytes() }
    }

    /// The header of a packet. Its address is the number of its message.
    pub fn write(&self, message: u64, Position { entry, packet }: Position) -> Write {
        let has_immediate = self.immediate && self.offer(message, packet).last;
        Write {
            address: message,
            key: 0,
            length: self.length(message),
            offset: packet * self.mtu.bytes(),
            immediate: has_immediate.then_some(Immediate { value: 0, entry }),
        }
    }

    /// The payload that goes with a header.
    pub fn payload(&self, write: &Write) -> u32 {
        (write.length - write.offset).min(self.mtu.bytes())
    }

    fn length(&self, message: u64) -> u32 {
        if message + 1 == self.count { self.last_size } else { self.size }
    }
}
