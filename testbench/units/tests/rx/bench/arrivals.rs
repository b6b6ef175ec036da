//! Packets for the responder, and the memory that each should be given.

use plait_wire::host::Rights;
use plait_wire::{Opcode, Operation};
use rand::Rng;

use super::layout::Extent;
use super::regions::{self, DOMAIN};
use crate::harness::Unit;
use crate::transport::bench::listener::{Listener, Verdict};
use crate::transport::bench::shapes::{Data, Shape, Sight};
use crate::transport::bench::traffic::opcodes;

/// What a packet needs of the memory that it names or lands in.
fn right(operation: Operation) -> Rights {
    match operation {
        Operation::Write => Rights::REMOTE_WRITE,
        Operation::Read => Rights::REMOTE_READ,
        _ if operation.is_atomic() => Rights::REMOTE_ATOMIC,
        _ => Rights::LOCAL_WRITE,
    }
}

/// A SEND lands in its receive's list and a response in its request's, which a short one must fill.
pub fn extent(verdict: &Verdict, payload: u32) -> Extent {
    let Some(operation) = verdict.heard.filter(|_| verdict.ruling.accept) else { return Extent::default() };
    let has_word = operation.is_atomic() || operation == Operation::AtomicResponse;
    Extent {
        listed: operation.is_response() || (operation == Operation::Send && payload > 0),
        message: verdict.message(),
        len: if has_word { 8 } else { payload },
        exact: operation.is_response() && payload < verdict.connection.settings.mtu.bytes(),
        right: right(operation),
        domain: DOMAIN,
    }
}

/// A packet near its turn. In RC it is seldom wrong, since that fails its QP.
pub fn shape(unit: &mut Unit, listener: &Listener) -> Shape {
    let (rc, mtu) = (listener.connection.policy.rc, listener.connection.settings.mtu.bytes());
    let [stale, unasked, linked, marked, resend, ack_request, full] = unit.toss([5, 10, 70, 20, 20, 50, 10]);
    let is_alone = |opcode: &Opcode| match opcode.operation() {
        Operation::Write | Operation::Send => !rc || (opcode.is_first() && opcode.is_last()),
        operation => operation != Operation::Unsupported,
    };
    let opcode = unit.pick(&Vec::from_iter(opcodes(rc).into_iter().filter(is_alone)));
    let (operation, [good]) = (opcode.operation(), unit.toss([if rc { 99 } else { 90 }]));
    let payload = if full { mtu } else { unit.noise.random_range(0..=286u32).saturating_sub(30) };
    let offset = if rc && !operation.is_response() { 0 } else { 256 * unit.noise.random_range(0..3) };
    let more = if opcode.has_immediate() || rc { 0 } else { unit.pick(&[0, 1, 1000]) };
    let length = if operation.is_atomic() { 8 } else { offset + payload + more };
    let segment = regions::segment(unit, right(operation), length, good);
    let entry = listener.tail.wrapping_sub(listener.head) as i16 - unit.noise.random_range(0..4);
    Shape {
        opcode,
        ahead: unit.noise.random_range(-1..3),
        link: linked.then(|| unit.noise.random_range(0..4)),
        epoch: stale.into(),
        resend,
        marked,
        ack_request,
        forbidden: if good { Rights::empty() } else { Rights::all() },
        data: Data { address: segment.address, key: segment.key, offset, payload, length, entry },
        syndrome: unit.noise.random(),
        sight: if unasked { Sight::Unasked } else { Sight::Asked },
        ..Shape::default()
    }
}
