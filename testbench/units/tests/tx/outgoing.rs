//! What the framer and its header builder are given, and the frames that `plait_wire` makes of that.

use plait_wire::{Address, Ecn, Envelope, Headers, Operation, QpId, Status, Ticks, Timestamp, Vlan};
use proptest::array::uniform;
use proptest::option;
use proptest::prelude::*;

use crate::harness::packets::{address, headers};
use crate::harness::{Fields, Outcome, Unit, fields, layout, magnitude};

const QPS: usize = 16;
const FIRST_RC_PORT: u16 = 0xc000;

#[derive(Clone, Copy, Debug)]
pub struct Nic {
    address: Address,
    data_dscp: u8,
    feedback_dscp: u8,
    pub vlan: Option<Vlan>,
    peers: [Peer; QPS],
}

#[derive(Clone, Copy, Debug)]
struct Peer {
    address: Address,
    qp: u32,
    epoch: u8,
    seed: u16,
}

/// A packet that names its own QP, and not yet the peer's.
#[derive(Clone, Copy, Debug)]
pub struct Outgoing {
    pub headers: Headers,
    pub payload: usize,
    /// In this NIC, by the time that its header is built.
    pub waited: Ticks,
    pub marked: bool,
    pub status: Status,
}

pub fn nic() -> impl Strategy<Value = Nic> {
    let peer = (address(), 0..1u32 << 24, any::<u8>(), 0..1u16 << 14)
        .prop_map(|(address, qp, epoch, seed)| Peer { address, qp, epoch, seed });
    (address(), 0..64u8, 0..64u8, option::of(any::<u16>().prop_map(Vlan)), uniform(peer))
        .prop_map(|(address, data_dscp, feedback_dscp, vlan, peers)| Nic {
            address,
            data_dscp,
            feedback_dscp,
            vlan,
            peers,
        })
        .no_shrink()
}

pub fn outgoing() -> impl Strategy<Value = Outgoing> {
    (headers(QPS as u32), magnitude(24), any::<bool>()).prop_map(|((headers, payload), waited, marked)| {
        Outgoing { headers, payload, waited, marked, status: Status::Ok }
    })
}

impl Nic {
    /// Gives the unit these settings, and connects every QP. The rate is in 256ths of a byte a cycle.
    pub fn install(&self, unit: &mut Unit, line_rate: u16) -> Outcome {
        let nic = layout::address(self.address)
            .with("data_dscp", 6, self.data_dscp)
            .with("feedback_dscp", 6, self.feedback_dscp)
            .and(layout::vlan(self.vlan))
            .any("cnp_gap", 20)
            .with("line_rate", 16, line_rate)
            .any("dcqcn", 28);
        unit.set_fields("nic_i", &nic);
        unit.set("connect_i", true);
        for (qp, peer) in (0u16..).zip(self.peers) {
            unit.set("connect_qp_i", qp);
            let Peer { address, qp, epoch, seed } = peer;
            let peer = layout::address(address).with("qp", 24, qp).with("epoch", 8, epoch);
            unit.set_fields("peer_i", &peer.with("port", 14, seed));
            unit.tick()?;
        }
        unit.set("connect_i", false);
        unit.set("peer_i", 0u8);
        Ok(())
    }

    /// Changes its own IP address so that the words of this packet's IP header add up to `sum`.
    pub fn steer_ip_sum(&mut self, outgoing: Outgoing, sum: u16) {
        let high = self.address.ip.to_bits() & 0xffff_0000;
        self.address.ip = high.into();
        let frame = self.frame(outgoing, &vec![0; outgoing.payload]);
        let checksum = u32::from(u16::from_be_bytes([frame[24], frame[25]]));
        self.address.ip = (high | ((checksum + u32::from(sum)) % 0xffff)).into();
    }

    /// With no VLAN tag.
    pub fn frame(&self, outgoing: Outgoing, payload: &[u8]) -> Vec<u8> {
        let (peer, opcode) = (self.peers[outgoing.headers.qp.index()], outgoing.headers.opcode);
        let is_verdict = outgoing.is_urgent() || opcode.operation() == Operation::Acknowledge;
        let ack_request = !is_verdict && !opcode.operation().is_response();
        let mut headers = Headers { qp: QpId(peer.qp), epoch: peer.epoch, ack_request, ..outgoing.headers };
        headers.stamp.hold(outgoing.waited);
        if opcode.is_rc() {
            headers.stamp.port = FIRST_RC_PORT + peer.seed;
        }
        let dscp = if outgoing.is_urgent() { self.feedback_dscp } else { self.data_dscp };
        let ecn = match outgoing.marked {
            _ if is_verdict => Ecn::NotCapable,
            true => Ecn::Congested,
            false => Ecn::Capable,
        };
        headers.to_frame(&Envelope { source: self.address, destination: peer.address, dscp, ecn }, payload)
    }
}

impl Outgoing {
    /// Whether it travels in the class of feedback.
    pub fn is_urgent(&self) -> bool {
        matches!(self.headers.opcode.operation(), Operation::Feedback | Operation::Cnp)
    }

    /// `outgoing_t`, for a header that is built at `now`.
    pub fn fields(&self, now: Timestamp) -> Fields {
        let Headers { opcode, qp, psn, stamp, link, .. } = self.headers;
        fields()
            .with("qp", 13, qp.0)
            .and(layout::form(opcode))
            .and(layout::label(psn, stamp, link))
            .with("since", 24, now.since(Timestamp::new(self.waited)))
            .with("marked", 1, self.marked)
            .and(layout::body(&self.headers))
            .with("payload", 13, self.payload as u64)
            .with("status", 4, self.status as u8)
    }
}
