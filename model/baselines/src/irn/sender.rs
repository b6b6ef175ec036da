//! IRN's choice of the next packet: a lost one, or else a new one that the window allows.

use crate::arrivals::Arrivals;

#[derive(Debug)]
pub(super) struct Sender {
    packets: u64,
    window: u64,
    acked: Arrivals,
    /// The first packet that was never sent.
    fresh: u64,
    /// The first packet without an ACK is taken for lost, whether or not a later one has overtaken it.
    is_head_lost: bool,
    recovery: Option<Recovery>,
}

#[derive(Clone, Copy, Debug)]
struct Recovery {
    /// The holes before this have been resent once, and only a timeout resends them again.
    resent: u64,
    /// It is over when all packets before this have their ACK.
    end: u64,
}

impl Sender {
    pub fn new(packets: u64, window: u64) -> Self {
        Self { packets, window, acked: Arrivals::default(), fresh: 0, is_head_lost: false, recovery: None }
    }

    pub fn is_done(&self) -> bool {
        self.acked.cumulative() == self.packets
    }

    /// Packets from the first without an ACK to the last sent.
    pub fn in_flight(&self) -> u64 {
        self.fresh - self.acked.cumulative()
    }

    /// The packet that it would send now.
    #[inline]
    pub fn next(&self) -> Option<u64> {
        if self.is_head_lost {
            return Some(self.acked.cumulative());
        }
        let hole = self.recovery.and_then(|recovery| self.acked.hole(recovery.resent));
        hole.or((self.fresh < self.packets && self.in_flight() < self.window).then_some(self.fresh))
    }

    #[inline]
    pub fn send(&mut self) -> Option<u64> {
        let number = self.next()?;
        if number == self.fresh {
            self.fresh += 1;
        } else {
            self.is_head_lost = false;
            self.recovery = Some(Recovery { resent: number + 1, end: self.fresh });
        }
        Some(number)
    }

    /// Takes an ACK, or a NACK with the packet that came `early`.
    #[inline]
    pub fn acknowledge(&mut self, cumulative: u64, early: Option<u64>) {
        let has_advanced = self.acked.advance(cumulative);
        let is_gap = early.is_some_and(|number| {
            self.acked.insert(number);
            number > self.acked.cumulative()
        });
        let head = self.acked.cumulative();
        self.recovery.take_if(|recovery| head >= recovery.end);
        self.is_head_lost = match self.recovery {
            Some(recovery) if has_advanced => head >= recovery.resent,
            Some(_) => self.is_head_lost,
            None => !has_advanced && (is_gap || self.is_head_lost),
        };
    }

    pub fn time_out(&mut self) {
        self.is_head_lost = self.in_flight() > 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sends(sender: &mut Sender) -> Vec<u64> {
        std::iter::from_fn(|| sender.send()).collect()
    }

    /// Has sent packets 0 to 7, which fill its window.
    fn sender() -> Sender {
        let mut sender = Sender::new(100, 8);
        assert_eq!(sends(&mut sender), Vec::from_iter(0..8));
        sender
    }

    #[test]
    fn each_overtaken_packet_is_resent_once_until_a_timeout() {
        let mut sender = sender();
        [1, 4].into_iter().for_each(|early| sender.acknowledge(0, Some(early)));
        assert_eq!(sends(&mut sender), [0, 2, 3]);
        sender.acknowledge(0, Some(6));
        assert_eq!(sends(&mut sender), [5]);
        sender.acknowledge(0, Some(2));
        sender.time_out();
        assert_eq!(sends(&mut sender), [0, 3, 5]);
    }

    #[test]
    fn a_partial_ack_resends_the_new_head_ahead_of_new_data() {
        let mut sender = sender();
        sender.acknowledge(0, Some(1));
        assert_eq!(sends(&mut sender), [0]);
        sender.acknowledge(2, None);
        assert_eq!(sends(&mut sender), [2, 8, 9]);
    }

    #[test]
    fn a_late_packet_that_arrives_before_its_resend_is_not_resent() {
        let mut sender = sender();
        sender.acknowledge(0, Some(1));
        sender.acknowledge(2, None);
        assert_eq!(sends(&mut sender), [8, 9]);
    }
}
