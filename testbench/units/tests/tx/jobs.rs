//! What the sender and the replier hand to the resolver.

use plait_wire::{Aeth, DATA_OVERHEAD, LINE_OVERHEAD, Mtu, Opcode, Operation, Psn, Stamp, Timestamp};
use rand::Rng;

use crate::harness::{Fields, Unit, fields, layout};

#[derive(Clone, Copy, Debug)]
pub struct Job {
    pub qp: u16,
    pub rc: bool,
    pub psn: Psn,
    pub stamp: Stamp,
    pub link: Option<Psn>,
    pub since: Timestamp,
    pub marked: bool,
    pub refetched: bool,
    pub mtu: Mtu,
    pub domain: u16,
    pub offset: u32,
}

impl Job {
    /// At the start of its message, and neither marked nor refetched.
    pub fn random(unit: &mut Unit) -> Self {
        let (rc, psn, port, sent, held, resend, since, domain) = unit.noise.random();
        let (psn, [linked]) = (Psn::new(psn), unit.toss([50]));
        Self {
            qp: unit.noise.random_range(0..1 << 13),
            rc,
            psn,
            stamp: Stamp {
                slot: unit.noise.random_range(0..16),
                port,
                sent: Timestamp::new(sent),
                held,
                resend,
            },
            link: (linked && !rc).then(|| psn - unit.noise.random::<i16>() as u32),
            since: Timestamp::new(since),
            marked: false,
            refetched: false,
            mtu: Mtu::from_code(unit.noise.random_range(0..5)),
            domain,
            offset: 0,
        }
    }

    pub fn label(&self) -> Fields {
        layout::label(self.psn, self.stamp, self.link).with("since", 24, self.since.get())
    }

    /// `job_t`, up to its request.
    pub fn fields(&self) -> Fields {
        fields()
            .with("qp", 13, self.qp)
            .with("rc", 1, self.rc)
            .and(self.label())
            .with("marked", 1, self.marked)
            .with("refetched", 1, self.refetched)
            .with("mtu", 3, self.mtu.code())
            .with("domain", 16, self.domain)
            .with("offset", 24, self.offset / 256)
    }
}

/// A response or an acknowledgement.
#[derive(Clone, Copy, Debug)]
pub struct Reply {
    pub operation: Operation,
    /// Of a READ's bytes, or else what an atomic found.
    pub address: u64,
    pub key: u32,
    pub length: u32,
    pub aeth: Aeth,
}

impl Reply {
    /// Half of them answer a READ of this length.
    pub fn random(unit: &mut Unit, rc: bool, length: u32) -> Self {
        use Operation::{Acknowledge, AtomicResponse, ProbeResponse, ReadResponse};
        let other = if rc { Acknowledge } else { ProbeResponse };
        let operation = unit.pick(&[ReadResponse, ReadResponse, AtomicResponse, other]);
        let aeth =
            Aeth { syndrome: unit.noise.random_range(0..0x80), msn: unit.noise.random_range(0..1 << 24) };
        let (address, key) = unit.noise.random();
        Self { operation, address, key, length, aeth: if rc { aeth } else { Aeth::default() } }
    }

    pub fn reads(&self) -> bool {
        self.operation == Operation::ReadResponse
    }

    /// `request_t`.
    pub fn request(&self) -> Fields {
        let source = fields().with("address", 64, self.address).with("key", 32, self.key);
        good(self.operation, if self.reads() { self.length } else { 0 })
            .maybe("original", 64, (self.operation == Operation::AtomicResponse).then_some(self.address))
            .and(layout::aeth(self.aeth))
            .any("immediate", 32)
            .and(source.only_if(self.reads()))
    }
}

/// The byte times that a job is charged beyond its payload, with no VLAN tag.
pub fn overhead(rc: bool) -> u64 {
    let acknowledgement = Opcode::rc(Operation::Acknowledge, true, true, false).expect("RC has one");
    (if rc { acknowledgement.frame_len(0) + LINE_OVERHEAD } else { DATA_OVERHEAD }) as u64
}

/// `request_t`, for a probe.
pub fn probe(operation: Operation) -> Fields {
    good(operation, 0).ignoring("listed").any("rest", 224)
}

/// The start of a `request_t` that software did not write.
fn good(operation: Operation, length: u32) -> Fields {
    let request = fields().with("status", 4, 0u8).and(layout::operation(operation));
    let request = request.with("has_immediate", 1, false).any("terms", 2).with("listed", 1, false);
    request.any("receive_entry", 16).with("length", 32, length)
}
