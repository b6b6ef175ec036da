//! The RoCEv2 envelope: Ethernet, IPv4, UDP, the base transport header (BTH) and the ICRC.

use std::net::Ipv4Addr;

use crate::{Psn, Vlan, icrc};

/// Byte times that a frame occupies on an Ethernet link beyond its own bytes: preamble, gap and FCS.
pub const LINE_OVERHEAD: usize = 24;

/// The longest frame the engine accepts: 66 beats of 64 bytes, which hold any 4,096-byte payload.
pub const MAX_FRAME: usize = 66 * 64;

const ETHERTYPE_IPV4: u16 = 0x0800;
const IPV4_NO_OPTIONS: u8 = 0x45;
const DONT_FRAGMENT: u16 = 0x4000;
const PROTOCOL_UDP: u8 = 17;
const ROCE_PORT: u16 = 4791;
const DEFAULT_PARTITION: u16 = 0xffff;
const ACK_REQUEST: u8 = 0x80;
const BECN: u8 = 0x40;
const TTL: u8 = 64;
const MIN_FRAME: usize = offset::AFTER_BTH + icrc::LEN;
/// The least that trimming may leave: the headers of a plain WRITE.
const TRIMMED_FRAME: usize = 82;

/// Where fields start, from the first byte of the frame.
pub(crate) mod offset {
    pub const SOURCE_MAC: usize = 6;
    pub const ETHERTYPE: usize = 12;
    pub const IP: usize = 14;
    pub const TOS: usize = 15;
    pub const IP_LENGTH: usize = 16;
    pub const FRAGMENT: usize = 20;
    pub const TTL: usize = 22;
    pub const PROTOCOL: usize = 23;
    pub const IP_CHECKSUM: usize = 24;
    pub const SOURCE_IP: usize = 26;
    pub const DESTINATION_IP: usize = 30;
    pub const UDP: usize = 34;
    pub const DESTINATION_PORT: usize = 36;
    pub const UDP_LENGTH: usize = 38;
    pub const UDP_CHECKSUM: usize = 40;
    pub const OPCODE: usize = 42;
    pub const BTH_FLAGS: usize = 43;
    pub const PARTITION: usize = 44;
    pub const BTH_CONGESTION: usize = 46;
    pub const QP: usize = 47;
    pub const BTH_ACK: usize = 50;
    pub const PSN: usize = 51;
    pub const AFTER_BTH: usize = 54;
}

/// Reads the big-endian field of `len` bytes at `at`.
pub(crate) fn get(bytes: &[u8], at: usize, len: usize) -> u64 {
    bytes[at..at + len].iter().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// Writes the low `len` bytes of `value` at `at`, big-endian.
pub(crate) fn put(bytes: &mut [u8], at: usize, len: usize, value: impl Into<u64>) {
    bytes[at..at + len].copy_from_slice(&value.into().to_be_bytes()[8 - len..]);
}

/// Where a NIC is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    /// The MAC address, first byte on the wire first.
    pub mac: [u8; 6],
    /// The IPv4 address.
    pub ip: Ipv4Addr,
}

impl Default for Address {
    fn default() -> Self {
        Self { mac: [0; 6], ip: Ipv4Addr::UNSPECIFIED }
    }
}

/// The ECN field of the IP header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ecn {
    /// Switches must not mark this packet.
    NotCapable = 0,
    /// Switches may mark this packet.
    Capable = 2,
    /// A switch has marked this packet.
    Congested = 3,
}

/// The Ethernet and IP fields of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Envelope {
    /// The sending NIC.
    pub source: Address,
    /// The receiving NIC.
    pub destination: Address,
    /// The traffic class, six bits.
    pub dscp: u8,
    /// The congestion mark.
    pub ecn: Ecn,
}

/// Why a frame was refused. A frame with several faults gets the first in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FrameError {
    /// Too short for a BTH and an ICRC, or shorter than its IP header says.
    #[error("the frame is cut short")]
    Truncated,
    /// Not RoCEv2 over plain IPv4, for another NIC or VLAN, or with an opcode that plait does not know.
    #[error("the frame is of another protocol or for another NIC")]
    Foreign,
    /// Longer than [`MAX_FRAME`].
    #[error("the frame is too long")]
    Oversized,
    /// Its lengths or fields contradict each other.
    #[error("the frame's headers are inconsistent")]
    Malformed,
    /// Damaged on the way.
    #[error("the frame's ICRC is wrong")]
    BadIcrc,
}

/// A frame whose RoCEv2 envelope and ICRC have been checked.
#[derive(Clone, Copy, Debug)]
pub struct RoceFrame<'a> {
    /// Both MAC addresses.
    macs: &'a [u8],
    /// Up to the end of the pad. It starts as many bytes into the frame as a VLAN tag adds.
    bytes: &'a [u8],
}

