//! The receiver: what it acknowledges, and when.

use plait_fabric::sim::{Context, Incoming};

use super::{Ack, Header, Message, Nack, Nscc, Request};
use crate::arrivals::Arrivals;

/// An acknowledgement goes out at least once for this many bytes.
const COALESCING: u64 = 16_384;

#[derive(Debug, Default)]
pub(super) struct Receiver {
    arrivals: Arrivals,
    packets: u64,
    bytes: u64,
    unacknowledged_bytes: u64,
    /// A packet that asked for an acknowledgement gets a second one when the holes are filled.
    owes_ack: bool,
}

impl Receiver {
    /// Returns the answer, if one is due.
    pub fn receive(
        &mut self,
        context: &mut Context<'_, Nscc>,
        request: Request,
        packet: &Incoming<Header>,
    ) -> Option<Message> {
        let (entropy, is_marked) = (packet.port, packet.marked);
        let Request::Data { psn, wants_ack, .. } = request else {
            return Some(self.ack(request, entropy, is_marked, 0));
        };
        // The bitmap ends with this packet, unless the packet is of special interest: then it starts there.
        let trailing = psn.saturating_sub(63);
        if packet.trimmed && self.arrivals.holds(psn) {
            return Some(self.ack(request, entropy, false, trailing));
        } else if packet.trimmed {
            return Some(Message::Nack(Nack {
                psn,
                entropy,
                is_marked,
                at_last_hop: packet.trimmed_at_last_hop,
            }));
        }
        let is_new = self.arrivals.insert(psn);
        if is_new {
            context.place();
            if !self.count(context.flow().payload(psn) + context.flow().framing.header, wants_ack)
                && !is_marked
            {
                return None;
            }
        }
        self.unacknowledged_bytes = 0;
        Some(self.ack(
            request,
            entropy,
            is_marked,
            if is_marked || is_new && wants_ack { psn } else { trailing },
        ))
    }

    /// Counts a new packet. Returns whether an acknowledgement is due.
    fn count(&mut self, size: u32, wants_ack: bool) -> bool {
        self.packets += 1;
        self.bytes += u64::from(size);
        self.unacknowledged_bytes += u64::from(size);
        self.owes_ack |= wants_ack;
        let is_whole = self.packets == self.arrivals.cumulative() && std::mem::take(&mut self.owes_ack);
        wants_ack || is_whole || self.packets == 1 || self.unacknowledged_bytes >= COALESCING
    }

    fn ack(&self, cause: Request, entropy: u16, is_marked: bool, sack_base: u64) -> Message {
        let cumulative = self.arrivals.cumulative();
        let sack_base = sack_base.max(cumulative + 1);
        Message::Ack(Ack {
            cause,
            entropy,
            is_marked,
            cumulative,
            out_of_order: self.packets - cumulative,
            sack_base,
            sack: self.arrivals.bits(sack_base),
            received_bytes: self.bytes,
        })
    }
}
