//! The choice of each packet's entropy value.

use std::collections::VecDeque;

use plait_fabric::Time;
use rand::Rng;

use super::PathChoice;

const VALUES: u16 = 64;
const MOST_PENALTY: u8 = 15;
const RING: usize = 8;
const FREEZE: Time = Time::from_us(10_000);
/// How many random values REPS tries when it thaws.
const EXPLORATION: u8 = 16;

/// What became of a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum News {
    Unmarked,
    Marked,
    Trimmed,
    /// It timed out, and congestion is the likely cause.
    Dropped,
    /// It timed out, and its path may have failed.
    Vanished,
}

#[derive(Debug)]
pub(super) struct Paths {
    /// The flow's first UDP source port.
    first: u16,
    chooser: Chooser,
}

#[derive(Debug)]
enum Chooser {
    Mixed(Mixed),
    Reps(Reps),
}

impl Paths {
    pub fn new(choice: PathChoice, rng: &mut impl Rng) -> Self {
        let chooser = match choice {
            PathChoice::Mixed => Chooser::Mixed(Mixed {
                good: VecDeque::new(),
                penalties: [0; VALUES as usize],
                step: 0,
                shuffle: 0,
            }),
            PathChoice::Reps => Chooser::Reps(Reps::default()),
        };
        Self { first: rng.random::<u16>() / VALUES * VALUES, chooser }
    }

    pub fn choose(&mut self, rng: &mut impl Rng) -> u16 {
        let value = match &mut self.chooser {
            Chooser::Mixed(mixed) => mixed.choose(rng),
            Chooser::Reps(reps) => reps.choose().unwrap_or_else(|| rng.random_range(0..VALUES)),
        };
        self.first + value
    }

    pub fn learn(&mut self, now: Time, entropy: u16, news: News) {
        match &mut self.chooser {
            Chooser::Mixed(mixed) => mixed.learn(entropy % VALUES, news),
            Chooser::Reps(reps) => reps.learn(now, entropy % VALUES, news),
        }
    }
}

#[derive(Debug)]
struct Mixed {
    good: VecDeque<u16>,
    penalties: [u8; VALUES as usize],
    /// The values are walked in the order of `step ^ shuffle`, with a new `shuffle` for each lap.
    step: u16,
    shuffle: u16,
}

impl Mixed {
    fn choose(&mut self, rng: &mut impl Rng) -> u16 {
        if let Some(value) = self.good.pop_front() {
            return value;
        }
        let mut value = self.walk(rng);
        if let Some(less) = self.penalties[usize::from(value)].checked_sub(1) {
            self.penalties[usize::from(value)] = less;
            for _ in 0..VALUES {
                value = self.walk(rng);
                if self.penalties[usize::from(value)] == 0 {
                    break;
                }
            }
        }
        value
    }

    fn walk(&mut self, rng: &mut impl Rng) -> u16 {
        if self.step == 0 {
            self.shuffle = rng.random_range(0..VALUES);
        }
        let value = self.step ^ self.shuffle;
        self.step = (self.step + 1) % VALUES;
        value
    }

    fn learn(&mut self, value: u16, news: News) {
        let more = match news {
            News::Unmarked => return self.good.push_back(value),
            News::Marked => 1,
            News::Trimmed => 4,
            News::Dropped | News::Vanished => MOST_PENALTY,
        };
        let penalty = &mut self.penalties[usize::from(value)];
        *penalty = MOST_PENALTY.min(*penalty + more);
    }
}

#[derive(Debug, Default)]
struct Reps {
    /// The last values that came back unmarked, of which the newest `fresh` have not been used again.
    ring: VecDeque<u16>,
    fresh: usize,
    /// While it is frozen it tries nothing new, and goes round the ring.
    frozen_until: Option<Time>,
    cursor: usize,
    to_explore: u8,
}

impl Reps {
    /// `None` asks for a random value.
    fn choose(&mut self) -> Option<u16> {
        if self.to_explore > 0 {
            self.to_explore -= 1;
            return None;
        } else if self.frozen_until.is_some() {
            self.cursor = (self.cursor + 1).checked_rem(self.ring.len())?;
            return Some(self.ring[self.cursor]);
        }
        self.fresh = self.fresh.checked_sub(1)?;
        Some(self.ring[self.ring.len() - 1 - self.fresh])
    }

    fn learn(&mut self, now: Time, value: u16, news: News) {
        match self.frozen_until {
            None if news == News::Vanished && self.to_explore == 0 => self.frozen_until = Some(now + FREEZE),
            Some(end) if now > end => *self = Self { to_explore: EXPLORATION, ..Self::default() },
            _ => {}
        }
        if news == News::Unmarked {
            if self.ring.len() == RING {
                self.ring.pop_front();
            }
            self.ring.push_back(value);
            self.fresh = RING.min(self.fresh + 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_pcg::Pcg64Mcg;

    use super::*;

    fn choices(choice: PathChoice, news: &[(u16, News)], count: usize) -> Vec<u16> {
        let rng = &mut Pcg64Mcg::seed_from_u64(1);
        let mut paths = Paths::new(choice, rng);
        news.iter().for_each(|&(value, news)| paths.learn(Time::ZERO, value, news));
        (0..count).map(|_| paths.choose(rng) % VALUES).collect()
    }

    #[test]
    fn mixed_reuses_a_good_value_and_then_walks_all_that_have_no_penalty() {
        let mut values = choices(PathChoice::Mixed, &[(7, News::Trimmed), (9, News::Unmarked)], 64);
        assert_eq!(values.remove(0), 9);
        values.sort_unstable();
        assert_eq!(values, Vec::from_iter((0..VALUES).filter(|&value| value != 7)));
    }

    #[test]
    fn reps_reuses_the_last_eight_good_values_oldest_first() {
        let news = Vec::from_iter((0..10).map(|value| (value, News::Unmarked)).chain([(50, News::Marked)]));
        assert_eq!(choices(PathChoice::Reps, &news, 8), [2, 3, 4, 5, 6, 7, 8, 9]);
    }

    #[test]
    fn frozen_reps_keeps_to_the_values_it_knows() {
        let news = [(1, News::Unmarked), (2, News::Unmarked), (3, News::Vanished)];
        assert_eq!(choices(PathChoice::Reps, &news, 6), [2, 1, 2, 1, 2, 1]);
    }
}
