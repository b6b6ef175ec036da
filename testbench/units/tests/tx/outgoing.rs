//! What the framer and its header builder are given, and the frames that `plait_wire` makes of that.

use plait_wire::{Address, Body, Ecn, Envelope, Packet, QpId, Status, Ticks, Timestamp};
use proptest::array::uniform;
use proptest::prelude::*;

use crate::harness::packets::{address, packet};
use crate::harness::{Fields, Outcome, Unit, fields, layout, magnitude};

const QPS: usize = 16;

#[derive(Clone, Copy, Debug)]
pub struct Nic {
    address: Address,
    data_dscp: u8,
    feedback_dscp: u8,
    peers: [Peer; QPS],
}

#[derive(Clone, Copy, Debug)]
struct Peer {
    address: Address,
    qp: u32,
    epoch: u8,
}

/// A packet that names its own QP, and not yet the peer's.
#[derive(Clone, Copy, Debug)]
pub struct Outgoing {
    pub packet: Packet,
    pub payload: usize,
    /// In this NIC, by the time that its header is built.
    pub waited: Ticks,
    pub status: Status,
}

pub fn nic() -> impl Strategy<Value = Nic> {
    let peer =
        (address(), 0..1u32 << 24, any::<u8>()).prop_map(|(address, qp, epoch)| Peer { address, qp, epoch });
    (address(), 0..64u8, 0..64u8, uniform(peer))
        .prop_map(|(address, data_dscp, feedback_dscp, peers)| Nic {
            address,
            data_dscp,
            feedback_dscp,
            peers,
        })
        .no_shrink()
}

pub fn outgoing() -> impl Strategy<Value = Outgoing> {
    (packet(QPS as u32), magnitude(24)).prop_map(|((packet, payload), waited)| Outgoing {
        packet,
        payload,
        waited,
        status: Status::Ok,
    })
}

impl Nic {
    /// Gives the unit these settings, and connects every QP. The rate is in 256ths of a byte a cycle.
    pub fn install(&self, unit: &mut Unit, line_rate: u16) -> Outcome {
        let nic = layout::address(self.address)
            .with("data_dscp", 6, self.data_dscp)
            .with("feedback_dscp", 6, self.feedback_dscp)
            .with("line_rate", 16, line_rate);
        unit.set_fields("nic_i", &nic);
        unit.set("connect_i", true);
        for (qp, peer) in (0u16..).zip(self.peers) {
            unit.set("connect_qp_i", qp);
            let peer = layout::address(peer.address).with("qp", 24, peer.qp).with("epoch", 8, peer.epoch);
            unit.set_fields("peer_i", &peer);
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

    pub fn frame(&self, outgoing: Outgoing, payload: &[u8]) -> Vec<u8> {
        let peer = self.peers[outgoing.packet.qp.index()];
        let mut packet = Packet { qp: QpId(peer.qp), epoch: peer.epoch, ..outgoing.packet };
        packet.stamp.hold(outgoing.waited);
        let (dscp, ecn) = match packet.body {
            Body::Feedback(_) => (self.feedback_dscp, Ecn::NotCapable),
            _ => (self.data_dscp, Ecn::Capable),
        };
        packet.to_frame(&Envelope { source: self.address, destination: peer.address, dscp, ecn }, payload)
    }
}

impl Outgoing {
    /// `outgoing_t`, for a header that is built at `now`.
    pub fn fields(&self, now: Timestamp) -> Fields {
        let Packet { qp, psn, stamp, link, body, .. } = self.packet;
        let zeros = |width| fields().with("zeros", width, 0u8);
        let body = match body {
            Body::Write(write) => layout::write(write),
            Body::Feedback(feedback) => layout::feedback(feedback).and(zeros(32)).any("rest", 64),
            Body::Probe => zeros(64).and(zeros(64)).and(zeros(24)).any("rest", 64),
        };
        fields()
            .with("qp", 13, qp.0)
            .with("opcode", 8, self.packet.opcode())
            .and(layout::label(psn, stamp, link))
            .with("since", 24, now.since(Timestamp::new(self.waited)))
            .and(body)
            .with("payload", 13, self.payload as u64)
            .with("status", 4, self.status as u8)
    }
}
