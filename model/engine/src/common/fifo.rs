//! A queue whose head is a register.

use std::collections::VecDeque;

use super::level::Level;
use crate::Cycle;

/// Its users push and pop at most once a cycle.
#[derive(Debug)]
pub(crate) struct Fifo<T> {
    /// Each with the first cycle in which it can be the head.
    items: VecDeque<(Cycle, T)>,
    /// That cycle for the oldest item. Most cycles ask only this.
    head_at: Cycle,
    level: Level,
    depth: usize,
    slack: usize,
    /// Cycles to the head: if the queue is empty, and otherwise.
    latency: [Cycle; 2],
}

impl<T> Fifo<T> {
    pub fn new(depth: usize) -> Self {
        Self::with_slack(depth, 0)
    }

    /// A queue fed by a pipeline that can have `slack` items under way.
    pub fn with_slack(depth: usize, slack: usize) -> Self {
        Self {
            items: VecDeque::new(),
            head_at: Cycle::MAX,
            level: Level::default(),
            depth,
            slack,
            latency: [2; 2],
        }
    }

    /// The same with a further register before its head, to which an item that finds it empty goes straight.
    pub fn with_shortcut(self) -> Self {
        Self { latency: [1, 3], ..self }
    }

    /// A queue of one register.
    pub fn mailbox() -> Self {
        Self::new(1).with_shortcut()
    }

    pub fn has_room(&self, now: Cycle) -> bool {
        self.level.get(now) + self.slack < self.depth
    }

    pub fn level(&self, now: Cycle) -> usize {
        self.level.get(now)
    }

    /// Nothing is inside, not even on its way to the head.
    pub fn is_empty(&self, now: Cycle) -> bool {
        self.level.get(now) == 0
    }

    pub fn push(&mut self, now: Cycle, item: T) {
        debug_assert!(self.level.get(now) < self.depth, "push into a full queue");
        let ready = now + self.latency[usize::from(!self.is_empty(now))];
        self.items.push_back((ready, item));
        self.head_at = self.head_at.min(ready);
        self.level.raise(now, 1);
    }

    pub fn is_valid(&self, now: Cycle) -> bool {
        self.head_at <= now
    }

    pub fn head(&self, now: Cycle) -> Option<&T> {
        self.is_valid(now).then(|| &self.items[0].1)
    }

    pub fn head_mut(&mut self, now: Cycle) -> Option<&mut T> {
        self.is_valid(now).then(|| &mut self.items[0].1)
    }

    pub fn pop(&mut self, now: Cycle) -> Option<T> {
        self.pop_if(now, |_| true)
    }

    #[inline]
    pub fn pop_if(&mut self, now: Cycle, wanted: impl FnOnce(&T) -> bool) -> Option<T> {
        if !wanted(self.head(now)?) {
            return None;
        }
        self.head_at = self.items.get(1).map_or(Cycle::MAX, |&(at, _)| at);
        self.level.lower(now, 1);
        self.items.pop_front().map(|(_, item)| item)
    }
}
