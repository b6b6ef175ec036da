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
    /// The fewest cycles from one pop to the next.
    spacing: Cycle,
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
            spacing: 1,
        }
    }

    /// The same with a further register before its head.
    pub fn registered(self) -> Self {
        Self { latency: [3; 2], ..self }
    }

    /// The same with that register, to which an item that finds the queue empty goes straight.
    pub fn with_shortcut(self) -> Self {
        Self { latency: [1, 3], ..self }
    }

    /// The same, for a user that looks at the head for a cycle before it may pop it. An item that takes the
    /// shortcut is looked at on its way.
    pub fn previewed(self) -> Self {
        Self {
            latency: self.latency.map(|cycles| if cycles > 1 { cycles + 1 } else { 1 }),
            spacing: 2,
            ..self
        }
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
        if self.items.len() == 1 {
            self.head_at = ready;
        }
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
        self.head_at = self.items.get(1).map_or(Cycle::MAX, |&(at, _)| at.max(now + self.spacing));
        self.level.lower(now, 1);
        self.items.pop_front().map(|(_, item)| item)
    }
}
