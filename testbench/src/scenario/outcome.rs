//! What a run did.

use plait_fabric::Time;
use plait_wire::host::Counter;

use crate::{Failure, WireStats};

/// How far a run has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// Clock cycles since reset.
    pub cycles: u64,
    /// Payload bytes delivered, in both directions.
    pub bytes: u64,
    /// Requests that have completed without error, in both directions.
    pub messages: u64,
}

/// What a run did.
#[derive(Debug, Default)]
pub struct Outcome {
    /// What went wrong; `None` if every message completed and every check passed.
    pub failure: Option<Failure>,
    /// How far it came.
    pub done: Progress,
    /// From the first doorbell to the last completion.
    pub elapsed: Time,
    /// How many NICs sent.
    pub directions: usize,
    /// What the network carried.
    pub wire: WireStats,
    /// Duplicates that retransmission caused. Like the counters, unknown after a check has failed.
    pub spurious_retransmits: Option<u64>,
    pub(super) counters: Option<Vec<u64>>,
}

impl Outcome {
    /// The sum of a counter over both NICs; `None` if a failed check left them unreadable.
    pub fn counter(&self, counter: Counter) -> Option<u64> {
        Some(self.counters.as_ref()?[counter as usize])
    }

    /// Payload delivered in each direction, in gigabits a second.
    pub fn goodput_gbps(&self) -> f64 {
        self.each_second(self.done.bytes) * 8e-9
    }

    /// Messages completed in each direction, a second.
    pub fn messages_per_second(&self) -> f64 {
        self.each_second(self.done.messages)
    }

    fn each_second(&self, total: u64) -> f64 {
        let seconds = self.elapsed.as_us() * 1e-6;
        if seconds > 0.0 { total as f64 / self.directions as f64 / seconds } else { 0.0 }
    }
}
