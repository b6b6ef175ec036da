//! A table that forgets what has not been touched for a while.

use std::hash::Hash;

use plait_fabric::Time;
use rustc_hash::FxHashMap;

/// A table this small is never swept.
const SMALL: usize = 256;

/// Expired entries are swept out whenever the table has doubled, so its size follows the live ones.
#[derive(Debug)]
pub(super) struct Table<K, V> {
    /// Each with the last instant of its life.
    entries: FxHashMap<K, (Time, V)>,
    lifetime: Time,
    sweep_at: usize,
}

impl<K: Hash + Eq, V> Table<K, V> {
    pub fn new(lifetime: Time) -> Self {
        Self { entries: FxHashMap::default(), lifetime, sweep_at: SMALL }
    }

    /// A live entry. This does not prolong its life.
    #[inline]
    pub fn get(&mut self, now: Time, key: &K) -> Option<&mut V> {
        self.entries.get_mut(key).filter(|(until, _)| now <= *until).map(|(_, value)| value)
    }

    /// A live entry or else a new one, with a whole lifetime ahead of it.
    #[inline]
    pub fn touch(&mut self, now: Time, key: K, mut new: impl FnMut() -> V) -> &mut V {
        if self.entries.len() >= self.sweep_at {
            self.sweep(now);
        }
        let (until, value) = self.entries.entry(key).or_insert_with(|| (now, new()));
        if std::mem::replace(until, now + self.lifetime) < now {
            *value = new();
        }
        value
    }

    #[cold]
    fn sweep(&mut self, now: Time) {
        self.entries.retain(|_, (until, _)| now <= *until);
        self.sweep_at = SMALL.max(2 * self.entries.len());
        self.entries.shrink_to(2 * self.sweep_at);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_lives_for_as_long_as_it_is_touched() {
        let mut table = Table::new(Time(10));
        let values = [0, 10, 20, 31].map(|now| *table.touch(Time(now), "key", || now));
        assert_eq!(values, [0, 0, 0, 31]);
        assert_eq!([41, 42].map(|now| table.get(Time(now), &"key").copied()), [Some(31), None]);
    }

    #[test]
    fn memory_follows_the_live_entries() {
        let mut table = Table::new(Time(1000));
        for key in 0..100_000 {
            table.touch(Time(key), key, || ());
            assert!(table.entries.len() <= 2002);
            assert!(table.get(Time(key), &key.saturating_sub(1000)).is_some());
        }
    }
}
