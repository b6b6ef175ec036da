//! Counters over time, in bounded memory.

use crate::Time;

/// Running totals at one instant.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sample {
    /// Payload that has reached a receiver, of use or not.
    pub arrived_bytes: u64,
    /// Payload placed in memory.
    pub placed_bytes: u64,
    /// Messages or flows that have completed.
    pub completed: u64,
    /// Byte times of data that each path or spine has carried.
    pub carried: Vec<u64>,
}

/// Samples of a run that starts at time zero. As the run doubles in length, so does their stride.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct History {
    /// A whole number of cycles, since stopping inside one would change the order of its events.
    stride: Time,
    samples: Vec<(Time, Sample)>,
}

impl Default for History {
    fn default() -> Self {
        Self { stride: Time::from_ns(100), samples: vec![Default::default()] }
    }
}

impl History {
    /// The most samples that it keeps, beside the last.
    pub const CAPACITY: u64 = 1024;

    /// When it wants the next sample.
    pub fn due(&self) -> Time {
        self.stride * (self.end().0 / self.stride.0 + 1)
    }

    /// Takes a sample, if one is due.
    pub fn observe(&mut self, at: Time, sample: impl FnOnce() -> Sample) {
        if at < self.due() {
            return;
        }
        self.samples.push((at, sample()));
        while at.0 / self.stride.0 >= Self::CAPACITY {
            self.stride = self.stride * 2;
            self.samples.dedup_by_key(|(at, _)| at.0 / self.stride.0);
        }
    }

    /// Ends it with the final totals, in place of any samples from `at` on.
    pub fn close(&mut self, at: Time, sample: Sample) {
        self.samples.truncate(self.samples.partition_point(|(earlier, _)| *earlier < at).max(1));
        self.samples.push((at, sample));
    }

    /// The samples in order. The first is at time zero, and empty.
    pub fn samples(&self) -> &[(Time, Sample)] {
        &self.samples
    }

    /// The time of the last sample.
    pub fn end(&self) -> Time {
        self.samples.last().map_or(Time::ZERO, |(at, _)| *at)
    }

    /// How fast a count of bytes grew in each of some equal periods, in gigabits a second.
    pub fn gbps(&self, periods: usize, bytes: impl Fn(&Sample) -> u64) -> Vec<f64> {
        let period = self.end().0.max(1) as f64 / periods as f64;
        let total_after = |count: usize| {
            let time = period * count as f64;
            let after = self.samples.partition_point(|(at, _)| at.0 as f64 <= time);
            let [from, to] = [after - 1, after.min(self.samples.len() - 1)].map(|index| &self.samples[index]);
            let share = (time - from.0.0 as f64) / (to.0 - from.0).0.max(1) as f64;
            bytes(&from.1) as f64 + share * (bytes(&to.1) - bytes(&from.1)) as f64
        };
        (0..periods).map(|index| 8e3 * (total_after(index + 1) - total_after(index)) / period).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_run_keeps_few_samples_and_its_rates() {
        // 8 Gb/s for 100 ms, and then nothing for as long.
        let sample = |us: u64| Sample { placed_bytes: 1000 * us.min(100_000), ..Sample::default() };
        let mut history = History::default();
        (0..201_000).for_each(|us| history.observe(Time::from_us(us), || sample(us)));
        history.close(Time::from_us(200_000), sample(200_000));
        assert!((History::CAPACITY / 2..=History::CAPACITY).contains(&(history.samples().len() as u64)));
        let rates = history.gbps(4, |sample| sample.placed_bytes);
        assert_eq!(
            Vec::from_iter(rates.iter().map(|rate| (10.0 * rate).round() / 10.0)),
            [8.0, 8.0, 0.0, 0.0]
        );
    }
}
