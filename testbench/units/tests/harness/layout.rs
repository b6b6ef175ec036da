//! The structs of the RTL's packages that several units use, made from the model's values.

use plait_transport::{Answer, Completed};
use plait_wire::host::{Action, Counter, CounterSet, Rights, Segment, WorkEntry};
use plait_wire::{Address, Aeth, Feedback, Headers, Opcode, Operation, Psn, Stamp, Status, Vlan};

use super::{Fields, fields};

/// `event_e`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Posted,
    Connect,
    Reset,
    Flush,
    Cap,
    Packet,
    Turn,
    Timer,
    Fault,
    Fetched,
    Locate,
    Landed,
    Ack,
    Cnp,
}

pub fn operation(operation: Operation) -> Fields {
    fields().with("operation", 4, operation_code(operation))
}

/// `operation_e`.
pub fn operation_code(operation: Operation) -> u64 {
    use Operation::*;
    #[rustfmt::skip]
    const CODES: [Operation; 14] = [
        Write, Send, Read, CompareSwap, FetchAdd, Probe, PullProbe, Unsupported, ReadResponse,
        AtomicResponse, ProbeResponse, Acknowledge, Cnp, Feedback,
    ];
    CODES.iter().position(|&known| known == operation).expect("the RTL knows every operation") as u64
}

pub fn operation_of(action: Action) -> Operation {
    match action {
        Action::Write | Action::WriteImmediate => Operation::Write,
        Action::Send | Action::SendImmediate => Operation::Send,
        Action::Read => Operation::Read,
        Action::CompareSwap => Operation::CompareSwap,
        Action::FetchAdd => Operation::FetchAdd,
        _ => panic!("the RTL does not know {action:?}"),
    }
}

pub fn form(opcode: Opcode) -> Fields {
    operation(opcode.operation())
        .with("rc", 1, opcode.is_rc())
        .with("first", 1, opcode.is_first())
        .with("last", 1, opcode.is_last())
        .with("has immediate", 1, opcode.has_immediate())
}

pub fn vlan(vlan: Option<Vlan>) -> Fields {
    fields().with("vlan.valid", 1, vlan.is_some()).maybe("vlan.tag", 16, vlan.map(|vlan| vlan.0))
}

pub fn rights(rights: Rights) -> Fields {
    fields().with("rights", 5, rights.bits())
}

pub fn segment(Segment { address, length, key }: Segment) -> Fields {
    fields().with("key", 32, key).with("length", 32, length).with("address", 64, address)
}

pub fn aeth(aeth: Aeth) -> Fields {
    fields().with("syndrome", 8, aeth.syndrome).with("msn", 24, aeth.msn)
}

/// `message_t`, with the offset in bytes.
pub fn message(offset: u32, address: u64, key: u32, length: u32) -> Fields {
    let place = fields().with("offset", 24, offset / 256);
    place.with("address", 64, address).with("key", 32, key).with("length", 32, length)
}

/// `body_t`, for a packet to be sent. What its opcode lacks does not matter.
pub fn body(headers: &Headers) -> Fields {
    let Headers { opcode, offset, address, key, length, entry, original, .. } = *headers;
    let (operation, rc) = (opcode.operation(), opcode.is_rc());
    let message = match operation {
        Operation::Send => message(offset, 0, entry.into(), length).only_if(!rc),
        Operation::Write if rc => message(0, address, key, length).only_if(opcode.is_first()),
        Operation::Write | Operation::Read => message(offset, address, key, length),
        _ if operation.is_atomic() && rc => message(0, address, key, 0).ignoring("length"),
        _ if operation.is_atomic() => message(offset, address, key, length),
        Operation::Feedback => feedback(headers.feedback).with("zeros", 32, 0u8),
        Operation::AtomicResponse if !rc => message(0, original, 0, 0),
        Operation::AtomicResponse | Operation::ReadResponse | Operation::Acknowledge if rc => fields()
            .any("offset", 24)
            .maybe("original", 64, (operation == Operation::AtomicResponse).then_some(original))
            .and(aeth(headers.aeth))
            .any("length", 32),
        _ => message(0, 0, 0, 0).only_if(!rc),
    };
    let message = if rc { message.ignoring("offset") } else { message };
    if operation.is_atomic() {
        return message.with("operand", 64, headers.operand).with("compare", 64, headers.compare);
    }
    let entry = (!rc).then_some(if operation == Operation::Write { entry } else { 0 });
    let extra = fields().with("immediate", 32, headers.immediate).maybe("entry", 32, entry);
    message.and(extra.only_if(opcode.has_immediate())).any("compare", 64)
}

pub fn address(address: Address) -> Fields {
    let mac = address.mac.iter().fold(0, |high, &byte| high << 8 | u64::from(byte));
    fields().with("mac", 48, mac).with("ip", 32, address.ip.to_bits())
}

pub fn label(psn: Psn, stamp: Stamp, link: Option<Psn>) -> Fields {
    fields()
        .with("psn", 24, psn.get())
        .with("slot", 4, stamp.slot)
        .with("port", 16, stamp.port)
        .with("sent", 24, stamp.sent.get())
        .with("held", 16, stamp.held)
        .with("resend", 1, stamp.resend)
        .with("link.valid", 1, link.is_some())
        .maybe("link.distance", 16, link.map(|link| psn.ahead_of(link) as u16))
}

