//! A packet in words.

use std::fmt::{self, Display, Formatter};

use plait_wire::{Headers, Observed, Opcode, Operation, Status, Syndrome, TICK_NS, rnr_ticks};

use super::names::name;

const DEFAULT_PARTITION: u16 = 0xffff;

/// Shows a packet's opcode and fields, as `plait decode` does.
#[derive(Clone, Copy, Debug)]
pub struct Description<'a>(pub Observed<'a>);

impl Description<'_> {
    /// The name of any BTH opcode, such as `RC WriteFirst` or `MP Feedback`.
    pub fn of_opcode(code: u8) -> String {
        name(code)
    }
}

impl Display for Description<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        describe_packet(f, self.0)
    }
}

fn flag(f: &mut Formatter<'_>, is_set: bool, word: &str) -> fmt::Result {
    if is_set { write!(f, " {word}") } else { Ok(()) }
}

fn describe_packet(f: &mut Formatter<'_>, packet: Observed<'_>) -> fmt::Result {
    write!(f, "{} qp={} psn={}", name(packet.opcode()), packet.qp().0, packet.psn().get())?;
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
