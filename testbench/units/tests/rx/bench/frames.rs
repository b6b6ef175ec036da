//! Frames of every opcode, whole or harmed, and what `plait_wire` makes of them.

use plait_wire::host::Counter;
use plait_wire::{
    Address, Ecn, Envelope, FrameError, Headers, MAX_FRAME, Opcode, QpId, RoceFrame, Vlan, icrc, trim,
};
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use rand::Rng;

use crate::harness::Unit;
use crate::harness::packets::{address, headers, payload_length};

const QPS: u32 = 16;
/// Of an atomic with a VLAN tag.
const LONGEST_HEADERS: usize = 102;

/// Where a NIC is.
#[derive(Clone, Copy, Debug)]
pub struct Station {
    pub address: Address,
    pub vlan: Option<Vlan>,
}

#[derive(Clone, Copy, Debug)]
pub enum Harm {
    None,
    Flagged,
    Flip(Index),
    /// Of a bit in the headers, under a good ICRC.
    Rewrite(usize),
    /// To this opcode, under a good ICRC.
    Recode(u8),
    /// It has this tag, whatever the NIC's is.
    Retag(Option<Vlan>),
    /// Cut or pad the frame by this many bytes, or to this many.
    Stretch(isize),
    Resize(usize),
    /// To this many bytes, with lengths and an ICRC to match.
    Reshape(usize),
    /// As a switch does, and then to a bit in the headers.
    Trim(Option<usize>),
}

#[derive(Clone, Copy, Debug)]
pub struct Sent {
    pub headers: Headers,
    /// If the opcode has one.
    pub payload: usize,
    pub ecn: Ecn,
    pub harm: Harm,
}

pub struct Frame {
    pub bytes: Vec<u8>,
    pub flagged: bool,
}

/// A packet that the parser should keep, with the QP's own number and epoch in either mode.
pub struct Kept {
    pub headers: Headers,
    pub marked: bool,
    pub trimmed: bool,
    pub payload: usize,
}

pub fn station() -> impl Strategy<Value = Station> {
    (address(), vlan()).prop_map(|(address, vlan)| Station { address, vlan })
}

fn vlan() -> impl Strategy<Value = Option<Vlan>> {
    option::of(any::<u16>().prop_map(Vlan))
}

/// Those that plait sends, and the RC requests that it does not offer.
pub fn opcodes() -> Vec<Opcode> {
    (0..=u8::MAX).filter_map(Opcode::new).collect()
}

pub fn sent(harm: impl Strategy<Value = Harm>) -> impl Strategy<Value = Sent> {
    let multipath: Vec<_> = Opcode::all().filter(|opcode| !opcode.is_rc()).collect();
    let ecn = select(&[Ecn::NotCapable, Ecn::Capable, Ecn::Congested]);
    (prop_oneof![select(opcodes()), select(multipath)], headers(QPS), payload_length(), ecn, harm).prop_map(
        |(opcode, (like, _), payload, ecn, harm)| Sent {
            headers: Headers { opcode, ..like },
            payload,
            ecn,
            harm,
        },
    )
}

pub fn harm() -> impl Strategy<Value = Harm> {
    let size = || prop_oneof![4 => 1..130usize, 1 => MAX_FRAME - 8..MAX_FRAME + 8, 1 => 1..9000usize];
    prop_oneof![
        2 => Just(Harm::None),
        1 => Just(Harm::Flagged),
        2 => any::<Index>().prop_map(Harm::Flip),
        8 => (0..8 * LONGEST_HEADERS).prop_map(Harm::Rewrite),
        2 => any::<u8>().prop_map(Harm::Recode),
        1 => vlan().prop_map(Harm::Retag),
        2 => (-8..70isize).prop_map(Harm::Stretch),
        2 => size().prop_map(Harm::Resize),
        3 => option::of(0..8 * LONGEST_HEADERS).prop_map(Harm::Trim),
        4 => size().prop_map(|bytes| Harm::Reshape(bytes.max(58))),
    ]
}

