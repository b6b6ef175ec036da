//! The structs of `plait_engine_pkg` that only the receive path uses.

use plait_transport::{Completed, Ruling};
use plait_wire::host::Rights;
use plait_wire::{Aeth, Feedback, Headers, Opcode, Operation, Psn, SizeClass, Stamp, Timestamp, Write};
use rand::Rng;

use crate::harness::{Fields, Unit, fields, layout};
use crate::transport::bench::layout::{message, ruling};

/// `mishap_e`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mishap {
    None,
    Access,
    Length,
    Dma,
}

/// `sequel_t`.
#[derive(Clone, Copy, Debug)]
pub struct Sequel {
    pub qp: u16,
    pub connect: bool,
    pub cancel: bool,
    pub closing: bool,
    pub mishap: Mishap,
    pub rc: bool,
    pub operation: Operation,
    pub psn: Psn,
    pub stamp: Stamp,
    pub link: Option<Psn>,
    pub since: Timestamp,
    pub mtu: u8,
    pub domain: u16,
    pub message: Write,
    pub entry: u16,
    pub ruling: Ruling,
    pub cq: u16,
    pub completed: Option<Completed>,
}

impl Sequel {
    /// One that asks for nothing, and is otherwise noise.
    pub fn any(unit: &mut Unit, operation: Operation) -> Self {
        let noise = &mut unit.noise;
        let (psn, (port, sent, held, resend)) = (Psn::new(noise.random()), noise.random());
        let (received, lag, [marked, duplicate, overflow]) = noise.random();
        let (cumulative, size) = (Psn::new(noise.random()), SizeClass::ALL[noise.random_range(0..4)]);
        let status = Default::default();
        let feedback = Feedback { cumulative, received, lag, status, marked, duplicate, overflow, size };
        let aeth = Aeth { syndrome: noise.random(), msn: noise.random_range(0..1 << 24) };
        let (address, key, length) = noise.random();
        Self {
            qp: noise.random_range(0..1 << 13),
            connect: false,
            cancel: false,
            closing: true,
            mishap: Mishap::None,
            rc: noise.random(),
            operation,
            psn,
            stamp: Stamp { slot: noise.random_range(0..16), port, sent: Timestamp::new(sent), held, resend },
            link: noise.random::<bool>().then(|| psn - noise.random_range(0..100)),
            since: Timestamp::new(noise.random()),
            mtu: noise.random_range(0..5),
            domain: noise.random(),
            message: Write {
                offset: 256 * noise.random_range(0..1 << 24),
                address,
                key,
                length,
                immediate: None,
            },
            entry: noise.random(),
            ruling: Ruling { feedback, aeth, ..Ruling::default() },
            cq: noise.random(),
            completed: None,
        }
    }

    pub fn fields(&self) -> Fields {
        fields()
            .with("qp", 13, self.qp)
            .with("connect", 1, self.connect)
            .with("cancel", 1, self.cancel)
            .with("closing", 1, self.closing)
            .with("mishap", 2, self.mishap as u8)
            .with("rc", 1, self.rc)
            .and(layout::operation(self.operation))
            .and(layout::label(self.psn, self.stamp, self.link))
            .with("since", 24, self.since.get())
            .with("mtu", 3, self.mtu)
            .with("domain", 16, self.domain)
            .and(message(self.message))
            .with("entry", 16, self.entry)
            .and(ruling(&self.ruling, true))
            .with("completed", 1, self.completed.is_some())
            .with("cq", 16, self.cq)
            .maybe("end_index", 16, self.completed.map(|completed| completed.end))
            .maybe("completed.status", 4, self.completed.map(|completed| completed.status as u8))
    }
}

/// `extent_t`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    pub listed: bool,
    pub message: Write,
    pub len: u32,
    pub exact: bool,
    pub right: Rights,
    pub domain: u16,
}

impl Extent {
    /// Only an extent with bytes or a list has a place.
    pub fn fields(&self) -> Fields {
        let message = message(self.message).only_if(self.listed || self.len > 0);
        let needs = fields().with("right", 5, self.right.bits()).with("domain", 16, self.domain);
        fields()
            .with("listed", 1, self.listed)
            .and(if self.listed { message.ignoring("key").ignoring("length") } else { message })
            .with("len", 13, self.len)
            .with("exact", 1, self.exact)
            .and(needs.only_if(self.len > 0))
    }
}

/// An `extra_t`, and the value that an atomic compares.
pub fn operands(headers: &Headers) -> Fields {
    let Headers { opcode, immediate, operand, compare, .. } = *headers;
    extra(opcode, immediate, operand).maybe("compare", 64, opcode.operation().is_atomic().then_some(compare))
}

/// `extra_t`.
pub fn extra(opcode: Opcode, immediate: u32, operand: u64) -> Fields {
    match opcode.operation().is_atomic() {
        true => fields().with("operand", 64, operand),
        false => fields().maybe("immediate", 32, opcode.has_immediate().then_some(immediate)).any("rest", 32),
    }
}

/// `record_t`, as it lies in the log.
pub fn record(psn: u32, original: u64) -> [u8; 16] {
    (1 << 88 | u128::from(psn) << 64 | u128::from(original)).to_le_bytes()
}
