//! Ways to change a frame.

use plait_wire::{Headers, Opcode, Psn, RoceFrame, Vlan, mark_congestion, trim};
use proptest::bool::weighted;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::{collection, option};

use super::actions::{bits, value};
use crate::harness::reseal;

/// Bytes in the longest header.
const HEADER: usize = 98;
/// Where the BTH's destination QP starts.
const QP_FIELD: usize = 47;

#[derive(Clone, Debug)]
pub struct Mutation {
    /// These leave the frame well formed, so that it gets past the parser.
    forgeries: Vec<Forgery>,
    flips: Vec<(usize, u8)>,
    resealed: bool,
    marked: bool,
    trimmed: bool,
    /// It gains a tag or loses it.
    retagged: bool,
    len: Option<usize>,
    pub bad_fcs: bool,
}

#[derive(Clone, Copy, Debug)]
enum Forgery {
    /// An opcode of the frame's own mode, counted round those.
    Opcode(usize),
    AnyOpcode(u8),
    Later(i32),
    Length(u32),
    Offset(u32),
    Further(i64),
    Entry(i16),
    Syndrome(u8),
    Payload(usize),
    AckRequest(bool),
}

fn forgery() -> impl Strategy<Value = Forgery> {
    let codes = Vec::from_iter((0..=u8::MAX).filter(|&code| Opcode::new(code).is_some()));
    prop_oneof![
        6 => (0..1000usize).prop_map(Forgery::Opcode),
        1 => select(codes).prop_map(Forgery::AnyOpcode),
        6 => prop_oneof![4 => -3..=3, 1 => -300..300, 1 => any::<i32>()].prop_map(Forgery::Later),
        1 => value().prop_map(Forgery::Length),
        1 => value().prop_map(|units| Forgery::Offset(units << 8)),
        1 => prop_oneof![-9..9i64, -70_000..70_000i64].prop_map(Forgery::Further),
        1 => prop_oneof![-3..3i16, any::<i16>()].prop_map(Forgery::Entry),
        2 => prop_oneof![0x60..0x65u8, 0x20..0x23u8, any::<u8>()].prop_map(Forgery::Syndrome),
        1 => prop_oneof![0..9usize, 1020..1028usize, 0..=4096usize].prop_map(Forgery::Payload),
        1 => any::<bool>().prop_map(Forgery::AckRequest),
    ]
}

fn flip() -> impl Strategy<Value = (usize, u8)> {
    (prop_oneof![1 => 0..HEADER, 3 => QP_FIELD..HEADER], bits())
}

prop_compose! {
    pub fn mutation()(
        forgeries in collection::vec(forgery(), 0..3),
        flips in option::of(collection::vec(flip(), 1..3)),
        [resealed, marked, trimmed, retagged, bad_fcs] in [0.9, 0.1, 0.04, 0.03, 0.03].map(weighted),
        len in option::weighted(0.1, prop_oneof![1..200usize, 1..5000usize]),
    ) -> Mutation {
        let flips = flips.unwrap_or_default();
        Mutation { forgeries, flips, resealed, marked, trimmed, retagged, len, bad_fcs }
    }
}

impl Mutation {
    /// `original` is as an engine sent it.
    pub fn apply(&self, original: &[u8]) -> Vec<u8> {
        let vlan = Vlan::of(original);
        let checked = RoceFrame::check_on(original, None, vlan).unwrap();
        let (mut headers, payload) = Headers::parse(&checked).unwrap();
        let mut payload = payload.to_vec();
        self.forgeries.iter().for_each(|forgery| forgery.apply(&mut headers, &mut payload));
        let mut frame = headers.to_frame(&checked.envelope(), &payload);
        if self.marked {
            mark_congestion(&mut frame);
        }
        let size = frame.len();
        self.flips.iter().for_each(|&(at, bits)| frame[at % size] ^= bits);
        if self.resealed {
            reseal(&mut frame);
        }
        if self.trimmed {
            trim(&mut frame);
        }
        if vlan.is_some() != self.retagged {
            vlan.unwrap_or(Vlan(1)).insert(&mut frame);
        }
        frame.resize(self.len.unwrap_or(frame.len()), 0);
        frame
    }
}

impl Forgery {
    fn apply(self, headers: &mut Headers, payload: &mut Vec<u8>) {
        match self {
            Self::Opcode(count) => {
                let opcodes = Vec::from_iter(Opcode::all().filter(|it| it.is_rc() == headers.opcode.is_rc()));
                Self::AnyOpcode(opcodes[count % opcodes.len()].code()).apply(headers, payload);
            }
            Self::AnyOpcode(code) => {
                headers.opcode = Opcode::new(code).unwrap();
                payload.retain(|_| headers.opcode.operation().has_payload());
            }
            Self::Later(steps) => {
                let later = |psn: Psn| Psn::new(psn.get().wrapping_add_signed(steps));
                (headers.psn, headers.link) = (later(headers.psn), headers.link.map(later));
            }
            Self::Length(length) => headers.length = length,
            Self::Offset(offset) => headers.offset = offset,
            Self::Further(bytes) => headers.address = headers.address.wrapping_add_signed(bytes),
            Self::Entry(steps) => headers.entry = headers.entry.wrapping_add_signed(steps),
            Self::Syndrome(syndrome) => headers.aeth.syndrome = syndrome,
            Self::Payload(len) => payload.resize(len, 0x5a),
            Self::AckRequest(asks) => headers.ack_request = asks,
        }
    }
}
