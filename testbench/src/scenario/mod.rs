//! Whole runs, described as data.

mod cycles;
mod evidence;
mod limits;
mod outcome;
mod packets;
mod saved;
mod trial;

use serde::{Deserialize, Serialize};

pub use evidence::Evidence;
pub use outcome::{Outcome, Progress};
pub(crate) use saved::SavedMode;
pub use trial::Trial;

use crate::{Failure, Message, QpOptions, Recording, Setup, Trace};

/// What the hosts send. Everything is posted as early as the queues allow.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Traffic {
    /// Connections.
    pub qps: usize,
    /// NIC 1 sends too.
    pub bidirectional: bool,
    /// Messages from each sending QP.
    pub count: u64,
    /// Each QP sends these in rotation, starting one further on than the QP before.
    pub messages: Vec<Message>,
}

impl Traffic {
    /// `count` equal messages on one QP, from NIC 0.
    pub fn of(count: u64, message: Message) -> Self {
        Self { qps: 1, bidirectional: false, count, messages: vec![message] }
    }

    /// How many NICs send.
    pub fn directions(&self) -> usize {
        1 + usize::from(self.bidirectional)
    }

    /// Messages in all.
    pub fn total_messages(&self) -> u64 {
        self.count.saturating_mul(self.senders() as u64)
    }

    /// Payload bytes in all.
    pub fn total_bytes(&self) -> u64 {
        (0..self.senders()).map(|sender| self.sum(sender, self.count, |message| message.length.into())).sum()
    }

    fn senders(&self) -> usize {
        self.qps * self.directions()
    }

    fn message(&self, sender: usize, number: u64) -> Message {
        self.messages[((sender as u64 + number) % self.messages.len() as u64) as usize]
    }

    /// Adds up something about the first `count` messages of a sender.
    fn sum(&self, sender: usize, count: u64, measure: impl Fn(Message) -> u64) -> u64 {
        let lap = self.messages.len() as u64;
        let first = |count| (0..count).map(|number| measure(self.message(sender, number))).sum::<u64>();
        count.checked_div(lap).map_or(0, |laps| laps * first(lap) + first(count % lap))
    }
}

/// Everything that decides a run. The same scenario always has the same outcome.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    /// The hardware. Paths fail at times counted from the first doorbell.
    pub setup: Setup,
    /// Every connection.
    pub options: QpOptions,
    /// The work.
    pub traffic: Traffic,
}

impl Scenario {
    /// A scenario with default options, and queues as deep as its traffic can use.
    pub fn new(setup: Setup, traffic: Traffic) -> Self {
        let share = limits::QUEUE_ENTRIES / traffic.qps.max(1);
        let depth = traffic.count.min(share.min(limits::USEFUL_DEPTH) as u64).max(1) as usize;
        Self { setup, options: QpOptions { depth, ..QpOptions::default() }, traffic }
    }

    /// Runs it, recording nothing.
    pub fn run(&self) -> Result<Outcome, Failure> {
        self.run_recorded(&Recording::default(), &mut |_| {})
    }

    /// Runs it, and calls `progress` often. An error means that a setting or a file is unusable; what goes
    /// wrong in the simulation is in [`Outcome::failure`].
    pub fn run_recorded(
        &self,
        recording: &Recording,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Outcome, Failure> {
        self.run_traced(recording, None, progress)
    }

    /// The same, and fills in `trace` if there is one. That does not change the outcome.
    pub fn run_traced(
        &self,
        recording: &Recording,
        trace: Option<&mut Trace>,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Outcome, Failure> {
        Trial::from(self.clone()).run_traced(recording, trace, progress)
    }
}
