//! A foreign RC implementation at NIC 0's address, whose every packet the test writes.

use plait_driver::{Endpoint, Segment};
use plait_testbench::Rig;
use plait_wire::{Aeth, Ecn, Envelope, Headers, Opcode, QpId, Stamp};

use super::{Bench, End, FIRST_PSNS, Plan, Seen, op};

/// Syndromes. That of an RNR NAK has the timer's code added.
pub const ACK: u8 = 0x1f;
pub const RNR: u8 = 0x20;
pub const NAK_SEQUENCE: u8 = 0x60;
pub const NAK_INVALID: u8 = 0x61;
pub const NAK_ACCESS: u8 = 0x62;
pub const NAK_OPERATION: u8 = 0x63;

pub struct Peer {
    /// The engine's QP, on NIC 1.
    pub end: End,
    /// The ECN field of what the peer sends.
    pub ecn: Ecn,
    number: QpId,
    rig: Rig,
}

impl Bench {
    /// Cuts the network, and connects a QP of NIC 1 to a new peer.
    pub fn peer(&mut self, plan: Plan) -> Peer {
        self.intercept(|_| false);
        let end = self.create_qp(1, plan);
        let peer = Endpoint { address: Rig::address(0), qp: Peer::QP, epoch: 0, first_psn: FIRST_PSNS[0] };
        self.drivers[1].connect(end.qp, &peer, &plan.settings).unwrap();
        let number = self.drivers[1].endpoint(end.qp).unwrap().qp;
        Peer { end, ecn: Ecn::Capable, number, rig: self.rig.clone() }
    }
}

impl Peer {
    /// The peer's number, which no plait QP could have.
    pub const QP: QpId = QpId(0xab_4def);

    /// The headers of its request `index` PSNs after its first, asking for an ACK.
    pub fn request(&self, code: u8, index: u32) -> Headers {
        let (opcode, stamp) = (Opcode::new(code).unwrap(), Stamp { port: 0xc123, ..Stamp::default() });
        let psn = FIRST_PSNS[0] + index;
        Headers { opcode, qp: self.number, psn, ack_request: true, stamp, ..Headers::default() }
    }

    /// The same, for a request that names memory.
    pub fn request_for(&self, code: u8, index: u32, Segment { address, length, key }: Segment) -> Headers {
        Headers { address, length, key, ..self.request(code, index) }
    }

    /// The headers of its answer to the engine's request `index`.
    pub fn answer(&self, code: u8, index: u32, syndrome: u8) -> Headers {
        let (psn, aeth) = (FIRST_PSNS[1] + index, Aeth { syndrome, msn: 0 });
        Headers { psn, aeth, ack_request: false, ..self.request(code, 0) }
    }

    pub fn frame(&self, headers: Headers, payload: &[u8]) -> Vec<u8> {
        let envelope =
            Envelope { source: Rig::address(0), destination: Rig::address(1), dscp: 0, ecn: self.ecn };
        headers.to_frame(&envelope, payload)
    }

    pub fn send(&self, headers: Headers, payload: &[u8]) {
        self.rig.inject(1, self.frame(headers, payload), false);
    }

    pub fn acknowledge(&self, index: u32, syndrome: u8) {
        self.send(self.answer(op::ACKNOWLEDGE, index, syndrome), &[]);
    }
}

/// The index and the syndrome of each of these frames, which must all be ACKs or NAKs for the peer.
#[track_caller]
pub fn verdicts(frames: &[Seen]) -> Vec<(i32, u8)> {
    let is_verdict = |frame: &Seen| (frame.code(), frame.headers.qp) == (op::ACKNOWLEDGE, Peer::QP);
    assert!(frames.iter().all(is_verdict), "{frames:#?}");
    frames.iter().map(|frame| (frame.index(), frame.headers.aeth.syndrome)).collect()
}
