//! A count in a register.

use crate::Cycle;

/// A count whose changes show in the next cycle.
#[derive(Clone, Debug, Default)]
pub(super) struct Level {
    before: usize,
    after: usize,
    /// The first cycle in which `after` shows.
    settles: Cycle,
}

impl Level {
    pub fn get(&self, now: Cycle) -> usize {
        if now < self.settles { self.before } else { self.after }
    }

    pub fn raise(&mut self, now: Cycle, by: usize) {
        *self = Self { before: self.get(now), after: self.after + by, settles: now + 1 };
    }

    pub fn lower(&mut self, now: Cycle, by: usize) {
        *self = Self { before: self.get(now), after: self.after - by, settles: now + 1 };
    }
}
