//! What a hostile peer sends.

use plait_driver::Mode;
use plait_wire::host::Segment;
use plait_wire::{Aeth, Ecn, Envelope, Feedback, Headers, Opcode, Operation, QpId, SizeClass, Stamp, Status};
use plait_wire::{Syndrome, Timestamp, icrc};
use rand::Rng;
use rand::seq::IteratorRandom;

use super::entries::flip;
use super::estate::Estate;
use super::target::Target;
use super::{pick, word};
use crate::Rig;

/// Bytes up to the end of the BTH, and in the longest header.
const HEADERS: [usize; 2] = [54, 98];
/// Where the IP header starts.
const IP: usize = 14;

/// A packet, with the length of its payload.
struct Draft {
    headers: Headers,
    payload: usize,
}

/// A frame that a proper peer might send next, or that with something wrong. Its ICRC is valid either way.
pub(super) fn forge(target: &mut Target, estate: &Estate, is_spoilt: bool, rng: &mut impl Rng) -> Vec<u8> {
    let asked = rng.random_bool(0.4).then(|| target.asked.pop_front()).flatten();
    let mut draft = match asked {
        Some(asked) => answer(target, asked),
        None => request(target, estate, is_spoilt, rng),
    };
    (draft.headers.qp, draft.headers.epoch) = (target.number(), target.epoch);
    let is_mangled = is_spoilt && rng.random_bool(0.25);
    if is_spoilt && !is_mangled {
        (0..pick(rng, &[1, 1, 2, 4])).for_each(|_| draft.twist(estate, rng));
    }

    let (source, destination) = (Rig::address(1 - estate.nic), Rig::address(estate.nic));
    let ecn = pick(rng, &[Ecn::Capable, Ecn::Capable, Ecn::NotCapable, Ecn::Congested]);
    let mut frame =
        draft.headers.to_frame(&Envelope { source, destination, dscp: 26, ecn }, &vec![0x5a; draft.payload]);
    if is_mangled {
        mangle(&mut frame, rng);
    }
    frame
}

fn opcode(mode: Mode, operation: Operation, ends: (bool, bool), immediate: bool) -> Opcode {
    let find = |immediate| match mode {
        Mode::Multipath => Opcode::multipath(operation, immediate),
        Mode::Rc => Opcode::rc(operation, ends.0, ends.1, immediate),
    };
    let any = || Opcode::all().find(|opcode| opcode.operation() == operation);
    find(immediate).or_else(|| find(false)).or_else(any).unwrap_or_default()
}

fn request(target: &mut Target, estate: &Estate, is_spoilt: bool, rng: &mut impl Rng) -> Draft {
    use Operation::*;
    let other = if target.mode == Mode::Rc { Cnp } else { pick(rng, &[Probe, PullProbe]) };
    let operation =
        pick(rng, &[Write, Write, Write, Write, Send, Send, Read, Read, FetchAdd, CompareSwap, other]);
    let (mtu, longest) = (target.mtu.bytes(), pick(rng, &[20, 20, 200, 256]));
    let ends = if rng.random_bool(0.9) { (true, true) } else { rng.random() };
    let part = if ends.1 { rng.random_range(0..=longest) } else { mtu };
    let offset = if ends.0 { 0 } else { mtu };
    let length = if operation.is_atomic() { 8 } else { offset + part + u32::from(!ends.1) };
    let Segment { address, length, key } = estate.open_segment(length, rng);
    let opcode = opcode(target.mode, operation, ends, ends.1 && rng.random_bool(0.2));
    let (psn, entry) = (target.next_psn, target.next_entry);
    // Most spoilt requests are dropped, and would leave a hole.
    if !is_spoilt && operation != other {
        target.next_psn = psn + 1;
        target.next_entry =
            entry.wrapping_add((ends.1 && (operation == Send || opcode.has_immediate())).into());
    }
    let (ack_request, operand, compare) = rng.random();
    let headers = Headers {
        opcode,
        psn,
        ack_request,
        address,
        key,
        length,
        offset,
        entry,
        operand,
        compare,
        ..Headers::default()
    };
    Draft { headers, payload: if operation.has_payload() { part as usize } else { 0 } }
}

