//! Frames of every kind.

use std::net::Ipv4Addr;

use plait_wire::{
    Address, Aeth, Ecn, Envelope, Feedback, Headers, Opcode, Psn, QpId, SizeClass, Stamp, Status, Timestamp,
    Vlan,
};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

/// From 192.0.2.1 to 192.0.2.2.
pub const ENVELOPE: Envelope = Envelope {
    source: Address { mac: [2, 0, 0, 0, 0, 1], ip: Ipv4Addr::new(192, 0, 2, 1) },
    destination: Address { mac: [2, 0, 0, 0, 0, 2], ip: Ipv4Addr::new(192, 0, 2, 2) },
    dscp: 26,
    ecn: Ecn::Capable,
};

const PAYLOADS: [usize; 8] = [0, 1, 2, 3, 4, 255, 1022, 4096];

/// Frames of each opcode that plait can send, with every pad, with a VLAN tag and without. Their fields are
/// pseudo-random, and the same on every call.
pub fn samples() -> Vec<Vec<u8>> {
    let rng = &mut Pcg64::seed_from_u64(1);
    let mut frames = Vec::new();
    for opcode in Opcode::all() {
        for (bytes, is_tagged) in PAYLOADS.into_iter().flat_map(|bytes| [(bytes, false), (bytes, true)]) {
            let mut payload = vec![0; if opcode.operation().has_payload() { bytes } else { 0 }];
            rng.fill(&mut payload[..]);
            let ecn = [Ecn::NotCapable, Ecn::Capable, Ecn::Congested][rng.random_range(0..3)];
            let mut frame = headers(opcode, rng).to_frame(&Envelope { ecn, ..ENVELOPE }, &payload);
            if is_tagged {
                Vlan(rng.random()).insert(&mut frame);
            }
            frames.push(frame);
        }
    }
    frames
}

fn headers(opcode: Opcode, rng: &mut impl Rng) -> Headers {
    // Half are near the wrap.
    let psn = if rng.random() { Psn::new(rng.random()) } else { Psn::new(rng.random_range(0..16)) - 8 };
    Headers {
        opcode,
        // QPs 0 and 1 carry management datagrams.
        qp: QpId(rng.random_range(2..1 << 24)),
        psn,
        ack_request: rng.random(),
        epoch: rng.random(),
        stamp: Stamp {
            slot: rng.random_range(0..16),
            port: rng.random_range(0xc000..=0xffff),
            sent: Timestamp::new(rng.random()),
            held: rng.random(),
            resend: rng.random(),
        },
        link: rng.random_ratio(3, 4).then(|| psn - rng.random_range(-0x7fff..=0x7fffi32).cast_unsigned()),
        address: rng.random(),
        key: rng.random(),
        length: rng.random(),
        offset: rng.random_range(0..1 << 24) * 256,
        immediate: rng.random(),
        entry: rng.random(),
        operand: rng.random(),
        compare: rng.random(),
        original: rng.random(),
        aeth: Aeth { syndrome: rng.random_range(0..0x80), msn: rng.random_range(0..1 << 24) },
        feedback: Feedback {
            cumulative: Psn::new(rng.random()),
            received: rng.random(),
            lag: rng.random(),
            status: Status::ALL[rng.random_range(0..=Status::RemoteDma as usize)],
            marked: rng.random(),
            duplicate: rng.random(),
            overflow: rng.random(),
            size: SizeClass::ALL[rng.random_range(0..SizeClass::ALL.len())],
        },
    }
}
