//! Strategies for what goes on the wire.

use std::net::Ipv4Addr;

use plait_wire::{Address, Aeth, Feedback, Headers, Opcode, Psn, QpId, SizeClass, Stamp, Status, Timestamp};
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

use super::magnitude;

pub fn address() -> impl Strategy<Value = Address> {
    (any::<[u8; 6]>(), any::<u32>()).prop_map(|(mac, ip)| Address { mac, ip: Ipv4Addr::from_bits(ip) })
}

/// Mostly of a few beats, so that frames end at every place in one.
pub fn payload_length() -> impl Strategy<Value = usize> {
    prop_oneof![1 => Just(0), 8 => 0..200usize, 1 => 0..=4096usize, 1 => 4090..=4096usize]
}

/// Headers with any opcode, for one of the first `qps` QPs, and the length of their payload. Every field
/// is filled in, even those that the opcode lacks.
pub fn headers(qps: u32) -> impl Strategy<Value = (Headers, usize)> {
    let label = (0..qps, any::<(u8, bool)>(), psn(), stamp(), option::of(any::<i16>()));
    let message = (any::<(u64, u32, u32, u32, u16)>(), 0..1u32 << 24);
    let answer = (any::<[u64; 3]>(), 0..0x80u8, 0..1u32 << 24, feedback());
    (select(Vec::from_iter(Opcode::all())), label, message, answer, payload_length()).prop_map(
        |(opcode, (qp, (epoch, ack_request), psn, stamp, back), message, answer, payload)| {
            let ((address, key, length, immediate, entry), units) = message;
            let ([operand, compare, original], syndrome, msn, feedback) = answer;
            let headers = Headers {
                opcode,
                qp: QpId(qp),
                psn,
                ack_request,
                epoch,
                stamp,
                link: back.map(|back| psn - back as u32),
                address,
                key,
                length,
                offset: 256 * units,
                immediate,
                entry,
                operand,
                compare,
                original,
                aeth: Aeth { syndrome, msn },
                feedback,
            };
            (headers, if opcode.operation().has_payload() { payload } else { 0 })
        },
    )
}

fn psn() -> impl Strategy<Value = Psn> {
    any::<u32>().prop_map(Psn::new)
}

fn stamp() -> impl Strategy<Value = Stamp> {
    (0..16u8, any::<(u16, u32, bool)>(), magnitude(16)).prop_map(|(slot, (port, sent, resend), held)| Stamp {
        slot,
        port,
        sent: Timestamp::new(sent),
        held: held as u16,
        resend,
    })
}

fn feedback() -> impl Strategy<Value = Feedback> {
    let status = select(&Status::ALL[..=Status::RemoteDma as usize]);
    (psn(), any::<(u64, u16, [bool; 3])>(), status, select(&SizeClass::ALL)).prop_map(
        |(cumulative, (received, lag, [marked, duplicate, overflow]), status, size)| Feedback {
            cumulative,
            received,
            lag,
            status,
            marked,
            duplicate,
            overflow,
            size,
        },
    )
}
