//! Carries out write jobs: completions before placements, up to a point.

use crate::Cycle;
use crate::common::{Conveyor, Fifo, Precedence, RowBuffer};
use crate::items::WriteJob;
use crate::ports::{BEAT_BYTES, Descriptor, WriteBeat, row_of};

/// A payload on its way out.
#[derive(Debug)]
struct Burst {
    bytes: Vec<u8>,
    sent: usize,
    rows: usize,
}

#[derive(Debug)]
pub(crate) struct DmaWriter {
    pub completions: Fifo<WriteJob>,
    pub placements: Fifo<WriteJob>,
    pub descriptors: Fifo<Descriptor>,
    pub data: Fifo<WriteBeat>,
    precedence: Precedence,
    burst: Option<Burst>,
    shifting: Conveyor<WriteBeat>,
}

impl DmaWriter {
    pub fn new() -> Self {
        Self {
            completions: Fifo::new(4),
            placements: Fifo::new(4),
            descriptors: Fifo::new(4),
            data: Fifo::with_slack(8, 2),
            precedence: Precedence::default(),
            burst: None,
            shifting: Conveyor::new(2),
        }
    }

    pub fn tick(&mut self, now: Cycle, ingress: &mut RowBuffer) {
        if let Some(beat) = self.shifting.take(now) {
            self.data.push(now, beat);
        }
        if !self.data.has_room(now) {
            return;
        }
        if let Some(Burst { bytes, sent, rows }) = &mut self.burst {
            let beat = WriteBeat { data: row_of(&bytes[*sent..]), last: bytes.len() - *sent <= BEAT_BYTES };
            self.shifting.put(now, beat);
            *sent += BEAT_BYTES;
            if beat.last {
                ingress.free(now, *rows);
                self.burst = None;
            }
        } else if self.descriptors.has_room(now) {
            self.start(now, ingress);
        }
    }

    fn next(&mut self, now: Cycle) -> Option<WriteJob> {
        if let Some(completion) = self.completions.pop_if(now, |_| !self.precedence.yields()) {
            self.precedence.first_goes(self.placements.is_valid(now));
            return Some(completion);
        }
        self.placements.pop(now).inspect(|_| self.precedence.second_goes())
    }

    fn start(&mut self, now: Cycle, ingress: &mut RowBuffer) {
        match self.next(now) {
            Some(WriteJob::Word(descriptor, word)) => {
                self.descriptors.push(now, descriptor);
                self.shifting.put(now, WriteBeat { data: word, last: true });
            }
            Some(WriteJob::Payload(descriptor, bytes, rows)) => {
                self.descriptors.push(now, descriptor);
                self.burst = Some(Burst { bytes, sent: 0, rows });
            }
            Some(WriteJob::Discard(rows)) => ingress.free(now, rows),
            None => {}
        }
    }
}
