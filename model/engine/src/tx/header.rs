//! Builds a packet's headers, with its QP's peer and the time it has been held.

use plait_wire::host::Register;
use plait_wire::{Ecn, Envelope, Headers, Operation, Timestamp, Vlan};

use crate::host::{Peer, Registers};
use crate::items::Outgoing;

/// The high bits of an RC QP's source port.
const RC_PORTS: u16 = 0xc000;

/// All that is known when a packet is chosen.
#[derive(Clone, Copy, Debug)]
pub(super) struct Header {
    pub packet: Outgoing,
    pub peer: Peer,
    pub vlan: Option<Vlan>,
}

impl Header {
    /// Bytes before the payload.
    pub fn len(&self) -> usize {
        self.packet.headers.opcode.header_len() + Vlan::len_of(self.vlan)
    }

    /// The whole frame.
    pub fn build(&self, clock: Timestamp, registers: &Registers, payload: &[u8]) -> Vec<u8> {
        let (Self { packet, peer, vlan }, operation) = (self, self.packet.headers.opcode.operation());
        let is_urgent = matches!(operation, Operation::Feedback | Operation::Cnp);
        let answers = is_urgent || operation == Operation::Acknowledge;
        let ack_request = !answers && !operation.is_response();
        let mut headers = Headers { qp: peer.qp, epoch: peer.epoch, ack_request, ..packet.headers };
        headers.stamp.hold(clock.since(packet.since));
        if headers.opcode.is_rc() {
            headers.stamp.port = RC_PORTS | peer.port;
        }
        let envelope = Envelope {
            source: registers.local(),
            destination: peer.address,
            dscp: registers.get(if is_urgent { Register::FeedbackDscp } else { Register::DataDscp }) as u8,
            ecn: match (answers, packet.marked) {
                (true, _) => Ecn::NotCapable,
                (false, true) => Ecn::Congested,
                (false, false) => Ecn::Capable,
            },
        };
        let mut frame = headers.to_frame(&envelope, payload);
        if let Some(vlan) = vlan {
            vlan.insert(&mut frame);
        }
        frame
    }
}
