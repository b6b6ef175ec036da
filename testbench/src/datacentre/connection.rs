//! A flow with an engine at one end or both, and the real frames of its packets.

use std::net::Ipv4Addr;
use std::ops::Range;

use plait_driver::{Endpoint, Request};
use plait_fabric::sim::Terms;
use plait_wire::{Address, Body, Ecn, Envelope, Packet, Write, mark_congestion};

use crate::oracle::pattern;

/// A trimmed frame keeps this much: all the headers of a plain WRITE.
const TRIMMED_LEN: usize = 82;
/// Where the IP header starts, and its total length.
const IP: usize = 14;
const IP_LENGTH: Range<usize> = 16..18;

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

/// Does what a switch does to a data frame that it trims. The UDP length still tells how long it was.
pub(super) fn trim(frame: &mut Vec<u8>) {
    frame.truncate(TRIMMED_LEN);
    frame[IP_LENGTH].copy_from_slice(&((TRIMMED_LEN - IP) as u16).to_be_bytes());
    mark_congestion(frame);
}

#[cfg(test)]
mod tests {
    use plait_wire::{Psn, QpId, Stamp};

    use super::*;

    #[test]
    fn a_trimmed_frame_is_a_sound_marked_ip_packet_with_its_old_udp_length() {
        let body = Body::Write(Write::default());
        let packet =
            Packet { qp: QpId(1), epoch: 2, psn: Psn::new(3), stamp: Stamp::default(), link: None, body };
        let envelope =
            Envelope { source: address(0), destination: address(99_999), dscp: 0, ecn: Ecn::Capable };
        let whole = packet.to_frame(&envelope, &[7; 1024]);
        let mut frame = whole.clone();
        trim(&mut frame);
        assert_eq!((frame.len(), &frame[34..]), (packet.header_len(), &whole[34..82]));
        assert_eq!((frame[15] & 3, &frame[IP_LENGTH]), (Ecn::Congested as u8, &[0, 68][..]));
        let sum: u32 = frame[IP..34].chunks(2).map(|pair| u32::from(pair[0]) << 8 | u32::from(pair[1])).sum();
        assert_eq!(sum % 0xffff, 0);
    }
}
