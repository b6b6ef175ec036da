//! The sender's two bits for each outstanding PSN.
//!
//! | `flying` | `overdue` | The PSN is |
//! |---|---|---|
//! | 1 | 0 | young: sent in this round |
//! | 1 | 1 | old: sent before it |
//! | 0 | 1 | lost: to be sent again |
//! | 0 | 0 | acknowledged |

use plait_wire::Psn;

use crate::Answer;
use crate::bits::PsnBits;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Scoreboard {
    cumulative: Psn,
    outstanding: u32,
    flying: PsnBits,
    overdue: PsnBits,
    /// How many PSNs are flying, and how many are lost. The RTL counts them afresh each time.
    in_flight: u32,
    lost: u32,
}

impl Scoreboard {
    pub fn new(first: Psn) -> Self {
        Self { cumulative: first, ..Self::default() }
    }

    /// The oldest PSN that is not acknowledged.
    pub fn cumulative(&self) -> Psn {
        self.cumulative
    }

    /// The first PSN that has never been sent.
    pub fn next(&self) -> Psn {
        self.cumulative + self.outstanding
    }

    pub fn outstanding(&self) -> u32 {
        self.outstanding
    }

    pub fn is_outstanding(&self, psn: Psn) -> bool {
        psn.ahead_of(self.cumulative) < self.outstanding
    }

    pub fn was_sent(&self, psn: Psn) -> bool {
        psn.is_before(self.cumulative) || self.is_outstanding(psn)
    }

    /// Packets that are thought to be in the network.
    pub fn flying(&self) -> u32 {
        self.in_flight
    }

    /// How far feedback moves the cumulative PSN, unless it names a PSN that was never sent.
    #[inline]
    pub fn advance_for(&self, answer: &Answer) -> Option<u32> {
        let cumulative = answer.feedback.cumulative;
        let advance =
            if cumulative.is_before(self.cumulative) { 0 } else { cumulative.ahead_of(self.cumulative) };
        (advance <= self.outstanding && self.was_sent(answer.psn)).then_some(advance)
    }

    pub fn has_lost(&self) -> bool {
        self.lost > 0
    }

    #[inline]
    pub fn first_lost(&self) -> Option<Psn> {
        (self.lost > 0).then(|| self.cumulative + (self.overdue & !self.flying).first())
    }

    /// Records the sending of a lost PSN, or of the next.
    #[inline]
    pub fn send(&mut self, psn: Psn) {
        let at = psn.ahead_of(self.cumulative);
        self.lost -= u32::from(at < self.outstanding);
        self.in_flight += 1;
        self.outstanding = self.outstanding.max(at + 1);
        self.flying.set(at, true);
        self.overdue.set(at, false);
    }

    /// Acknowledges the PSNs set in `received`, whose bit 63 is `psn`.
    #[inline]
    pub fn acknowledge(&mut self, psn: Psn, received: u64) {
        let at = psn.ahead_of(self.cumulative);
        if at < self.outstanding {
            self.in_flight -= self.flying.clear_ending_at(at, received);
            self.overdue.clear_ending_at(at, received);
            self.recount_if(self.lost > 0);
        }
    }

    /// Declares a flying PSN lost; a young one only if `even_young`. Returns whether it did.
    pub fn lose(&mut self, psn: Psn, even_young: bool) -> bool {
        let at = psn.ahead_of(self.cumulative);
        let lost = self.flying.get(at) && (even_young || self.overdue.get(at));
        if lost {
            self.flying.set(at, false);
            self.overdue.set(at, true);
            (self.in_flight, self.lost) = (self.in_flight - 1, self.lost + 1);
        }
        lost
    }

    /// Ends a round: old becomes lost, and young becomes old. Returns whether anything was lost.
    pub fn sweep(&mut self) -> bool {
        let old = self.flying & self.overdue;
        (self.overdue, self.flying) = (self.overdue | self.flying, self.flying & !old);
        self.recount_if(!old.is_empty());
        !old.is_empty()
    }

    pub fn lose_all(&mut self) {
        self.overdue = self.overdue | std::mem::take(&mut self.flying);
        self.recount_if(true);
    }

    /// Forgets the oldest `count` PSNs.
    #[inline]
    pub fn slide(&mut self, count: u32) {
        if count > 0 {
            let were_acknowledged = self.lost == 0 && self.flying.first() >= count;
            self.cumulative = self.cumulative + count;
            self.outstanding -= count;
            (self.flying, self.overdue) = (self.flying >> count, self.overdue >> count);
            self.recount_if(!were_acknowledged);
        }
    }

    #[inline]
    fn recount_if(&mut self, is_stale: bool) {
        if is_stale {
            (self.in_flight, self.lost) = (self.flying.count(), (self.overdue & !self.flying).count());
        }
    }
}