pub fn frame(unit: &mut Unit, local: Station, Sent { headers, payload, ecn, harm }: Sent) -> Frame {
    let Headers { opcode, qp, epoch, .. } = headers;
    let qp = if opcode.is_rc() { qp.on_rc_wire(epoch) } else { qp };
    let envelope = Envelope { source: Address::default(), destination: local.address, dscp: 26, ecn };
    let payload = unit.random_bytes(if opcode.operation().has_payload() { payload } else { 0 });
    let mut bytes = Headers { qp, ..headers }.to_frame(&envelope, &payload);
    let vlan = if let Harm::Retag(vlan) = harm { vlan } else { local.vlan };
    vlan.into_iter().for_each(|vlan| vlan.insert(&mut bytes));
    let (length, tag) = (bytes.len(), Vlan::len_of(vlan));
    match harm {
        Harm::None | Harm::Flagged | Harm::Retag(_) => {}
        Harm::Flip(index) => bytes[index.index(length)] ^= 1 << unit.noise.random_range(0..8),
        Harm::Rewrite(bit) => flip(&mut bytes, bit),
        Harm::Recode(code) => bytes[tag + 42] = code,
        Harm::Stretch(more) => bytes.resize(length.saturating_add_signed(more), 0xa5),
        Harm::Resize(length) => bytes.resize(length, 0xa5),
        Harm::Trim(bit) => {
            trim(&mut bytes);
            bit.into_iter().for_each(|bit| flip(&mut bytes, bit));
        }
        Harm::Reshape(length) => {
            bytes.resize(tag + length, 0xa5);
            bytes[tag..][16..18].copy_from_slice(&(length as u16 - 14).to_be_bytes());
            bytes[tag..][38..40].copy_from_slice(&(length as u16 - 34).to_be_bytes());
        }
    }
    if matches!(harm, Harm::Rewrite(_) | Harm::Recode(_) | Harm::Reshape(_)) {
        bytes.truncate(bytes.len() - icrc::LEN);
        bytes.extend(icrc::compute(&bytes[tag..]).to_le_bytes());
    }
    Frame { bytes, flagged: matches!(harm, Harm::Flagged) }
}

fn flip(bytes: &mut [u8], bit: usize) {
    let length = bytes.len();
    bytes[bit / 8 % length] ^= 1 << (bit % 8);
}

/// The packet in a frame, or why it is dropped.
pub fn judge(frame: &Frame, Station { address, vlan }: Station) -> Result<Kept, Counter> {
    let counter = |error| match error {
        FrameError::Truncated => Counter::RxTruncated,
        FrameError::Foreign => Counter::RxForeign,
        FrameError::Oversized => Counter::RxOversized,
        FrameError::Malformed => Counter::RxMalformed,
        FrameError::BadIcrc => Counter::RxBadIcrc,
    };
    if frame.flagged {
        return Err(Counter::RxMacErrors);
    }
    let mut kept = if let Some(headers) = Headers::parse_trimmed(&frame.bytes, Some(address), vlan) {
        Kept { headers, marked: true, trimmed: true, payload: 0 }
    } else {
        let checked = RoceFrame::check_on(&frame.bytes, Some(address), vlan).map_err(counter)?;
        let (headers, payload) = Headers::parse(&checked).map_err(counter)?;
        let marked = checked.envelope().ecn == Ecn::Congested;
        Kept { headers, marked, trimmed: false, payload: payload.len() }
    };
    let Headers { opcode, qp, epoch, .. } = &mut kept.headers;
    if opcode.is_rc() {
        (*qp, *epoch) = QpId::from_rc_wire(*qp).ok_or(Counter::RxNoSuchQp)?;
    }
    (qp.0 < QPS).then_some(kept).ok_or(Counter::RxNoSuchQp)
}
