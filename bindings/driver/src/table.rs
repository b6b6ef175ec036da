//! The driver's side of the engine's tables, with handles that cannot outlive their entries.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::Error;

/// An entry's number, and a serial that no other entry of any table has had.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Handle {
    pub index: u16,
    serial: u64,
}

#[derive(Debug)]
struct Slot<T> {
    entry: Option<(Handle, T)>,
    generation: u32,
}

/// Numbered entries. The number that has been free the longest is reused first.
#[derive(Debug)]
pub(crate) struct Table<T> {
    noun: &'static str,
    slots: Vec<Slot<T>>,
    free: VecDeque<u16>,
}

impl<T> Table<T> {
    pub fn new(noun: &'static str, len: u32, first_generation: u32) -> Self {
        let slots = (0..len).map(|_| Slot { entry: None, generation: first_generation }).collect();
        Self { noun, slots, free: (0..len).map(|index| index as u16).collect() }
    }

    /// The number that the next entry will get.
    pub fn vacancy(&self) -> Result<u16, Error> {
        self.free.front().copied().ok_or(Error::Exhausted(self.noun))
    }

    /// A count that differs from the last one given out for this number.
    pub fn next_generation(&mut self, index: u16) -> u32 {
        let generation = &mut self.slots[usize::from(index)].generation;
        *generation = generation.wrapping_add(1);
        *generation
    }

    pub fn insert(&mut self, value: T) -> Result<Handle, Error> {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        let index = self.free.pop_front().ok_or(Error::Exhausted(self.noun))?;
        let handle = Handle { index, serial: SERIALS.fetch_add(1, Ordering::Relaxed) };
        self.slots[usize::from(index)].entry = Some((handle, value));
        Ok(handle)
    }

    pub fn remove(&mut self, handle: Handle) -> Result<T, Error> {
        self.get(handle)?;
        self.free.push_back(handle.index);
        let entry = self.slots[usize::from(handle.index)].entry.take();
        entry.map(|(_, value)| value).ok_or(Error::Stale(self.noun))
    }

    pub fn get(&self, handle: Handle) -> Result<&T, Error> {
        match self.slots.get(usize::from(handle.index)).and_then(|slot| slot.entry.as_ref()) {
            Some((current, value)) if *current == handle => Ok(value),
            _ => Err(Error::Stale(self.noun)),
        }
    }

    pub fn get_mut(&mut self, handle: Handle) -> Result<&mut T, Error> {
        let noun = self.noun;
        match self.at(handle.index.into()) {
            Some((current, value)) if current == handle => Ok(value),
            _ => Err(Error::Stale(noun)),
        }
    }

    /// The entry that has this number now.
    pub fn at(&mut self, index: usize) -> Option<(Handle, &mut T)> {
        self.slots.get_mut(index)?.entry.as_mut().map(|(handle, value)| (*handle, value))
    }

    pub fn handles(&self) -> Vec<Handle> {
        self.slots.iter().filter_map(|slot| Some(slot.entry.as_ref()?.0)).collect()
    }
}
