//! A frame as a line of text.

use std::fmt::{self, Display, Formatter};
use std::net::{IpAddr, SocketAddr};

use etherparse::{EtherType, LaxNetSlice, LaxSlicedPacket, TransportSlice};
use plait_testbench::Description;
use plait_wire::Observed;

use super::capture::Record;
use super::frame::{Frame, Icrc, Roce, is_marked};

pub struct Line<'a> {
    pub number: u64,
    pub record: &'a Record,
    pub frame: &'a Frame<'a>,
}

impl Display for Line<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.record.at {
            Some(at) => write!(f, "{:>5} {}.{:09}", self.number, at.as_secs(), at.subsec_nanos())?,
            None => write!(f, "{:>5} -", self.number)?,
        }
        match self.frame {
            Frame::Unread => write!(f, " link type {}", self.record.link)?,
            Frame::Runt => write!(f, " runt")?,
            Frame::Packet { ether_type, layers, roce } => {
                addresses(f, layers)?;
                layers.vlan_ids().iter().try_for_each(|id| write!(f, " vlan={id}"))?;
                match roce {
                    Some(roce) => return describe_roce(f, roce, is_marked(layers)),
                    None => describe_other(f, *ether_type, layers)?,
                }
            }
        }
        write!(f, " captured={}", self.record.bytes.len())
    }
}

fn flag(f: &mut Formatter<'_>, is_set: bool, word: &str) -> fmt::Result {
    if is_set { write!(f, " {word}") } else { Ok(()) }
}

fn addresses(f: &mut Formatter<'_>, layers: &LaxSlicedPacket<'_>) -> fmt::Result {
    let (from, to): (IpAddr, IpAddr) = match &layers.net {
        Some(LaxNetSlice::Ipv4(ip)) => (ip.header().source().into(), ip.header().destination().into()),
        Some(LaxNetSlice::Ipv6(ip)) => (ip.header().source().into(), ip.header().destination().into()),
        _ => return Ok(()),
    };
    let (from_port, to_port) = match &layers.transport {
        Some(TransportSlice::Udp(udp)) => (udp.source_port(), udp.destination_port()),
        Some(TransportSlice::Tcp(tcp)) => (tcp.source_port(), tcp.destination_port()),
        _ => return write!(f, " {from} > {to}"),
    };
    write!(f, " {} > ", SocketAddr::new(from, from_port))?;
    if to_port == Observed::PORT { write!(f, "{to}") } else { write!(f, "{}", SocketAddr::new(to, to_port)) }
}

fn describe_other(f: &mut Formatter<'_>, outermost: EtherType, layers: &LaxSlicedPacket<'_>) -> fmt::Result {
    let Some(ip) = layers.ip_payload() else {
        return match layers.ether_payload().map_or(outermost, |payload| payload.ether_type) {
            EtherType::ARP => write!(f, " ARP"),
            EtherType(other) => write!(f, " EtherType {other:#06x}"),
        };
    };
    match ip.ip_number.keyword_str() {
        Some(protocol) => write!(f, " {protocol}")?,
        None => write!(f, " IP protocol {}", ip.ip_number.0)?,
    }
    flag(f, ip.fragmented, "fragment")
}

fn describe_roce(f: &mut Formatter<'_>, roce: &Roce<'_>, is_marked: bool) -> fmt::Result {
    match roce.packet {
        Some(packet) => write!(f, " {}", Description(packet))?,
        None => write!(f, " RoCE")?,
    }
    flag(f, is_marked, "CE")?;
    flag(f, roce.icrc == Icrc::Snapped, "[snapped]")?;
    flag(f, roce.icrc == Icrc::Trimmed, "[trimmed]")?;
    flag(f, roce.icrc == Icrc::Bad, "[bad ICRC]")?;
    flag(f, roce.is_malformed, "[malformed]")
}
