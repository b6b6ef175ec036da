//! What the hosts have to send, and when.

use std::collections::VecDeque;

use crate::{Error, Time};

/// When a flow starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// At this time.
    At(Time),
    /// When this trigger of the workload releases it.
    Trigger(u32),
}

/// One message from a host to another, on a connection of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flow {
    /// The sending node.
    pub source: u32,
    /// The receiving node.
    pub destination: u32,
    /// Bytes of payload.
    pub size: u64,
    /// When it starts.
    pub start: Start,
    /// The trigger to activate when the sender has its last acknowledgement.
    pub on_sent: Option<u32>,
    /// The trigger to activate when the receiver has its last byte.
    pub on_received: Option<u32>,
}

impl Flow {
    /// A flow that starts at a fixed time and activates nothing.
    pub const fn new(source: u32, destination: u32, size: u64, start: Time) -> Self {
        Self { source, destination, size, start: Start::At(start), on_sent: None, on_received: None }
    }
}

/// How a trigger releases the flows that wait for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger {
    /// All of them, when it has been activated this many times. Later activations do nothing.
    Barrier(u32),
    /// One for each activation, in the order of the workload.
    Multishot,
}

/// Flows in any order, and the triggers that they name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Workload {
    /// The flows.
    pub flows: Vec<Flow>,
    /// The triggers.
    pub triggers: Vec<Trigger>,
}

impl Workload {
    /// The most flows.
    pub const MAX_FLOWS: usize = 20_000_000;
    /// The longest flow, a petabyte.
    pub const MAX_SIZE: u64 = 1_000_000_000_000_000;
    /// The latest start, after about 28 hours.
    pub const MAX_START: Time = Time::from_us(100_000_000_000);

    /// The start of the first flow.
    pub fn first_start(&self) -> Time {
        let times = self.flows.iter().filter_map(|flow| match flow.start {
            Start::At(time) => Some(time),
            Start::Trigger(_) => None,
        });
        times.min().unwrap_or_default()
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        if self.flows.len() > Self::MAX_FLOWS {
            return Err(Error::TooMany { what: "flows", limit: Self::MAX_FLOWS as u64 });
        }
        let is_unknown = |trigger: u32| trigger as usize >= self.triggers.len();
        for (index, flow) in self.flows.iter().enumerate() {
            let reason = match flow.start {
                _ if flow.size > Self::MAX_SIZE => "it is over 1 PB long",
                _ if flow.source == flow.destination => "its source is its destination",
                _ if flow.on_sent.into_iter().chain(flow.on_received).any(is_unknown) => {
                    "it activates a trigger that does not exist"
                }
                Start::Trigger(trigger) if is_unknown(trigger) => {
                    "it waits for a trigger that does not exist"
                }
                Start::At(time) if time > Self::MAX_START => "it starts after 100,000 s",
                _ => continue,
            };
            return Err(Error::Flow { flow: index, reason: reason.to_owned() });
        }
        Ok(())
    }
}

/// The flows that have not started.
#[derive(Debug)]
pub(super) struct Backlog {
    /// Those with a time, the latest first.
    timed: Vec<(Time, u32)>,
    /// Each trigger, whose count falls as it is activated, and the flows that wait for it.
    triggers: Vec<(Trigger, VecDeque<u32>)>,
}

impl Backlog {
    pub fn new(workload: &Workload) -> Self {
        let triggers = workload.triggers.iter().map(|&trigger| (trigger, VecDeque::new())).collect();
        let mut backlog = Self { timed: Vec::new(), triggers };
        for (index, flow) in (0..).zip(&workload.flows) {
            match flow.start {
                Start::At(time) => backlog.timed.push((time, index)),
                Start::Trigger(trigger) => backlog.triggers[trigger as usize].1.push_back(index),
            }
        }
        backlog.timed.sort_unstable_by(|a, b| b.cmp(a));
        backlog
    }

    pub fn next_time(&self) -> Option<Time> {
        self.timed.last().map(|&(time, _)| time)
    }

    /// A flow whose time has come.
    pub fn take(&mut self, now: Time) -> Option<u32> {
        self.timed.pop_if(|(time, _)| *time <= now).map(|(_, flow)| flow)
    }

    /// Returns the flows that this releases.
    pub fn activate(&mut self, trigger: u32) -> VecDeque<u32> {
        match &mut self.triggers[trigger as usize] {
            (Trigger::Multishot, waiting) => waiting.pop_front().into_iter().collect(),
            (Trigger::Barrier(0 | 1), waiting) => std::mem::take(waiting),
            (Trigger::Barrier(count), _) => {
                *count -= 1;
                VecDeque::new()
            }
        }
    }
}
