//! Starts the writes of each placement, and holds its sequel until they and all earlier ones have ended.

use crate::Cycle;
use crate::common::{Fifo, Reorder, STAGES};
use crate::items::{Placement, Sequel, WriteJob};
use crate::ports::Descriptor;

#[derive(Debug)]
pub(crate) struct Placer {
    pub placements: Fifo<Placement>,
    pub writes: Reorder<Sequel>,
    /// The oldest placement has had the first of its two writes.
    payload_started: bool,
}

impl Placer {
    pub fn new() -> Self {
        Self {
            placements: Fifo::with_slack(32, STAGES),
            writes: Reorder::new(128, 0),
            payload_started: false,
        }
    }

    pub fn is_idle(&self, now: Cycle) -> bool {
        self.placements.is_empty(now) && self.writes.is_empty(now)
    }

    pub fn tick(&mut self, now: Cycle, jobs: &mut Fifo<WriteJob>) {
        let Some(next) =
            self.placements.head(now).filter(|_| jobs.has_room(now) && self.writes.has_room(now))
        else {
            return;
        };
        let has_payload = !next.payload.is_empty() && !self.payload_started;
        self.payload_started = has_payload && next.entry.is_some();
        let sequel = if self.payload_started {
            Sequel { reply: None, completion: None, ..next.sequel }
        } else {
            next.sequel
        };
        let tag = self.writes.open(now, sequel);
        let describe = |address, bytes: &[u8]| Descriptor { address, len: bytes.len() as u16, tag };

        if has_payload {
            jobs.push(
                now,
                WriteJob::Payload(describe(next.address, &next.payload), next.payload.clone(), next.rows),
            );
        } else if let Some((address, word)) = next.entry {
            jobs.push(now, WriteJob::Word(describe(address, &word), word));
        } else {
            self.writes.end(now, tag, false);
            if next.rows > 0 {
                jobs.push(now, WriteJob::Discard(next.rows));
            }
        }
        if !self.payload_started {
            self.placements.pop(now);
        }
    }
}
