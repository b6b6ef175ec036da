//! What the processes of one `plait exec` did, in simulated time.

use std::collections::BTreeMap;
use std::ops::Range;

use plait_wire::TICK_NS;
use serde::{Deserialize, Serialize};

/// Counts, and times in cycles of the network's clock.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tally {
    /// Processes that had a NIC.
    pub nics: usize,
    /// Requests that succeeded, signalled or not.
    pub requests: u64,
    /// Requests that failed or were flushed.
    pub failed_requests: u64,
    /// The payload of those that succeeded.
    pub bytes: u64,
    /// Receives that succeeded.
    pub receives: u64,
    /// Bytes that the NICs wrote to registered memory.
    pub arrived_bytes: u64,
    /// Data packets that the NICs sent for the first time.
    pub data_packets: u64,
    /// Those that they sent again.
    pub retransmits: u64,
    /// Timeouts of their QPs.
    pub timeouts: u64,
    /// From the posting of the first request that succeeded to the completion of the last.
    working: Option<Range<u64>>,
    /// How many requests took each number of cycles.
    latencies: BTreeMap<u64, u64>,
}

/// From the posting of a request to its completion, in microseconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Latency {
    /// The least.
    pub min: f64,
    /// The median.
    pub p50: f64,
    /// The 99th percentile.
    pub p99: f64,
    /// The most.
    pub max: f64,
}

fn microseconds(cycles: u64) -> f64 {
    (cycles * u64::from(TICK_NS)) as f64 / 1000.0
}

impl Tally {
    /// From the posting of the first request to the completion of the last; `None` if none succeeded.
    pub fn elapsed_us(&self) -> Option<f64> {
        self.working.as_ref().map(|cycles| microseconds(cycles.end - cycles.start))
    }

    /// The payload of the requests, over that time.
    pub fn goodput_gbps(&self) -> Option<f64> {
        self.elapsed_us().map(|elapsed| 8.0 * self.bytes as f64 / elapsed / 1000.0)
    }

    /// Of the requests that succeeded.
    pub fn latency_us(&self) -> Option<Latency> {
        let percentile = |percent: u64| {
            let mut left = (self.requests * percent).div_ceil(100).max(1);
            let mut ranks = self.latencies.iter();
            let found = ranks.find(|&(_, &count)| {
                left = left.saturating_sub(count);
                left == 0
            });
            found.map(|(&cycles, _)| microseconds(cycles))
        };
        Some(Latency {
            min: percentile(0)?,
            p50: percentile(50)?,
            p99: percentile(99)?,
            max: percentile(100)?,
        })
    }

    pub(crate) fn add_request(&mut self, cycles: Range<u64>, length: u32) {
        self.requests += 1;
        self.bytes += u64::from(length);
        *self.latencies.entry(cycles.end - cycles.start).or_default() += 1;
        let so_far = self.working.take().unwrap_or(cycles.clone());
        self.working = Some(so_far.start.min(cycles.start)..so_far.end.max(cycles.end));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_requests_give_their_span_and_their_percentiles() {
        let mut tally = Tally::default();
        assert_eq!((tally.goodput_gbps(), tally.latency_us()), (None, None));
        (1..=200).for_each(|us| tally.add_request(1000..1000 + 250 * us, 1250));
        assert_eq!((tally.elapsed_us(), tally.goodput_gbps()), (Some(200.0), Some(10.0)));
        assert_eq!(tally.latency_us(), Some(Latency { min: 1.0, p50: 100.0, p99: 198.0, max: 200.0 }));
    }
}
