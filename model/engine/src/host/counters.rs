//! The event counters.

use plait_wire::host::{Counter, CounterSet};

/// An event shows two cycles after it happens.
#[derive(Debug)]
pub(crate) struct Counters {
    totals: [u32; Counter::ALL.len()],
    last_cycle: CounterSet,
}

impl Counters {
    pub fn new() -> Self {
        Self { totals: [0; Counter::ALL.len()], last_cycle: CounterSet::default() }
    }

    pub fn read(&self, address: u16) -> Option<u32> {
        Counter::at(address).map(|counter| self.totals[counter as usize])
    }

    /// Ends a cycle in which these things happened.
    pub fn tick(&mut self, counts: CounterSet) {
        for counter in std::mem::replace(&mut self.last_cycle, counts).iter() {
            self.totals[counter as usize] = self.totals[counter as usize].wrapping_add(1);
        }
    }
}
