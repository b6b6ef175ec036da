//! A pipeline that cannot stall.

use std::collections::VecDeque;

use crate::Cycle;

/// Gives each item back a fixed number of cycles after it is put on.
#[derive(Debug)]
pub(crate) struct Conveyor<T> {
    items: VecDeque<(Cycle, T)>,
    cycles: Cycle,
}

impl<T> Conveyor<T> {
    pub fn new(cycles: usize) -> Self {
        Self { items: VecDeque::new(), cycles: cycles as Cycle }
    }

    pub fn put(&mut self, now: Cycle, item: T) {
        self.items.push_back((now + self.cycles, item));
    }

    /// The item that arrives in this cycle. Call it in every cycle.
    #[inline]
    pub fn take(&mut self, now: Cycle) -> Option<T> {
        if self.items.front()?.0 != now {
            return None;
        }
        self.items.pop_front().map(|(_, item)| item)
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }
}
