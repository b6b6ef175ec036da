//! What a frame counts as, in the network's queues and in its statistics.

use std::collections::HashMap;

use plait_fabric::Kind;
use plait_transport::MAX_SPAN;
use plait_wire::{Headers, Operation, Psn, QpId};

/// Data is what carries a message: the packets of a WRITE or a SEND, the responses to a READ, and the
/// request of an atomic. Feedback and CNPs have queues of their own. The rest shares the data's.
pub(crate) fn kind(headers: &Headers) -> Kind {
    use Operation::*;
    match headers.opcode.operation() {
        Write | Send | ReadResponse | CompareSwap | FetchAdd => Kind::Data,
        Feedback | Cnp => Kind::Feedback,
        _ => Kind::Probe,
    }
}

/// A space of PSNs: the sending NIC, the QP at the other end with its epoch, and whether they are responses.
type Space = (usize, QpId, u8, bool);

/// Tells data packets that have been sent before from new ones.
#[derive(Debug, Default)]
pub(crate) struct Repeats {
    /// The latest PSN sent with each remainder of [`MAX_SPAN`].
    latest: HashMap<Space, Vec<Option<Psn>>>,
}

impl Repeats {
    /// Notes a data packet, and says whether it is a repeat.
    pub fn note(&mut self, nic: usize, &Headers { opcode, qp, epoch, psn, stamp, .. }: &Headers) -> bool {
        let is_response = opcode.operation().is_response();
        // RC has no such flag, and a response has its request's, though the first request may have been lost.
        if !opcode.is_rc() && !is_response {
            return stamp.resend;
        }
        let space = self.latest.entry((nic, qp, epoch, is_response));
        let latest =
            &mut space.or_insert_with(|| vec![None; MAX_SPAN as usize])[(psn.get() % MAX_SPAN) as usize];
        let is_new = latest.is_none_or(|latest| latest.is_before(psn));
        *latest = if is_new { Some(psn) } else { *latest };
        !is_new
    }
}

#[cfg(test)]
mod tests {
    use plait_wire::Opcode;

    use super::*;

    #[test]
    fn response_is_a_repeat_only_the_second_time_in_any_order_and_across_the_wrap() {
        let (mut repeats, opcode) = (Repeats::default(), Opcode::multipath(Operation::ReadResponse, false));
        let mut note = |nic, steps| {
            let psn = Psn::new(Psn::SPACE - 2) + steps;
            repeats.note(nic, &Headers { opcode: opcode.unwrap(), psn, ..Headers::default() })
        };
        let notes = [3, 0, 3, MAX_SPAN, 0, MAX_SPAN].map(|steps| note(0, steps));
        assert_eq!(notes, [false, false, true, false, true, true]);
        assert!(!note(1, 3));
    }
}