fn answer(target: &Target, Headers { opcode: asked, psn, stamp, length, offset, .. }: Headers) -> Draft {
    use Operation::*;
    let (rest, mtu) = (length.saturating_sub(offset), target.mtu.bytes());
    let operation = match asked.operation() {
        Read => ReadResponse,
        FetchAdd | CompareSwap => AtomicResponse,
        PullProbe => ProbeResponse,
        _ if target.mode == Mode::Rc => Acknowledge,
        _ => Operation::Feedback,
    };
    let headers = Headers {
        opcode: opcode(target.mode, operation, (true, operation != ReadResponse || rest <= mtu), false),
        psn,
        stamp,
        aeth: Aeth::new(Syndrome::Ack, 0),
        feedback: plait_wire::Feedback { cumulative: psn + 1, received: 1 << 63, ..Default::default() },
        ..Headers::default()
    };
    Draft { headers, payload: if operation == ReadResponse { rest.min(mtu) as usize } else { 0 } }
}

impl Draft {
    /// Changes what the packet says. It stays well formed, so that it gets past the parser.
    fn twist(&mut self, estate: &Estate, rng: &mut impl Rng) {
        let Self { headers, payload } = self;
        let (near, far) = (rng.random_range(-70..70i32) as u32, word(rng));
        let step = pick(rng, &[1, u32::MAX, near, near, far]);
        let is_answer = headers.length == 0 && headers.key == 0;
        match rng.random_range(0..16) {
            0..2 => {
                let (is_rc, any_mode) = (headers.opcode.is_rc(), rng.random_bool(0.2));
                let opcodes = Opcode::all().filter(|opcode| any_mode || opcode.is_rc() == is_rc);
                headers.opcode = opcodes.choose(rng).unwrap_or_default();
                *payload *= usize::from(headers.opcode.operation().has_payload());
            }
            2..4 => headers.psn = headers.psn + step,
            4 => {
                // Another QP, with the wrong epoch or in the wrong mode; or none.
                let (index, epoch) = (QpId(rng.random_range(0..6)), rng.random());
                headers.qp = pick(rng, &[index, index.on_rc_wire(epoch), QpId(far % (1 << 24))]);
                headers.epoch = epoch;
            }
            5 => headers.link = Some(headers.psn + i32::from(step as i16) as u32),
            6..8 => {
                *payload =
                    pick(rng, &[0, 1, *payload + 1, payload.saturating_sub(1), 257, far as usize % 4200])
            }
            8..13 if is_answer => headers.feedback = any_feedback(headers.feedback, step, rng),
            13.. if is_answer => {
                let (port, held, resend) = rng.random();
                headers.stamp =
                    Stamp { slot: rng.random_range(0..16), port, sent: Timestamp::new(far), held, resend };
                let any = rng.random();
                headers.aeth.syndrome = pick(rng, &[0x21, 0x60, 0x61, 0x62, 0x63, any]);
            }
            8..12 => {
                let Segment { address, length, key } = estate.suspect_segment(headers.length, rng);
                (headers.address, headers.length, headers.key) = (address, length, key);
            }
            12 => headers.length = headers.length.wrapping_add(step),
            13 => headers.offset = step << 8,
            14 => headers.address = headers.address.wrapping_add_signed((step as i32).into()),
            _ => headers.entry = headers.entry.wrapping_add(step as u16),
        }
    }
}

fn any_feedback(proper: Feedback, step: u32, rng: &mut impl Rng) -> Feedback {
    let [marked, duplicate, overflow] = [0.3; 3].map(|chance| rng.random_bool(chance));
    Feedback {
        cumulative: proper.cumulative + pick(rng, &[0, step]),
        received: rng.random(),
        lag: word(rng) as u16,
        status: if rng.random_bool(0.8) { Status::Ok } else { pick(rng, &Status::ALL) },
        marked,
        duplicate,
        overflow,
        size: pick(rng, &SizeClass::ALL),
    }
}

/// Changes its bytes or its length, and gives it the ICRC that then fits.
fn mangle(frame: &mut Vec<u8>, rng: &mut impl Rng) {
    let [shortest, longest] = HEADERS;
    match rng.random_range(0..8) {
        0 => frame.resize(rng.random_range(shortest + icrc::LEN..frame.len() + 70), 0),
        _ => {
            let end = longest.min(frame.len() - icrc::LEN);
            flip(&mut frame[pick(rng, &[0, 42])..end], rng);
        }
    }
    let claimed = IP + usize::from(u16::from_be_bytes([frame[IP + 2], frame[IP + 3]]));
    let covered = claimed.clamp(shortest + icrc::LEN, frame.len()) - icrc::LEN;
    let sum = icrc::compute(&frame[..covered]);
    frame[covered..][..icrc::LEN].copy_from_slice(&sum.to_le_bytes());
}
