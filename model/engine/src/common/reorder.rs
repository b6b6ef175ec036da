//! DMA tags, and the items they stand for.

use std::collections::VecDeque;

use super::level::Level;
use crate::Cycle;

const LATENCY: Cycle = 2;

#[derive(Debug)]
struct Slot<T> {
    item: T,
    ready_at: Cycle,
    failed: bool,
}

/// Returns items in order, however their transfers end. Tags that are not open are ignored.
#[derive(Debug)]
pub(crate) struct Reorder<T> {
    slots: VecDeque<Slot<T>>,
    level: Level,
    tags: usize,
    first_tag: usize,
    /// Items popped so far.
    popped: usize,
}

impl<T> Reorder<T> {
    pub fn new(tags: usize, first_tag: usize) -> Self {
        Self { slots: VecDeque::new(), level: Level::default(), tags, first_tag, popped: 0 }
    }

    pub fn has_room(&self, now: Cycle) -> bool {
        self.level.get(now) < self.tags
    }

    pub fn is_empty(&self, now: Cycle) -> bool {
        self.level.get(now) == 0
    }

    /// Returns the item's tag.
    pub fn open(&mut self, now: Cycle, item: T) -> u8 {
        let tag = self.first_tag + (self.popped + self.slots.len()) % self.tags;
        self.slots.push_back(Slot { item, ready_at: Cycle::MAX, failed: false });
        self.level.raise(now, 1);
        tag as u8
    }

    pub fn item(&mut self, tag: u8) -> Option<&mut T> {
        self.slot(tag).map(|slot| &mut slot.item)
    }

    pub fn end(&mut self, now: Cycle, tag: u8, failed: bool) {
        if let Some(slot) = self.slot(tag) {
            (slot.ready_at, slot.failed) = (now + LATENCY, failed);
        }
    }

    /// The oldest item, if its transfer has ended, and whether that failed.
    pub fn head(&self, now: Cycle) -> Option<(&T, bool)> {
        self.slots.front().filter(|slot| slot.ready_at <= now).map(|slot| (&slot.item, slot.failed))
    }

    #[inline]
    pub fn pop(&mut self, now: Cycle) -> Option<(T, bool)> {
        self.head(now)?;
        self.popped += 1;
        self.level.lower(now, 1);
        self.slots.pop_front().map(|slot| (slot.item, slot.failed))
    }

    fn slot(&mut self, tag: u8) -> Option<&mut Slot<T>> {
        let number = usize::from(tag).checked_sub(self.first_tag).filter(|&number| number < self.tags)?;
        self.slots.get_mut(number.wrapping_sub(self.popped) & (self.tags - 1))
    }
}