impl<'a> RoceFrame<'a> {
    /// Checks a frame given without its FCS. Bytes after the IP packet are Ethernet padding.
    /// With `local`, frames for other NICs are refused as foreign.
    pub fn check(frame: &'a [u8], local: Option<Address>) -> Result<Self, FrameError> {
        Self::check_on(frame, local, None)
    }

    /// The same, for a NIC on a VLAN. Frames with no tag, or that of another VLAN, are then foreign.
    pub fn check_on(frame: &'a [u8], local: Option<Address>, vlan: Option<Vlan>) -> Result<Self, FrameError> {
        let whole = Self::unwrap(frame, local, vlan)?;
        let end = whole.bytes.len();
        if end < MIN_FRAME || !(end - offset::IP).is_multiple_of(4) || whole.udp_end() != end {
            return Err(FrameError::Malformed);
        }
        let (bytes, stored) = whole.bytes.split_at(end - icrc::LEN);
        if icrc::compute(bytes).to_le_bytes() != stored {
            return Err(FrameError::BadIcrc);
        }
        Ok(Self { bytes, ..whole })
    }

    /// The start of a frame that a switch has trimmed: its IP length is cut and its UDP length is not.
    /// It has lost its ICRC, so only the FCS vouches for it.
    pub(crate) fn trimmed(frame: &'a [u8], local: Option<Address>, vlan: Option<Vlan>) -> Option<Self> {
        let rest = Self::unwrap(frame, local, vlan).ok()?;
        (rest.bytes.len() >= TRIMMED_FRAME && rest.bytes.len() < rest.udp_end()).then_some(rest)
    }

    /// The frame up to the end of its IP packet, if that is RoCEv2 and all there.
    fn unwrap(whole: &'a [u8], local: Option<Address>, vlan: Option<Vlan>) -> Result<Self, FrameError> {
        if whole.len() < MIN_FRAME + Vlan::len_of(vlan) {
            return Err(FrameError::Truncated);
        }
        let (macs, frame) = (&whole[..offset::ETHERTYPE], &whole[Vlan::len_of(vlan)..]);
        let field = |at| get(frame, at, 2) as u16;
        let is_roce = Vlan::of(whole).map(Vlan::id) == vlan.map(Vlan::id)
            && field(offset::ETHERTYPE) == ETHERTYPE_IPV4
            && frame[offset::IP] == IPV4_NO_OPTIONS
            && field(offset::FRAGMENT) & 0x3fff == 0
            && frame[offset::PROTOCOL] == PROTOCOL_UDP
            && field(offset::DESTINATION_PORT) == ROCE_PORT;
        if !is_roce || local.is_some_and(|local| local != address(macs, &frame[offset::DESTINATION_IP..])) {
            return Err(FrameError::Foreign);
        }
        if whole.len() > MAX_FRAME {
            return Err(FrameError::Oversized);
        }
        let end = offset::IP + usize::from(field(offset::IP_LENGTH));
        frame.get(..end).map(|bytes| Self { macs, bytes }).ok_or(FrameError::Truncated)
    }

    fn udp_end(&self) -> usize {
        offset::UDP + get(self.bytes, offset::UDP_LENGTH, 2) as usize
    }

    /// The addresses, class and mark.
    pub fn envelope(&self) -> Envelope {
        let tos = self.bytes[offset::TOS];
        Envelope {
            source: address(&self.macs[offset::SOURCE_MAC..], &self.bytes[offset::SOURCE_IP..]),
            destination: address(self.macs, &self.bytes[offset::DESTINATION_IP..]),
            dscp: tos >> 2,
            ecn: [Ecn::NotCapable, Ecn::Capable, Ecn::Capable, Ecn::Congested][usize::from(tos & 3)],
        }
    }

    /// The UDP source port, which picks the path.
    pub fn source_port(&self) -> u16 {
        get(self.bytes, offset::UDP, 2) as u16
    }

    /// The BTH's opcode.
    pub fn opcode(&self) -> u8 {
        self.bytes[offset::OPCODE]
    }

    /// The BTH's destination QP.
    pub fn qp(&self) -> u32 {
        get(self.bytes, offset::QP, 3) as u32
    }

    /// The BTH's PSN.
    pub fn psn(&self) -> Psn {
        Psn::new(get(self.bytes, offset::PSN, 3) as u32)
    }

    pub(crate) fn asks_for_ack(&self) -> bool {
        self.bytes[offset::BTH_ACK] & ACK_REQUEST != 0
    }

