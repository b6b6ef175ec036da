//! Packets as a bystander reads them: in any partition, over either version of IP, and perhaps damaged or
//! only partly captured. A NIC uses [`RoceFrame`](crate::RoceFrame) instead.

use crate::frame::{get, offset};
use crate::{Headers, Opcode, Psn, QpId, Stamp, icrc, multipath, rc};

const UDP_HEADER: usize = offset::OPCODE - offset::UDP;
const BTH_END: usize = offset::AFTER_BTH - offset::UDP;

/// A UDP datagram to the RoCE port, of which at least the base transport header is at hand. Nothing in it
/// has been checked.
#[derive(Clone, Copy, Debug)]
pub struct Observed<'a>(&'a [u8]);

impl<'a> Observed<'a> {
    /// The UDP port of RoCEv2.
    pub const PORT: u16 = 4791;

    /// Takes the bytes from the UDP header on; `None` if they end within the BTH.
    pub fn new(datagram: &'a [u8]) -> Option<Self> {
        (datagram.len() >= BTH_END).then_some(Self(datagram))
    }

    /// Reads a field, given its place in a plain frame.
    fn field(self, at: usize, len: usize) -> u32 {
        get(self.0, at - offset::UDP, len) as u32
    }

    /// The BTH's opcode.
    pub fn opcode(self) -> u8 {
        self.field(offset::OPCODE, 1) as u8
    }

    /// The BTH's partition key.
    pub fn partition(self) -> u16 {
        self.field(offset::PARTITION, 2) as u16
    }

    /// The BTH's destination QP.
    pub fn qp(self) -> QpId {
        QpId(self.field(offset::QP, 3))
    }

    /// The BTH's PSN.
    pub fn psn(self) -> Psn {
        Psn::new(self.field(offset::PSN, 3))
    }

    /// The BTH's AckReq.
    pub fn asks_for_ack(self) -> bool {
        self.field(offset::BTH_ACK, 1) >> 7 == 1
    }

    /// The bytes between the BTH and the pad, by the UDP header; `None` if that length is impossible.
    fn contents_len(self) -> Option<usize> {
        let [len, pad] = [self.field(offset::UDP_LENGTH, 2), self.field(offset::BTH_FLAGS, 1) >> 4 & 3];
        (len as usize).checked_sub(BTH_END + pad as usize + icrc::LEN).filter(|_| len.is_multiple_of(4))
    }

    /// The bytes of payload that were sent; `None` if the length does not suit the opcode. Under an opcode
    /// that plait does not know, this includes the extension headers.
    pub fn payload_len(self) -> Option<usize> {
        let Some(opcode) = Opcode::new(self.opcode()) else { return self.contents_len() };
        let len = self.contents_len()?.checked_sub(opcode.header_len() - offset::AFTER_BTH)?;
        (len == 0 || opcode.operation().has_payload()).then_some(len)
    }

    /// The headers, if plait knows the opcode and they are all there and legal.
    pub fn headers(self) -> Option<Headers> {
        let opcode = Opcode::new(self.opcode())?;
        let extension = self.0.get(BTH_END..opcode.header_len() - offset::UDP)?;
        let mut headers = Headers {
            opcode,
            qp: self.qp(),
            psn: self.psn(),
            ack_request: self.asks_for_ack(),
            stamp: Stamp { port: self.field(offset::UDP, 2) as u16, ..Stamp::default() },
            ..Headers::default()
        };
        if opcode.is_rc() {
            rc::parse(extension, &mut headers);
        } else {
            multipath::parse_label(extension, &mut headers);
            multipath::parse_body(extension, &mut headers).ok()?;
        }
        Some(headers)
    }

    /// Whether the datagram, which must be whole, ends with the right ICRC under this IPv4 or IPv6 header.
    pub fn has_good_icrc(self, ip_header: &[u8]) -> bool {
        // The bits that switches may rewrite. Version 4: the class, the TTL and the checksum. Version 6:
        // the class, the flow label and the hop limit. After those, the UDP checksum and a byte of the BTH.
        const IPV4: &[u8] = &[0, 0xff, 0, 0, 0, 0, 0, 0, 0xff, 0, 0xff, 0xff];
        const IPV6: &[u8] = &[0x0f, 0xff, 0xff, 0xff, 0, 0, 0, 0xff];
        const TRANSPORT: [u8; UDP_HEADER + 5] = [0, 0, 0, 0, 0, 0, 0xff, 0xff, 0, 0, 0, 0, 0xff];

        let is_ipv6 = ip_header.first().is_some_and(|first| first >> 4 == 6);
        let (covered, stored) = self.0.split_at(self.0.len() - icrc::LEN);
        let mut crc = crc32fast::Hasher::new();
        crc.update(&[0xff; 8]);
        for (bytes, mask) in [(ip_header, if is_ipv6 { IPV6 } else { IPV4 }), (covered, &TRANSPORT)] {
            bytes.iter().zip(mask).for_each(|(byte, mask)| crc.update(&[byte | mask]));
            crc.update(bytes.get(mask.len()..).unwrap_or_default());
        }
        crc.finalize().to_le_bytes() == stored
    }
}
