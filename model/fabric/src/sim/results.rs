//! What a simulation measures.

use crate::Time;

/// Where a flow stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fate {
    /// Its time has not come, or its trigger has not released it.
    #[default]
    Waiting,
    /// It has started.
    Running,
    /// Each packet was placed once, and the sender knows.
    Finished,
    /// Its sender gave up.
    Failed,
    /// Nothing in the whole network made progress for so long that the simulator gave up on it.
    Stuck,
    /// Its transport placed a packet twice, or finished before all were placed.
    Wrong,
}

/// What became of a flow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FlowResult {
    /// Where it stands.
    pub fate: Fate,
    /// When it started.
    pub start: Time,
    /// From its start to its last acknowledgement, if it has finished.
    pub duration: Time,
    /// The yardstick for that: both ways' delay, one MTU's time on each link, and the time for all its
    /// frames on the slowest link. This is ConWeave's definition, on the fastest route.
    pub alone: Time,
    /// Its [`FlowInfo::port`](super::FlowInfo::port).
    pub port: u16,
}

impl FlowResult {
    /// Its duration over its yardstick, and at least 1.
    pub fn slowdown(&self) -> f64 {
        (self.duration.0 as f64 / self.alone.0 as f64).max(1.0)
    }
}

/// A failed check that has stopped a simulation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Halt {
    /// What was wrong, where and when.
    pub reason: String,
    /// The RTL and its model differed.
    pub is_mismatch: bool,
}

/// Counts over all hosts and switches so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Totals {
    /// Flows that have finished.
    pub finished: u64,
    /// Data packets sent for the first time.
    pub data_packets: u64,
    /// Data packets sent again.
    pub retransmits: u64,
    /// Those that reached a receiver which had them already.
    pub spurious_retransmits: u64,
    /// Data packets that a receiver dropped for being beyond its bitmap.
    pub bitmap_overflows: u64,
    /// Retransmission timeouts.
    pub timeouts: u64,
    /// Data packets that full queues dropped.
    pub dropped_by_queues: u64,
    /// Data packets that links lost or damaged.
    pub dropped_by_links: u64,
    /// Data packets that switches trimmed.
    pub trimmed: u64,
    /// Pause frames.
    pub pauses: u64,
    /// Payload that reached a receiver, whether or not it was of use: the throughput.
    pub arrived_bytes: u64,
    /// Payload placed in memory: the goodput.
    pub placed_bytes: u64,
    /// Packets placed in memory.
    pub placed_packets: u64,
}

impl Totals {
    /// Data packets that the network dropped.
    pub fn dropped(&self) -> u64 {
        self.dropped_by_queues + self.dropped_by_links
    }
}