    /// The extension headers and the payload, without the pad.
    pub(crate) fn contents(&self) -> Result<&'a [u8], FrameError> {
        let flags = self.bytes[offset::BTH_FLAGS];
        let (pad, version) = (usize::from(flags >> 4 & 3), flags & 0xf);
        // The top bit of a partition key is the membership, which may be either.
        let partition = get(self.bytes, offset::PARTITION, 2) as u16 | 0x8000;
        if version != 0 || partition != DEFAULT_PARTITION {
            return Err(FrameError::Malformed);
        }
        self.bytes.get(offset::AFTER_BTH..self.bytes.len() - pad).ok_or(FrameError::Malformed)
    }
}

fn address(mac: &[u8], ip: &[u8]) -> Address {
    Address { mac: std::array::from_fn(|i| mac[i]), ip: Ipv4Addr::from_bits(get(ip, 0, 4) as u32) }
}

/// The fields of the UDP header and the BTH that differ between packets.
pub(crate) struct Bth {
    pub source_port: u16,
    pub opcode: u8,
    /// Of congestion on the way back.
    pub notifies: bool,
    pub qp: u32,
    pub ack_request: bool,
    pub psn: Psn,
}

/// Builds a whole frame, with pad and ICRC.
pub(crate) fn build(envelope: &Envelope, bth: &Bth, extension: &[u8], payload: &[u8]) -> Vec<u8> {
    let pad = payload.len().wrapping_neg() % 4;
    let end = MIN_FRAME + extension.len() + payload.len() + pad;
    let mut frame = Vec::with_capacity(end);
    frame.extend(envelope.destination.mac);
    frame.extend(envelope.source.mac);
    frame.resize(offset::AFTER_BTH, 0);
    put(&mut frame, offset::ETHERTYPE, 2, ETHERTYPE_IPV4);
    frame[offset::IP] = IPV4_NO_OPTIONS;
    frame[offset::TOS] = envelope.dscp << 2 | envelope.ecn as u8;
    put(&mut frame, offset::IP_LENGTH, 2, (end - offset::IP) as u16);
    put(&mut frame, offset::FRAGMENT, 2, DONT_FRAGMENT);
    frame[offset::TTL] = TTL;
    frame[offset::PROTOCOL] = PROTOCOL_UDP;
    put(&mut frame, offset::SOURCE_IP, 4, envelope.source.ip.to_bits());
    put(&mut frame, offset::DESTINATION_IP, 4, envelope.destination.ip.to_bits());
    write_ip_checksum(&mut frame);
    put(&mut frame, offset::UDP, 2, bth.source_port);
    put(&mut frame, offset::DESTINATION_PORT, 2, ROCE_PORT);
    put(&mut frame, offset::UDP_LENGTH, 2, (end - offset::UDP) as u16);
    frame[offset::OPCODE] = bth.opcode;
    frame[offset::BTH_FLAGS] = (pad as u8) << 4;
    put(&mut frame, offset::PARTITION, 2, DEFAULT_PARTITION);
    frame[offset::BTH_CONGESTION] = if bth.notifies { BECN } else { 0 };
    put(&mut frame, offset::QP, 3, bth.qp);
    frame[offset::BTH_ACK] = if bth.ack_request { ACK_REQUEST } else { 0 };
    put(&mut frame, offset::PSN, 3, bth.psn.get());
    frame.extend_from_slice(extension);
    frame.extend_from_slice(payload);
    frame.resize(end - icrc::LEN, 0);
    let icrc = icrc::compute(&frame);
    frame.extend(icrc.to_le_bytes());
    frame
}

/// Does what a congested switch does to an ECN-capable IPv4 frame. Other frames stay as they are.
pub fn mark_congestion(frame: &mut [u8]) {
    let tag = Vlan::len_of(Vlan::of(frame));
    let frame = &mut frame[tag..];
    let is_ipv4 = frame.len() >= offset::UDP && get(frame, offset::ETHERTYPE, 2) == ETHERTYPE_IPV4.into();
    if is_ipv4 && frame[offset::TOS] & 3 != Ecn::NotCapable as u8 {
        frame[offset::TOS] |= Ecn::Congested as u8;
        write_ip_checksum(frame);
    }
}

/// Does what a trimming switch does to a data frame that it has no room for.
pub fn trim(frame: &mut Vec<u8>) {
    let tag = Vlan::len_of(Vlan::of(frame));
    if frame.len() > tag + TRIMMED_FRAME {
        frame.truncate(tag + TRIMMED_FRAME);
        put(&mut frame[tag..], offset::IP_LENGTH, 2, (TRIMMED_FRAME - offset::IP) as u16);
        write_ip_checksum(&mut frame[tag..]);
    }
}

fn write_ip_checksum(frame: &mut [u8]) {
    put(frame, offset::IP_CHECKSUM, 2, 0u16);
    let sum: u64 = (offset::IP..offset::UDP).step_by(2).map(|at| get(frame, at, 2)).sum();
    let sum = (sum & 0xffff) + (sum >> 16);
    put(frame, offset::IP_CHECKSUM, 2, !(sum + (sum >> 16)));
}