pub fn feedback(feedback: Feedback) -> Fields {
    fields()
        .with("cumulative", 24, feedback.cumulative.get())
        .with("received", 64, feedback.received)
        .with("lag", 16, feedback.lag)
        .with("status", 8, feedback.status as u8)
        .with("marked", 1, feedback.marked)
        .with("duplicate", 1, feedback.duplicate)
        .with("overflow", 1, feedback.overflow)
        .with("reserved", 3, 0u8)
        .with("size", 2, feedback.size as u8)
}

/// `answer_t`, of the multipath mode.
pub fn answer(epoch: u8, answer: Answer) -> Fields {
    fields()
        .with("epoch", 8, epoch)
        .with("rc", 1, false)
        .and(label(answer.psn, answer.stamp, answer.lost))
        .and(feedback(answer.feedback))
}

pub fn completed(completed: Option<Completed>, cq: u16) -> Fields {
    fields()
        .with("completed", 1, completed.is_some())
        .maybe("cq", 16, completed.map(|_| cq))
        .maybe("end_index", 16, completed.map(|completed| completed.end))
        .maybe("completed.status", 4, completed.map(|completed| completed.status as u8))
}

/// A row that starts with these bytes.
pub fn row(start: &[u8]) -> Fields {
    bytes(start, 64)
}

/// A field of `count` bytes, the lowest of which are `bytes`.
pub fn bytes(bytes: &[u8], count: usize) -> Fields {
    let rest = fields().any("rest", 8 * (count - bytes.len()));
    bytes.chunks(8).rev().fold(rest, |row, word| {
        row.with("data", 8 * word.len(), word.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte)))
    })
}

/// `row_request_t`.
pub fn row_request(read: Option<usize>, free: usize) -> Fields {
    let index = read.map(|index| index as u64);
    fields().with("read", 1, read.is_some()).maybe("index", 7, index).with("free", 7, free as u64)
}

pub fn counts(counters: CounterSet) -> Fields {
    fields().with("counts", Counter::ALL.len(), counters.bits())
}

pub fn order(kind: Kind, qp: u16, tail: Option<u16>) -> Fields {
    fields().with("kind", 4, kind as u8).with("qp", 13, qp).maybe("tail", 16, tail)
}

/// `pipe_t`, given the QP in each stage from s7 to s0, and whether it connects.
pub fn pipe(wipe: Option<u16>, stages: impl Iterator<Item = Option<(u16, bool)>> + Clone) -> Fields {
    let mut pipe = fields().with("wipe", 1, wipe.is_some()).maybe("index", 13, wipe);
    pipe = stages.clone().fold(pipe, |pipe, stage| pipe.with("valid", 1, stage.is_some()));
    pipe = stages.clone().fold(pipe, |pipe, stage| pipe.with("connect", 1, matches!(stage, Some((_, true)))));
    stages.fold(pipe, |pipe, stage| pipe.maybe("qp", 13, stage.map(|(qp, _)| qp)))
}

/// `descriptor_t`, with any tag.
pub fn descriptor(address: u64, length: usize) -> Fields {
    fields().with("address", 64, address).with("len", 13, length as u64).any("tag", 8)
}

/// `write_job_t`, for at most 16 bytes that are not in the ingress buffer. It frees no rows.
pub fn word_job(address: u64, word: impl AsRef<[u8]>) -> Fields {
    let word = word.as_ref();
    let job = descriptor(address, word.len()).with("is_word", 1, true);
    job.and(bytes(word, 16)).any("start", 13).with("rows", 7, 0u8)
}

/// `request_t`, for an entry that was checked with this result.
pub fn request(entry: WorkEntry, status: Status) -> Fields {
    let action = entry.action.filter(|_| status == Status::Ok);
    let (good, operation) = (action.is_some(), action.map_or(Operation::Write, operation_of));
    let operands = match operation.is_atomic() {
        true => fields().with("compare", 32, entry.compare >> 32).with("operand", 64, entry.operand).with(
            "compare",
            32,
            entry.compare as u32,
        ),
        false => fields()
            .with("immediate", 32, entry.immediate)
            .with("local_address", 64, entry.local_address)
            .with("local_key", 32, entry.local_key),
    };
    let remote = fields().with("remote_address", 64, entry.remote_address);
    fields()
        .with("status", 4, status as u8)
        .and(self::operation(operation))
        .with("has_immediate", 1, action.is_some_and(Action::has_immediate))
        .with("fenced", 1, !good || entry.fenced)
        .with("unsignalled", 1, good && entry.unsignalled)
        .maybe("listed", 1, good.then_some(entry.listed))
        .maybe("receive_entry", 16, good.then_some(entry.receive_entry))
        .with("length", 32, if good { entry.length } else { 0 })
        .and(remote.with("remote_key", 32, entry.remote_key).and(operands).only_if(good))
}

pub fn shelf(in_ring: bool, ring: u64, index: u64, qp: u64) -> Fields {
    fields().with("in_ring", 1, in_ring).with("ring", 5, ring).with("index", 5, index % 32).with("qp", 13, qp)
}

/// `request_t`, in a job whose entry is being read again.
pub fn awaited_request(own_list: Option<u64>) -> Fields {
    let start = fields().any("status and terms", 11).with("listed", 1, own_list.is_some());
    start.any("message", 176).maybe("local_address", 64, own_list).any("local_key", 32)
}
