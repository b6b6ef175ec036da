//! A frame as a line of text.

use std::fmt::{self, Display, Formatter};
use std::net::{IpAddr, SocketAddr};

use etherparse::{EtherType, LaxNetSlice, LaxSlicedPacket, TransportSlice};
use plait_wire::{Headers, Observed, Opcode, Operation, Status, Syndrome, TICK_NS, rnr_ticks};

use super::capture::Record;
use super::frame::{Frame, Icrc, Roce, is_marked};
use super::names::name;

const DEFAULT_PARTITION: u16 = 0xffff;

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
        Some(packet) => describe_packet(f, packet)?,
        None => write!(f, " RoCE")?,
    }
    flag(f, is_marked, "CE")?;
    flag(f, roce.icrc == Icrc::Snapped, "[snapped]")?;
    flag(f, roce.icrc == Icrc::Trimmed, "[trimmed]")?;
    flag(f, roce.icrc == Icrc::Bad, "[bad ICRC]")?;
    flag(f, roce.is_malformed, "[malformed]")
}

fn describe_packet(f: &mut Formatter<'_>, packet: Observed<'_>) -> fmt::Result {
    write!(f, " {} qp={} psn={}", name(packet.opcode()), packet.qp().0, packet.psn().get())?;
    if packet.partition() != DEFAULT_PARTITION {
        write!(f, " pkey={:#06x}", packet.partition())?;
    }
    match packet.headers() {
        Some(headers) if headers.opcode.is_rc() => rc_fields(f, &headers)?,
        Some(headers) => multipath_fields(f, &headers)?,
        None => {}
    }
    let opcode = Opcode::new(packet.opcode());
    match (opcode.map(Opcode::operation), packet.payload_len()) {
        // Where their headers end is not known.
        (None | Some(Operation::Unsupported), Some(bytes)) => write!(f, " after_bth={bytes}")?,
        (Some(operation), Some(bytes)) if operation.has_payload() => write!(f, " bytes={bytes}")?,
        _ => {}
    }
    // Every multipath request asks.
    flag(f, packet.asks_for_ack() && opcode.is_none_or(Opcode::is_rc), "ackreq")
}

/// The fields that mean the same in both modes.
fn verb_fields(f: &mut Formatter<'_>, headers: &Headers, names_memory: bool) -> fmt::Result {
    let Headers { opcode, address, key, length, immediate, operand, compare, original, .. } = headers;
    if names_memory {
        write!(f, " addr={address:#x} key={key:#x}")?;
    }
    match opcode.operation() {
        Operation::FetchAdd => write!(f, " add={operand:#x}")?,
        Operation::CompareSwap => write!(f, " compare={compare:#x} swap={operand:#x}")?,
        Operation::AtomicResponse => write!(f, " original={original:#x}")?,
        _ if names_memory => write!(f, " length={length}")?,
        _ => {}
    }
    if opcode.has_immediate() { write!(f, " imm={immediate:#x}") } else { Ok(()) }
}

fn addresses_memory(operation: Operation) -> bool {
    matches!(operation, Operation::Write | Operation::Read) || operation.is_atomic()
}

fn rc_fields(f: &mut Formatter<'_>, headers: &Headers) -> fmt::Result {
    let (opcode, operation, aeth) = (headers.opcode, headers.opcode.operation(), headers.aeth);
    let is_answer = operation.is_response() || operation == Operation::Acknowledge;
    if is_answer && (opcode.is_first() || opcode.is_last()) {
        match aeth.meaning() {
            Syndrome::Ack => write!(f, " ACK"),
            Syndrome::NotReady(code) => write!(f, " RNR wait={}us", rnr_ticks(code) * TICK_NS / 1000),
            Syndrome::OutOfSequence => write!(f, " NAK=sequence"),
            Syndrome::Refused(Status::RemoteAccess) => write!(f, " NAK=access"),
            Syndrome::Refused(Status::RemoteDma) => write!(f, " NAK=operational"),
            invalid if aeth == plait_wire::Aeth::new(invalid, aeth.msn) => write!(f, " NAK=invalid"),
            Syndrome::Refused(_) => write!(f, " syndrome={:#04x}", aeth.syndrome),
        }?;
        write!(f, " msn={}", aeth.msn)?;
    }
    verb_fields(f, headers, addresses_memory(operation) && opcode.is_first())
}

fn multipath_fields(f: &mut Formatter<'_>, headers: &Headers) -> fmt::Result {
    let (operation, feedback) = (headers.opcode.operation(), &headers.feedback);
    write!(f, " epoch={} slot={}", headers.epoch, headers.stamp.slot)?;
    if let Some(link) = headers.link {
        write!(f, " {}={}", if operation == Operation::Feedback { "missing" } else { "link" }, link.get())?;
    }
    verb_fields(f, headers, addresses_memory(operation))?;
    if operation == Operation::Send {
        write!(f, " length={}", headers.length)?;
    }
    if operation == Operation::Send || headers.opcode.has_immediate() {
        write!(f, " entry={}", headers.entry)?;
    }
    if matches!(operation, Operation::Write | Operation::Send | Operation::Read) {
        write!(f, " offset={}", headers.offset)?;
    }
    if operation == Operation::Feedback {
        write!(f, " cumulative={} received={:#018x}", feedback.cumulative.get(), feedback.received)?;
        if feedback.lag != 0 {
            write!(f, " lag={}", feedback.lag)?;
        }
        if feedback.status != Status::Ok {
            write!(f, " status={:?}", feedback.status)?;
        }
        flag(f, feedback.marked, "marked")?;
        flag(f, feedback.duplicate, "duplicate")?;
        flag(f, feedback.overflow, "overflow")?;
    }
    flag(f, headers.stamp.resend, "resend")
}
