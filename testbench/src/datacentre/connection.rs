//! A flow with an engine at one end or both, and the real frames of its packets.

use std::net::Ipv4Addr;
use std::ops::Range;

use plait_driver::{Endpoint, Request};
use plait_fabric::sim::Terms;
use plait_wire::{Address, Body, Ecn, Envelope, Packet, Write};

use crate::oracle::pattern;

/// A host's addresses: locally administered, and from the range kept for benchmarks.
pub(super) fn address(host: u32) -> Address {
    let [_, high, middle, low] = host.to_be_bytes();
    Address { mac: [0x02, 0x70, 0x6c, high, middle, low], ip: Ipv4Addr::new(198, 18 + high, middle, low) }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Connection {
    /// The sender's, then the receiver's. A packet-level host has no NIC here.
    pub nics: [Option<usize>; 2],
    pub ends: [Endpoint; 2],
    pub terms: Terms,
    pub request: Request,
    /// The register write that tells a sending engine of the request. It is held back until the flow starts.
    pub doorbell: Option<(u16, u32)>,
    /// Where the message is on the sender's bus, and on the receiver's.
    pub source: u64,
    pub target: u64,
}

impl Connection {
    /// Which end a packet is for.
    pub fn destination(packet: &Packet) -> usize {
        usize::from(!matches!(packet.body, Body::Feedback(_)))
    }

    /// The bytes of the message that the packet at this offset holds.
    pub fn piece(&self, offset: u32, mtu: u32) -> Range<u64> {
        offset.into()..u64::from(self.request.length).min(u64::from(offset) + u64::from(mtu))
    }

    /// The frame of a packet-level host's packet, which has the transport's fields and no others.
    pub fn frame(&self, mut packet: Packet, mtu: u32) -> Vec<u8> {
        let to = Self::destination(&packet);
        (packet.qp, packet.epoch) = (self.ends[to].qp, self.ends[to].epoch);
        let mut payload = Vec::new();
        if let Body::Write(write) = &mut packet.body {
            *write = Write { address: self.request.remote.address, key: self.request.remote.key, ..*write };
            let piece = self.piece(write.offset, mtu);
            payload = pattern(self.source + piece.start, (piece.end - piece.start) as usize);
        }
        let (source, destination) = (self.ends[1 - to].address, self.ends[to].address);
        let ecn = [Ecn::NotCapable, Ecn::Capable][to];
        packet.to_frame(&Envelope { source, destination, dscp: 0, ecn }, &payload)
    }
}
