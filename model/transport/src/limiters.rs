//! The rate limiters of a QP's path slots. An idle slot saves up one share of time for a burst.
//!
//! The RTL counts each slot's debt down. This keeps the time at which it is paid, which comes to the same.

use plait_wire::Ticks;

use crate::MAX_SLOTS;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Limiters {
    /// Ticks since the QP connected.
    now: i64,
    ready_at: [i64; MAX_SLOTS],
}

impl Limiters {
    pub fn elapse(&mut self, ticks: Ticks) {
        self.now += i64::from(ticks);
    }

    pub fn allows(&self, slot: u8) -> bool {
        self.ready_at[usize::from(slot)] <= self.now
    }

    pub fn charge(&mut self, slot: u8, gap: Ticks, share: Ticks) {
        let ready_at = &mut self.ready_at[usize::from(slot)];
        *ready_at = (*ready_at).max(self.now - i64::from(share)) + i64::from(gap);
    }
}
