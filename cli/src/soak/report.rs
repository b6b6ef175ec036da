//! What a soak has done and found.

use std::fmt::{self, Display, Formatter};

use heck::ToSnakeCase;
use plait_lab::study::Shard;
use plait_testbench::{Engine, Evidence, Tally};
use serde::Serialize;

use crate::units::{counted, grouped};

#[derive(Serialize)]
pub struct Finding {
    pub episode: u64,
    pub failure: String,
    pub case: String,
}

/// What `--json` prints.
#[derive(Serialize)]
pub struct Report {
    engine: Engine,
    seed: u32,
    shard: Option<String>,
    #[serde(flatten)]
    tally: Tally,
    pub failures: Vec<Finding>,
    pub wall_s: f64,
}

impl Report {
    pub fn new(engine: Engine, seed: u32, shard: Option<Shard>) -> Self {
        let shard = shard.map(|shard| shard.to_string());
        Self { engine, seed, shard, tally: Tally::default(), failures: Vec::new(), wall_s: 0.0 }
    }

    pub fn episodes(&self) -> u64 {
        self.tally.episodes
    }

    pub fn add(&mut self, mut tally: Tally, finding: Option<Finding>) {
        tally.counters =
            tally.counters.into_iter().map(|(name, count)| (name.to_snake_case(), count)).collect();
        self.tally += tally;
        self.failures.extend(finding);
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let command = Evidence::command_for(self.case.as_ref());
        write!(f, "episode {}: {}\nto repeat: {command}", self.episode, self.failure)
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { tally: it, wall_s, .. } = self;
        let verdict = match (it.episodes, self.failures.len()) {
            (0, _) => "nothing was checked",
            (_, 0) => "every check passed",
            _ => "a check FAILED",
        };
        let (episodes, cycles) = (counted(it.episodes, "episode"), counted(it.cycles, "cycle"));
        writeln!(f, "{episodes} and {cycles} in {wall_s:.0} s: {verdict}\n")?;
        [
            (it.messages, "messages"),
            (it.bytes, "bytes"),
            (it.most_psns, "PSNs on one QP, at most"),
            (it.psn_wraps, "wraps of a PSN"),
            (it.send_index_wraps, "wraps of a send index"),
            (it.receive_index_wraps, "wraps of a receive index"),
            (it.cq_index_wraps, "wraps of a completion index, at least"),
            (it.clock_wraps, "wraps of a clock"),
            (it.stopped_under_traffic, "QPs destroyed, flushed or reset under traffic"),
            (it.resets_in_mid_frame, "resets in mid-frame"),
            (it.hostile_frames, "hostile frames"),
            (it.garbage_entries, "garbage entries"),
            (it.garbage_writes, "garbage register writes"),
        ]
        .into_iter()
        .try_for_each(|(count, what)| writeln!(f, "{:>15}  {what}", grouped(count)))
    }
}
