//! The reading half of an atomic: the word itself, or for a replay the QP's log.

use plait_wire::Psn;
use plait_wire::host::ATOMIC_LOG_BYTES;

use crate::Cycle;
use crate::items::tag;
use crate::ports::{Descriptor, ReadBeat};

/// From the read's last beat to the result.
const LATENCY: Cycle = 3;
/// Beside the PSN in a record.
const VALID: u64 = 1 << 24;

/// A record of the log, as it lies in memory.
pub(super) fn record(psn: Psn, original: u64) -> [u8; 16] {
    (u128::from(VALID | u64::from(psn.get())) << u64::BITS | u128::from(original)).to_le_bytes()
}

#[derive(Debug, Default)]
pub(crate) struct Atomics {
    /// The read, from the cycle in which it may be taken.
    asking: Option<(Cycle, Descriptor)>,
    search: Option<Search>,
}

#[derive(Debug)]
struct Search {
    /// For a replay: its PSN, and the place of the next record. Those before that are the newer.
    replay: Option<(Psn, u8)>,
    beats: u8,
    /// The value, and whether its record is among the newer.
    found: Option<(u64, bool)>,
    failed: bool,
    done_at: Cycle,
}

impl Atomics {
    /// Starts a read, unless one has been started and not finished.
    pub(super) fn start(&mut self, now: Cycle, address: u64, replay: Option<(Psn, u8)>) {
        if self.search.is_none() {
            let len = if replay.is_some() { ATOMIC_LOG_BYTES as u16 } else { 8 };
            self.asking = Some((now + 1, Descriptor { address, len, tag: tag::ATOMIC as u8 }));
            self.search = Some(Search { replay, beats: 0, found: None, failed: false, done_at: Cycle::MAX });
        }
    }

    pub fn is_asking(&self, now: Cycle) -> bool {
        self.asking.is_some_and(|(from, _)| from <= now)
    }

    pub fn take_read(&mut self) -> Option<Descriptor> {
        self.asking.take().map(|(_, descriptor)| descriptor)
    }

    pub fn receive(&mut self, now: Cycle, beat: &ReadBeat) {
        let Some(search) = self.search.as_mut().filter(|_| usize::from(beat.tag) == tag::ATOMIC) else {
            return;
        };
        let (words, _) = beat.data.as_chunks();
        let [original, label] = [0, 1].map(|word| u64::from_le_bytes(words[word]));
        let is_newer = search.replay.is_some_and(|(_, next)| search.beats < next);
        let matches =
            search.replay.is_none_or(|(psn, _)| label % (2 * VALID) == VALID | u64::from(psn.get()));
        // After the PSN has wrapped, two records may name it.
        if matches && search.found.is_none_or(|(_, was_newer)| is_newer || !was_newer) {
            search.found = Some((original, is_newer));
        }
        search.beats += 1;
        search.failed |= beat.error;
        if beat.last {
            search.done_at = now + LATENCY;
        }
    }

    /// Once the read has ended: the value, unless it failed or found no record.
    pub(super) fn result(&self, now: Cycle) -> Option<Option<u64>> {
        let search = self.search.as_ref().filter(|search| search.done_at <= now)?;
        Some(search.found.filter(|_| !search.failed).map(|(original, _)| original))
    }

    pub(super) fn finish(&mut self) {
        self.search = None;
    }
}
