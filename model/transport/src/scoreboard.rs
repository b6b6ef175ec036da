//! The sender's two bits for each outstanding PSN.
//!
//! | `flying` | `overdue` | The PSN is |
//! |---|---|---|
//! | 1 | 0 | young: sent in this round |
//! | 1 | 1 | old: sent before it |
//! | 0 | 1 | lost: to be sent again |
//! | 0 | 0 | acknowledged |

use plait_wire::Psn;

use crate::PsnBits;

#[derive(Clone, Debug, Default)]
pub(crate) struct Scoreboard {
    cumulative: Psn,
    outstanding: u32,
    flying: PsnBits,
    overdue: PsnBits,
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
        self.flying.count_ones() as u32
    }

    pub fn first_lost(&self) -> Option<Psn> {
        let lost = self.overdue & !self.flying;
        (!lost.is_zero()).then(|| self.cumulative + lost.trailing_zeros() as u32)
    }

    /// Records the sending of a lost PSN, or of the next.
    pub fn send(&mut self, psn: Psn) {
        let at = psn.ahead_of(self.cumulative);
        self.outstanding = self.outstanding.max(at + 1);
        self.flying.set_bit(at as usize, true);
        self.overdue.set_bit(at as usize, false);
    }

    /// Acknowledges the PSNs set in `received`, whose bit 63 is `psn`.
    pub fn acknowledge(&mut self, psn: Psn, received: u64) {
        let unacknowledged = !match psn.ahead_of(self.cumulative) {
            at if at >= self.outstanding => return,
            at if at < 63 => PsnBits::from(received >> (63 - at)),
            at => PsnBits::from(received) << (at - 63) as usize,
        };
        self.flying &= unacknowledged;
        self.overdue &= unacknowledged;
    }

    /// Declares a flying PSN lost; a young one only if `even_young`. Returns whether it did.
    pub fn lose(&mut self, psn: Psn, even_young: bool) -> bool {
        let at = psn.ahead_of(self.cumulative) as usize;
        let lost = self.flying.bit(at) && (even_young || self.overdue.bit(at));
        if lost {
            self.flying.set_bit(at, false);
            self.overdue.set_bit(at, true);
        }
        lost
    }

    /// Ends a round: old becomes lost, and young becomes old. Returns whether anything was lost.
    pub fn sweep(&mut self) -> bool {
        let old = self.flying & self.overdue;
        self.overdue |= self.flying;
        self.flying &= !old;
        !old.is_zero()
    }

    pub fn lose_all(&mut self) {
        self.overdue |= std::mem::take(&mut self.flying);
    }

    /// Forgets the oldest `count` PSNs.
    pub fn slide(&mut self, count: u32) {
        self.cumulative = self.cumulative + count;
        self.outstanding -= count;
        self.flying >>= count as usize;
        self.overdue >>= count as usize;
    }
}
