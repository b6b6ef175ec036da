//! A word on which one QP's atomics work.

use std::collections::VecDeque;

use crate::Fault;
use crate::failure::require;

/// Atomics execute in order and once each, so the values that the word will take are known as they are
/// posted. It must take those, and no others.
#[derive(Debug)]
pub(crate) struct Word {
    value: u64,
    /// The values to come, each with the request that brings it.
    changes: VecDeque<(u64, u64)>,
}

impl Word {
    pub fn new(value: u64) -> Self {
        Self { value, changes: VecDeque::new() }
    }

    /// What memory holds now.
    pub fn bytes(&self) -> [u8; 8] {
        self.value.to_le_bytes()
    }

    /// What the next atomic to be posted will find.
    pub fn last_value(&self) -> u64 {
        self.changes.back().map_or(self.value, |&(_, value)| value)
    }

    /// Notes the value that a new request will leave.
    pub fn expect(&mut self, id: u64, value: u64) {
        self.changes.extend((value != self.last_value()).then_some((id, value)));
    }

    /// Takes a DMA write. A compare-and-swap that finds another value may write that back.
    pub fn land(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        let torn = |_| Fault::Memory(format!("a DMA write to an atomic's word has {} bytes", bytes.len()));
        let (old, new) = (self.value, u64::from_le_bytes(bytes.try_into().map_err(torn)?));
        let is_next = self.changes.front().is_some_and(|&(_, next)| next == new);
        require!(
            is_next || new == old,
            Memory,
            "a word went from {old:#x} to {new:#x}, as no atomic was due to"
        );
        self.changes.drain(..usize::from(is_next));
        self.value = new;
        Ok(())
    }

    /// Checks that a request which has completed has had its effect.
    pub fn confirm(&self, id: u64) -> Result<(), Fault> {
        let is_done = self.changes.front().is_none_or(|&(next, _)| next > id);
        require!(is_done, Completion, "atomic {id} completed before its word had changed");
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Holds 10. Request 0 makes it 15, request 1 leaves it alone, and request 2 makes it 22.
    fn word() -> Word {
        let mut word = Word::new(10);
        (0..).zip([15, 15, 22]).for_each(|(id, value)| word.expect(id, value));
        word
    }

    fn land(values: &[u64]) -> Result<Word, Fault> {
        let mut word = word();
        values.iter().try_for_each(|value| word.land(&value.to_le_bytes())).map(|()| word)
    }

    #[test]
    fn atomic_that_is_repeated_skipped_or_torn_is_reported() {
        assert!(land(&[15, 22]).is_ok() && land(&[15, 15, 22]).is_ok());
        for values in [&[15, 20][..], &[22], &[15, 22, 15], &[15, 22, 29]] {
            assert!(land(values).is_err(), "{values:?}");
        }
        assert!(word().land(&[15, 0, 0, 0]).is_err());
    }

    #[test]
    fn atomic_may_complete_only_after_its_change() {
        assert!(word().confirm(0).is_err());
        assert_eq!([0, 1, 2].map(|id| land(&[15]).unwrap().confirm(id).is_ok()), [true, true, false]);
    }
}
