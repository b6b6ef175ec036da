//! Packets and messages for a receiver's scripts, described from where their QP stands.

use plait_transport::Sighting;
use plait_wire::host::Rights;
use plait_wire::{Aeth, Headers, Mtu, Opcode, Operation, Psn, Stamp, Ticks};

use super::listener::Listener;

#[derive(Clone, Copy, Debug, Default)]
pub struct Shape {
    pub opcode: Opcode,
    /// From the next PSN in order, of a request or of a response, to its own.
    pub ahead: i32,
    /// From its back-link to its own PSN.
    pub link: Option<i16>,
    /// From the QP's epoch to its own.
    pub epoch: u8,
    pub resend: bool,
    pub marked: bool,
    pub ack_request: bool,
    /// What its key does not allow; and from the QP's domain to that of its key.
    pub forbidden: Rights,
    pub domain: u16,
    /// A switch has trimmed it, and only its PSN and epoch count.
    pub trimmed: bool,
    pub data: Data,
    pub syndrome: u8,
    /// The NIC has no time for an atomic.
    pub busy: bool,
    pub sight: Sight,
    /// Since the packet before.
    pub after: Ticks,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Data {
    pub address: u64,
    pub key: u32,
    pub offset: u32,
    pub payload: u32,
    pub length: u32,
    /// From the oldest receive entry to its own.
    pub entry: i16,
}

/// What the sender says of a response.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Sight {
    #[default]
    Asked,
    /// It is the first of a new run of them, which starts this many PSNs before it.
    Restarts(u16),
    OfOtherKind,
    Unasked,
}

/// A whole message, packet by packet.
#[derive(Clone, Copy, Debug)]
pub struct Message {
    pub operation: Operation,
    pub immediate: bool,
    /// In 4,096ths of the MTU.
    pub length: u32,
    /// What all its packets share.
    pub like: Shape,
    /// Multipath packets may come last first.
    pub reversed: bool,
    /// What happens to one of its packets, if it has so many.
    pub flaw: Option<(usize, Flaw)>,
}

#[derive(Clone, Copy, Debug)]
pub enum Flaw {
    Lost,
    Repeated,
    /// Its payload, or the length that it claims, is off by this much.
    Payload(i32),
    Length(i32),
    Empty,
    Forbidden,
    Opcode(Opcode),
}

impl Shape {
    /// The next PSN in order, for packets of this kind.
    pub fn base(&self, listener: &Listener) -> Psn {
        let next = listener.next_response.filter(|_| self.opcode.operation().is_response());
        next.unwrap_or(listener.next_request)
    }

    /// As the parser gives them to the receiver.
    pub fn headers(&self, listener: &Listener, psn: Psn) -> Headers {
        let (mut opcode, Data { address, key, mut offset, mut length, entry, .. }) = (self.opcode, self.data);
        let responds = opcode.operation().is_response();
        if self.trimmed {
            let probe = if responds { Operation::ProbeResponse } else { Operation::Probe };
            opcode = Opcode::multipath(probe, false).unwrap();
        }
        if opcode.operation().is_atomic() {
            (offset, length) = (0, 8);
        }
        Headers {
            opcode,
            psn,
            ack_request: self.ack_request,
            epoch: listener.connection.epoch.wrapping_add(self.epoch),
            stamp: Stamp { resend: self.resend, ..Stamp::default() },
            link: self.link.filter(|_| !self.trimmed && !opcode.is_rc()).map(|back| psn - back as u32),
            address,
            key,
            length,
            offset: if opcode.is_rc() && !responds { 0 } else { offset },
            entry: listener.head.wrapping_add_signed(entry),
            aeth: Aeth { syndrome: self.syndrome, msn: key >> 8 },
            ..Headers::default()
        }
    }

    pub fn payload(&self) -> u32 {
        if self.opcode.operation().has_payload() && !self.trimmed { self.data.payload } else { 0 }
    }

    /// A sender restarts the responses with the first that it sights, and never with a stale one.
    pub fn sighting(&self, listener: &Listener, headers: &Headers) -> Option<Sighting> {
        let atomic =
            (self.opcode.operation() == Operation::AtomicResponse) != (self.sight == Sight::OfOtherKind);
        let back = match self.sight {
            Sight::Restarts(back) => Some(back.into()),
            _ => listener.next_response.is_none().then(|| self.ahead.clamp(0, 511).cast_unsigned()),
        };
        let restart = back.filter(|_| listener.is_named(headers)).map(|back| headers.psn - back);
        let is_asked = headers.opcode.operation().is_response() && self.sight != Sight::Unasked;
        is_asked.then_some(Sighting { atomic, restart })
    }
}

impl Message {
    /// Each one's `ahead` is from where the QP stood before the first.
    pub fn packets(&self, rc: bool, mtu: Mtu) -> Vec<Shape> {
        let (Self { operation, like, .. }, mtu) = (*self, mtu.bytes());
        let length = (u64::from(self.length) * u64::from(mtu)).div_ceil(4096) as u32;
        let is_split = operation.has_payload() || (operation == Operation::Read && !rc);
        let count = if is_split { length.div_ceil(mtu).max(1) } else { 1 };
        let packet = |index: u32| {
            let (offset, last) = (index * mtu, index + 1 == count);
            let opcode = |immediate| match rc {
                true => Opcode::rc(operation, index == 0, last, immediate),
                false => Opcode::multipath(operation, immediate),
            };
            let opcode = opcode(self.immediate && last).or(opcode(false)).expect("both modes have the verb");
            let data = Data { offset, length, payload: mtu.min(length - offset), ..like.data };
            Shape { opcode, ahead: like.ahead + index as i32, data, ..like }
        };
        let mut packets: Vec<_> = (0..count).map(packet).collect();
        if let Some((at, flaw)) = self.flaw.filter(|&(at, _)| at < packets.len()) {
            let packet = &mut packets[at];
            match flaw {
                Flaw::Lost => _ = packets.remove(at),
                Flaw::Repeated => packets.extend_from_within(..=at),
                Flaw::Payload(more) => packet.data.payload = packet.data.payload.saturating_add_signed(more),
                Flaw::Length(more) => packet.data.length = length.saturating_add_signed(more),
                Flaw::Empty => packet.data.payload = 0,
                Flaw::Forbidden => packet.forbidden = Rights::all(),
                Flaw::Opcode(opcode) => packet.opcode = opcode,
            }
        }
        if self.reversed && !rc {
            packets.reverse();
        }
        packets
    }
}
