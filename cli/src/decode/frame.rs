//! What a captured frame is, and whether it is sound.

use etherparse::{EtherType, LaxNetSlice, LaxSlicedPacket, TransportSlice};
use plait_wire::{Observed, Opcode};

use super::capture::Record;

/// LINKTYPE numbers.
mod link {
    pub const ETHERNET: u16 = 1;
    pub const RAW: u16 = 101;
    pub const LINUX_COOKED: u16 = 113;
    pub const IPV4: u16 = 228;
    pub const IPV6: u16 = 229;
    pub const LINUX_COOKED_2: u16 = 276;
}

pub enum Frame<'a> {
    /// Its link type is unknown.
    Unread,
    /// It ends within its link header.
    Runt,
    /// Anything else, with the EtherType that its link header gives.
    Packet { ether_type: EtherType, layers: Box<LaxSlicedPacket<'a>>, roce: Option<Roce<'a>> },
}

/// A datagram to the RoCE port.
pub struct Roce<'a> {
    /// `None` if it ends within its BTH.
    pub packet: Option<Observed<'a>>,
    pub icrc: Icrc,
    /// Its lengths or fields contradict each other.
    pub is_malformed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Icrc {
    Good,
    Bad,
    /// The capture left it out.
    Snapped,
    /// A switch cut it off.
    Trimmed,
    /// The frame is malformed, and ends too soon to have one.
    Missing,
}

impl<'a> Frame<'a> {
    pub fn new(Record { link, bytes, is_snapped, .. }: &'a Record) -> Self {
        let typed = |at: usize, header: usize| {
            let rest = bytes.get(header..)?;
            Some((EtherType(u16::from_be_bytes([bytes[at], bytes[at + 1]])), rest))
        };
        let unwrapped = match *link {
            link::ETHERNET => typed(12, 14),
            link::LINUX_COOKED => typed(14, 16),
            link::LINUX_COOKED_2 => typed(0, 20),
            link::RAW | link::IPV4 | link::IPV6 => bytes
                .first()
                .map(|first| (if first >> 4 == 6 { EtherType::IPV6 } else { EtherType::IPV4 }, &bytes[..])),
            _ => return Self::Unread,
        };
        let Some((ether_type, rest)) = unwrapped else { return Self::Runt };
        let layers = Box::new(LaxSlicedPacket::from_ether_type(ether_type, rest));
        Self::Packet { ether_type, roce: Roce::new(&layers, *is_snapped), layers }
    }

    pub fn is_unread(&self) -> bool {
        matches!(self, Self::Unread)
    }
}

impl<'a> Roce<'a> {
    fn new(layers: &LaxSlicedPacket<'a>, is_snapped: bool) -> Option<Self> {
        let Some(TransportSlice::Udp(udp)) = &layers.transport else { return None };
        if udp.destination_port() != Observed::PORT {
            return None;
        }
        let (ip, claimed) = (layers.ip_payload()?, usize::from(udp.length()));
        let packet = Observed::new(ip.payload);
        let opcode = packet.and_then(|packet| Opcode::new(packet.opcode()));
        let icrc = match (packet, layers.net.as_ref()?) {
            _ if ip.incomplete && is_snapped => Icrc::Snapped,
            _ if ip.incomplete => Icrc::Missing,
            (Some(_), _) if claimed > ip.payload.len() => Icrc::Trimmed,
            (Some(packet), LaxNetSlice::Ipv4(ip)) if packet.has_good_icrc(ip.header().slice()) => Icrc::Good,
            (Some(packet), LaxNetSlice::Ipv6(ip)) if packet.has_good_icrc(ip.header().slice()) => Icrc::Good,
            (Some(_), _) => Icrc::Bad,
            (None, _) => Icrc::Missing,
        };
        let is_whole = matches!(icrc, Icrc::Good | Icrc::Bad);
        let is_inconsistent = |packet: Observed<'_>| {
            packet.payload_len().is_none() || is_whole && opcode.is_some() && packet.headers().is_none()
        };
        let is_malformed =
            icrc == Icrc::Missing || claimed < ip.payload.len() || packet.is_some_and(is_inconsistent);
        Some(Self { packet, icrc, is_malformed })
    }
}

/// Whether a switch has marked an IP packet as having met congestion.
pub fn is_marked(layers: &LaxSlicedPacket<'_>) -> bool {
    let ecn = match &layers.net {
        Some(LaxNetSlice::Ipv4(ip)) => ip.header().ecn(),
        Some(LaxNetSlice::Ipv6(ip)) => ip.header().ecn(),
        _ => return false,
    };
    ecn == etherparse::IpEcn::CongestionExperienced
}
