//! The figures that a study compares.

use crate::{Spread, Summary};

/// A figure that can be read from any result.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Measure {
    /// Its name in a study's file and in its outputs.
    pub name: &'static str,
    /// Its name for people, with its unit.
    pub title: &'static str,
    /// Its definition, in a sentence.
    pub meaning: &'static str,
    /// If it spans decades, the least value that is worth telling from zero.
    pub floor: Option<f64>,
    read: fn(&Summary) -> Option<f64>,
}

impl Measure {
    /// Every measure.
    pub const ALL: &[Self] = &[
        Self {
            name: "large-goodput",
            title: "Goodput, flows over 1 MB (Gb/s)",
            meaning: "The mean of size over completion time, of flows over 1 MB.",
            floor: None,
            read: |summary| summary.large_flow_goodput_gbps,
        },
        Self {
            name: "goodput",
            title: "Goodput, all flows (Gb/s)",
            meaning: "The mean of size over completion time. For a small flow, the round trip limits it.",
            floor: None,
            read: |summary| summary.flow_goodput_gbps,
        },
        Self {
            name: "useful",
            title: "Goodput / throughput (%)",
            meaning: "The share of the payload that reached a receiver which was placed in its memory.",
            floor: None,
            read: |summary| percent(summary.goodput_gbps, summary.throughput_gbps),
        },
        Self {
            name: "needless",
            title: "Needless retransmits (%)",
            meaning: "Retransmits beyond the packets that the network dropped or trimmed, over data packets.",
            floor: Some(0.001),
            read: |summary| percent(summary.needless_retransmits as f64, summary.data_packets as f64),
        },
        Self {
            name: "spurious",
            title: "Spurious retransmits (%)",
            meaning: "Retransmits that reached a receiver which had them already, over data packets.",
            floor: Some(0.001),
            read: |summary| percent(summary.spurious_retransmits as f64, summary.data_packets as f64),
        },
        Self {
            name: "mean-fct",
            title: "Mean completion time (µs)",
            meaning: "The mean time from a flow's start to its last acknowledgement.",
            floor: Some(0.0),
            read: |summary| summary.fct_us.map(|times| times.mean),
        },
        Self {
            name: "p99-fct",
            title: "p99 completion time (µs)",
            meaning: "The 99th percentile of the time from a flow's start to its last acknowledgement.",
            floor: Some(0.0),
            read: |summary| summary.fct_us.map(|times| times.p99),
        },
        Self {
            name: "mean-slowdown",
            title: "Mean slowdown",
            meaning: "The mean of a flow's completion time over its time in an idle network.",
            floor: Some(0.0),
            read: |summary| summary.slowdown.map(|slowdown| slowdown.mean),
        },
        Self {
            name: "p99-slowdown",
            title: "p99 slowdown",
            meaning: "The 99th percentile of a flow's completion time over its time in an idle network.",
            floor: Some(0.0),
            read: |summary| summary.slowdown.map(|slowdown| slowdown.p99),
        },
        Self {
            name: "carried-load",
            title: "Carried load (%)",
            meaning: "The share of the hosts' links that placed payload took, from the warm-up's end to the arrivals'.",
            floor: None,
            read: |summary| summary.carried_load.map(|share| 100.0 * share),
        },
        Self {
            name: "out-of-order",
            title: "Packets out of order (%)",
            meaning: "New packets that arrived while an earlier one of their flow was missing, over data packets.",
            floor: None,
            read: |summary| percent(summary.out_of_order? as f64, summary.data_packets as f64),
        },
    ];

    /// The measure of this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().find(|measure| measure.name == name).copied()
    }

    /// Its value; `None` if the run had no flow or packet that it covers.
    pub fn of(&self, summary: &Summary) -> Option<f64> {
        (self.read)(summary)
    }

    /// Its range over the runs that have a value.
    pub fn over<'a>(&self, summaries: impl IntoIterator<Item = &'a Summary>) -> Option<Range> {
        let Spread { min, p50, max, .. } = Spread::of(summaries.into_iter().filter_map(self.read))?;
        Some(Range { min, median: p50, max })
    }
}

fn percent(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| 100.0 * (part / whole))
}

/// A figure over several seeds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "each name says what it is")]
pub struct Range {
    pub min: f64,
    pub median: f64,
    pub max: f64,
}
