//! Events in the order of their times: a timing wheel with one bucket for each cycle of 4 ns.

use std::collections::BTreeMap;

use prefetch_index::prefetch_index;

use crate::Time;
use crate::switching::foresight::warm;

/// Picoseconds in a bucket.
const GRAIN: u64 = Time::CYCLE.0;
/// Buckets on the wheel. A frame's next hop is nearly always due within this many.
const BUCKETS: usize = 4096;
/// A bucket's storage is kept for the next if it is no larger than this, or was a quarter full.
const SMALL: usize = 64;

/// A queue of future events. Times are exact, but events due in the same cycle come out in the order
/// in which they went in. That spares all sorting.
#[derive(Debug)]
pub(crate) struct Agenda<E> {
    /// The number of the present bucket, its events, and how many of them have come out.
    cursor: u64,
    present: Vec<(Time, E)>,
    taken: usize,
    wheel: Box<[Vec<(Time, E)>; BUCKETS]>,
    occupied: [u64; BUCKETS / 64],
    /// Empty buckets, the warmest in the cache last.
    spare: Vec<Vec<(Time, E)>>,
    /// Events beyond the wheel, by bucket and order of arrival.
    distant: BTreeMap<(u64, u64), (Time, E)>,
    first_distant: u64,
    arrivals: u64,
}

impl<E: Copy> Agenda<E> {
    pub fn new() -> Self {
        Self {
            cursor: 0,
            present: Vec::new(),
            taken: 0,
            wheel: Box::new([const { Vec::new() }; BUCKETS]),
            occupied: [0; BUCKETS / 64],
            spare: Vec::new(),
            distant: BTreeMap::new(),
            first_distant: u64::MAX,
            arrivals: 0,
        }
    }

    #[inline(always)]
    pub fn push(&mut self, at: Time, event: E) {
        let bucket = at.0.div_ceil(GRAIN);
        if bucket.wrapping_sub(self.cursor + 1) < BUCKETS as u64 - 1 {
            let events = self.bucket(bucket);
            events.push((at, event));
            // The bucket is written to again long before this has gone cold.
            prefetch_index(&events[..], events.len() + 3);
        } else {
            self.push_off_the_wheel(bucket, at, event);
        }
    }

    pub fn next_time(&self) -> Option<Time> {
        let earliest = |events: &[(Time, E)]| events.iter().map(|&(at, _)| at).min();
        earliest(&self.present[self.taken..]).or_else(|| match self.next_bucket()? {
            next if next == self.first_distant => {
                self.distant.range(..=(next, u64::MAX)).map(|(_, &(at, _))| at).min()
            }
            next => earliest(&self.wheel[next as usize % BUCKETS]),
        })
    }

    /// The end of the cycle that it has reached.
    pub fn reached(&self) -> Time {
        Time(self.cursor * GRAIN)
    }

    /// How many events the present cycle has.
    #[inline]
    pub fn crowd(&self) -> usize {
        self.present.len()
    }

    /// The event that is likely to come out after this many others.
    #[inline(always)]
    pub fn ahead(&self, others: usize) -> Option<&E> {
        let index = self.taken + others;
        let following = || self.wheel[(self.cursor + 1) as usize % BUCKETS].get(index - self.present.len());
        self.present.get(index).or_else(following).map(|(_, event)| event)
    }

    /// The next event that is due by `until`.
    #[inline(always)]
    pub fn pop(&mut self, until: Time) -> Option<(Time, E)> {
        if self.present.get(self.taken).is_none_or(|&(at, _)| at > until) {
            self.bring_forward(until)?;
        }
        self.taken += 1;
        Some(self.present[self.taken - 1])
    }

    /// Makes an event that is due by `until` the next to come out, if there is one.
    fn bring_forward(&mut self, until: Time) -> Option<()> {
        if self.taken == self.present.len() {
            let next = self.next_bucket().filter(|&next| next <= until.0.div_ceil(GRAIN))?;
            self.turn_to(next);
        }
        let waiting = &mut self.present[self.taken..];
        let due = waiting.iter().position(|&(at, _)| at <= until)?;
        if due > 0 {
            waiting[..=due].rotate_right(1);
        }
        Some(())
    }

    fn turn_to(&mut self, bucket: u64) {
        self.cursor = bucket;
        while self.first_distant < bucket + BUCKETS as u64 {
            if let Some(((near, _), event)) = self.distant.pop_first() {
                self.bucket(near).push(event);
            }
            self.first_distant = self.distant.first_key_value().map_or(u64::MAX, |(&(first, _), _)| first);
        }
        let index = bucket as usize % BUCKETS;
        self.occupied[index / 64] &= !(1 << (index % 64));
        let mut used = std::mem::replace(&mut self.present, std::mem::take(&mut self.wheel[index]));
        if used.capacity() <= SMALL.max(4 * used.len()) {
            used.clear();
            self.spare.push(used);
        }
        self.taken = 0;
        (0..4).for_each(|line| warm(&self.wheel[(index + 2) % BUCKETS], 2 * line));
    }

    #[inline(always)]
    fn bucket(&mut self, bucket: u64) -> &mut Vec<(Time, E)> {
        let index = bucket as usize % BUCKETS;
        if self.wheel[index].is_empty() {
            self.occupied[index / 64] |= 1 << (index % 64);
            self.wheel[index] = self.spare.pop().unwrap_or_default();
        }
        &mut self.wheel[index]
    }

    #[cold]
    fn push_off_the_wheel(&mut self, bucket: u64, at: Time, event: E) {
        if bucket <= self.cursor {
            return self.present.push((at, event));
        }
        self.arrivals += 1;
        self.distant.insert((bucket, self.arrivals), (at, event));
        self.first_distant = self.first_distant.min(bucket);
    }

    /// The first bucket after the present one that holds an event.
    fn next_bucket(&self) -> Option<u64> {
        let mut bucket = self.cursor + 1;
        while bucket < self.cursor + BUCKETS as u64 {
            let index = bucket as usize % BUCKETS;
            match self.occupied[index / 64] >> (index % 64) {
                0 => bucket += (64 - index % 64) as u64,
                bits => return Some(bucket + u64::from(bits.trailing_zeros())),
            }
        }
        (!self.distant.is_empty()).then_some(self.first_distant)
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn events_come_out_by_cycle_and_then_by_arrival() {
        let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(1);
        let (mut agenda, mut expected, mut now) = (Agenda::new(), BTreeMap::new(), 0);
        for number in 0..50_000 {
            let reach = [3, 200, 4_100, 100_000][rng.random_range(0..4)] * GRAIN;
            let at = Time(now + rng.random_range(0..reach));
            agenda.push(at, number);
            expected.insert((at.0.div_ceil(GRAIN), number), at);
            if rng.random_ratio(1, 8) {
                assert_eq!(agenda.next_time(), expected.values().min().copied());
                now += rng.random_range(0..reach / GRAIN) * GRAIN;
                while let Some((at, number)) = agenda.pop(Time(now)) {
                    assert_eq!(expected.pop_first(), Some(((at.0.div_ceil(GRAIN), number), at)));
                }
                assert!(expected.values().all(|&at| at > Time(now)));
            }
        }
    }

    #[test]
    fn limit_inside_a_cycle_is_kept() {
        let mut agenda = Agenda::new();
        agenda.push(Time(5_900), 'b');
        agenda.push(Time(5_100), 'a');
        assert_eq!([agenda.pop(Time(5_500)), agenda.pop(Time(5_500))], [Some((Time(5_100), 'a')), None]);
        assert_eq!(agenda.pop(Time(u64::MAX)), Some((Time(5_900), 'b')));
    }
}
