//! The ingredients of a receiver's scripts.

use plait_wire::host::Rights;
use plait_wire::{MAX_MESSAGE, Opcode, Operation};
use proptest::bool::weighted;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

use super::receiving::Action;
use super::shapes::{Data, Flaw, Message, Shape, Sight};
use crate::harness::magnitude;

/// The opcodes of one mode that reach a receiver.
pub fn opcodes(rc: bool) -> Vec<Opcode> {
    let reaches = |opcode: &Opcode| opcode.is_rc() == rc && opcode.operation() != Operation::Feedback;
    Opcode::all().chain(Opcode::new(0x17)).filter(reaches).collect()
}

/// Multipath WRITEs with an immediate or without, and now and then a probe.
pub fn write_or_probe() -> impl Strategy<Value = Opcode> {
    let write = any::<bool>().prop_map(|immediate| Opcode::multipath(Operation::Write, immediate).unwrap());
    prop_oneof![9 => write, 1 => Just(Opcode::default())]
}

pub fn post() -> impl Strategy<Value = Action> {
    (0..3u16).prop_map(Action::Post)
}

pub fn revival() -> impl Strategy<Value = Action> {
    prop_oneof![0..3u16, Just(100)].prop_map(Action::Revive)
}

/// Payloads around every MTU, that end at or around the end of their message.
fn data() -> impl Strategy<Value = Data> {
    let offset =
        prop_oneof![4 => magnitude(24).prop_map(|units| units * 256), 1 => Just(MAX_MESSAGE), 2 => Just(0)];
    let whole = prop_oneof![Just(0), (0..=16u32).prop_map(|units| 256 * units)];
    let payload =
        prop_oneof![magnitude(12), (7..=12, 0..2u32).prop_map(|(log, more)| (1u32 << log) + more), whole];
    let rest = prop_oneof![4 => Just(0), 1 => -1..=1, 1 => magnitude(32).prop_map(u32::cast_signed)];
    let address =
        (any::<u64>(), prop_oneof![3 => Just(0), 1 => 1..8u64]).prop_map(|(high, low)| high << 3 | low);
    (address, any::<u32>(), offset, payload, rest, -1..4i16).prop_map(
        |(address, key, offset, payload, rest, entry)| {
            let length = offset.wrapping_add(payload).wrapping_add_signed(rest);
            Data { address, key, offset, payload, length, entry }
        },
    )
}

/// One packet near its turn, with anything in it that the parser lets through.
pub fn stray(opcode: impl Strategy<Value = Opcode>) -> impl Strategy<Value = Action> {
    let epoch = prop_oneof![9 => Just(0), 1 => (0..8).prop_map(|bit| 1u8 << bit)];
    let forbidden = prop_oneof![2 => Just(0), 1 => 0..32u32].prop_map(Rights::from_bits_truncate);
    let domain = prop_oneof![19 => Just(0), 1 => (0..16).prop_map(|bit| 1u16 << bit)];
    let odd_sight = prop_oneof![restart(), Just(Sight::OfOtherKind), Just(Sight::Unasked)];
    let sight = prop_oneof![3 => Just(Sight::Asked), 1 => odd_sight];
    let ahead = prop_oneof![6 => Just(0), 12 => -1..4, 1 => (1 << 23) - 1..(1 << 23) + 2];
    let syndrome = prop_oneof![any::<u8>(), 0x60..0x65u8];
    (opcode, sound(), ahead, epoch, (forbidden, domain), weighted(0.1), data(), syndrome, sight).prop_map(
        |(opcode, like, ahead, epoch, (forbidden, domain), trimmed, data, syndrome, sight)| {
            let trimmed = trimmed && !opcode.is_rc();
            let first =
                Shape { opcode, ahead, epoch, forbidden, domain, trimmed, data, syndrome, sight, ..like };
            Action::Packets { first, count: 1, stride: 0 }
        },
    )
}

pub fn restart() -> impl Strategy<Value = Sight> {
    prop_oneof![0..3u16, 0..512u16].prop_map(Sight::Restarts)
}

/// What varies between packets that are all good.
fn sound() -> impl Strategy<Value = Shape> {
    let after = prop_oneof![0..4u32, magnitude(24)];
    (option::of(-2..3i16), any::<([bool; 3], u64, u32)>(), after, weighted(0.1)).prop_map(
        |(link, ([resend, marked, ack_request], address, key), after, busy)| {
            let data = Data { address: address << 3, key, ..Data::default() };
            Shape { link, resend, marked, ack_request, data, after, busy, ..Shape::default() }
        },
    )
}

/// A message of a few packets, mostly in its turn, in which one packet may have a `flaw`.
pub fn message(
    operations: &'static [Operation],
    flaw: impl Strategy<Value = Option<Flaw>>,
) -> impl Strategy<Value = Action> {
    let length = prop_oneof![(0..5u32).prop_map(|packets| 4096 * packets), 0..5 * 4096u32, magnitude(14)];
    let place = (prop_oneof![6 => Just(0), 1 => -6..6], prop_oneof![3 => Just(0), 1 => 0..3i16]);
    (select(operations), any::<[bool; 2]>(), length, sound(), place, 0..3usize, flaw).prop_map(
        |(operation, [immediate, reversed], length, like, (ahead, entry), at, flaw)| {
            let like = Shape { ahead, data: Data { entry, ..like.data }, ..like };
            let flaw = flaw.map(|flaw| (at, flaw));
            Action::Message(Message { operation, immediate, length, like, reversed, flaw })
        },
    )
}

/// What a network does.
pub fn mischance() -> impl Strategy<Value = Option<Flaw>> {
    option::weighted(0.3, select(&[Flaw::Lost, Flaw::Repeated]))
}

/// What a peer should not do.
pub fn blunder() -> impl Strategy<Value = Option<Flaw>> {
    let slip = || select(&[-4, -1, 1, 4]);
    option::of(prop_oneof![
        slip().prop_map(Flaw::Payload),
        slip().prop_map(Flaw::Length),
        Just(Flaw::Empty),
        Just(Flaw::Forbidden),
        select([opcodes(true), opcodes(false)].concat()).prop_map(Flaw::Opcode),
    ])
}
