//! Starts the writes of each placement, and holds its sequel until they and all earlier ones have ended.
//!
//! A placement has a write for each of its pieces, and may have one more: of its receive entry, or of an
//! atomic's record. An atomic waits for all earlier writes to end, and everything behind it waits too.
//! Once an RC request has had a mishap, no later one of its QP is carried out.

use plait_transport::Reply;
use plait_wire::Operation;
use plait_wire::host::{Action, ReceiveEntry};

use super::atomics::{Atomics, record};
use crate::Cycle;
use crate::common::{Fifo, Reorder, STAGES};
use crate::host::{Regions, Walker};
use crate::items::{Extent, Mishap, Piece, Placement, Sequel, WriteJob, tag};
use crate::ports::Descriptor;

const DEPTH: usize = 64;

/// The bytes of one write.
enum Bytes {
    Word(Vec<u8>),
    Payload(Vec<u8>),
}

#[derive(Debug)]
pub(crate) struct Placer {
    placements: Fifo<Placement>,
    pub walker: Walker,
    pub atomics: Atomics,
    pub writes: Reorder<Sequel>,
    /// Of the oldest placement: the bytes of the pieces that have gone, and whether that is all of them.
    placed: usize,
    epilogue: bool,
    /// Whether its QP was spoilt, and the cycle from which that is known.
    looked: Option<(bool, Cycle)>,
    spoilt: Vec<bool>,
    atomic_left: Option<bool>,
}

impl Placer {
    pub fn new(qps: usize) -> Self {
        Self {
            placements: Fifo::with_slack(DEPTH, STAGES),
            walker: Walker::new(Fifo::new(DEPTH), 16, [tag::RX_LISTS, tag::RX_PAGES]),
            atomics: Atomics::default(),
            writes: Reorder::new(64, 0),
            placed: 0,
            epilogue: false,
            looked: None,
            spoilt: vec![false; qps],
            atomic_left: None,
        }
    }

    pub fn has_room(&self, now: Cycle) -> bool {
        self.placements.has_room(now)
    }

    pub fn push(&mut self, now: Cycle, placement: Placement, extent: Extent) {
        self.placements.push(now, placement);
        self.walker.push(now, extent);
    }

    pub fn is_idle(&self, now: Cycle) -> bool {
        self.placements.is_empty(now) && self.writes.is_empty(now)
    }

    /// If an atomic has left, returns whether it read memory.
    #[inline]
    pub fn tick(&mut self, now: Cycle, regions: &Regions, jobs: &mut Fifo<WriteJob>) -> Option<bool> {
        self.walker.tick(now, regions);
        let sequel = &self.placements.head(now)?.sequel;
        let look_up = || (is_in_order(sequel) && self.spoilt[sequel.qp.index()], now + 2);
        let (spoilt, known_at) = *self.looked.get_or_insert_with(look_up);
        if now < known_at {
            return None;
        }
        let may_start = jobs.has_room(now) && self.writes.has_room(now);
        if self.epilogue {
            if may_start {
                self.write_epilogue(now, jobs);
            }
        } else if let Some(piece) = self.walker.head(now)
            && let piece = (Piece { mishap: spoilt.then_some(Mishap::Access).or(piece.mishap), ..piece })
            && self.has_read(now, &piece)
            && may_start
        {
            self.write_piece(now, piece, jobs);
        }
        self.atomic_left.take()
    }

    /// Whether the oldest placement has all that it must read, which only an atomic must.
    fn has_read(&mut self, now: Cycle, piece: &Piece) -> bool {
        let Some(Placement { sequel, entry_address, .. }) = self.placements.head(now) else { return false };
        let ruling = &sequel.ruling;
        if !sequel.operation.is_atomic() || !(ruling.accept || ruling.replay) || piece.mishap.is_some() {
            return true;
        }
        if self.writes.is_empty(now) {
            let replay = ruling.replay.then_some((sequel.psn, ruling.next_record));
            self.atomics.start(now, if ruling.replay { *entry_address } else { piece.address }, replay);
        }
        self.atomics.result(now).is_some()
    }

    fn write_piece(&mut self, now: Cycle, piece: Piece, jobs: &mut Fifo<WriteJob>) {
        let Some(next) = self.placements.head_mut(now) else { return };
        let (range, original) = (self.placed..self.placed + piece.len as usize, self.atomics.result(now));
        let (operation, ruling) = (next.sequel.operation, &mut next.sequel.ruling);
        let executes = operation.is_atomic() && ruling.accept;
        if operation.is_atomic() {
            ruling.message.address = original.flatten().unwrap_or(0);
        }
        if ruling.replay && original == Some(None) {
            ruling.reply = Reply::None;
        }
        self.placed = if piece.last { 0 } else { range.end };
        self.epilogue = piece.last && (ruling.fills_entry || executes);

        let mishap = if executes && original == Some(None) { Some(Mishap::Dma) } else { piece.mishap };
        let bytes = match original.flatten() {
            _ if mishap.is_some() || range.is_empty() => Bytes::Payload(Vec::new()),
            Some(found) if operation == Operation::FetchAdd => word(found.wrapping_add(next.operand)),
            Some(found) if found == next.compare => word(next.operand),
            Some(_) => Bytes::Payload(Vec::new()),
            None if operation == Operation::AtomicResponse => {
                Bytes::Word(next.compare.to_le_bytes()[range].to_vec())
            }
            None if range.len() == next.payload.len() => Bytes::Payload(std::mem::take(&mut next.payload)),
            None => Bytes::Payload(next.payload[range].to_vec()),
        };
        let sequel = Sequel { mishap, closing: piece.last && !self.epilogue, ..next.sequel };
        let rows = if piece.last { next.rows } else { 0 };
        self.walker.pop(now);
        self.write(now, sequel, (piece.address, bytes), rows, jobs);
    }

    fn write_epilogue(&mut self, now: Cycle, jobs: &mut Fifo<WriteJob>) {
        let Some(&Placement { sequel, entry_address, .. }) = self.placements.head(now) else { return };
        let message = sequel.ruling.message;
        let immediate = message.immediate.map(|immediate| immediate.value);
        let mut bytes =
            ReceiveEntry { length: message.length, immediate: immediate.unwrap_or(0) }.to_bytes().to_vec();
        if sequel.operation == Operation::Send {
            let action = if immediate.is_some() { Action::SendImmediate } else { Action::Send };
            bytes.extend((action as u32).to_le_bytes());
        } else if sequel.operation.is_atomic() {
            bytes = record(sequel.psn, message.address).to_vec();
        }
        self.epilogue = false;
        self.write(now, Sequel { closing: true, ..sequel }, (entry_address, Bytes::Word(bytes)), 0, jobs);
    }

    fn write(
        &mut self,
        now: Cycle,
        sequel: Sequel,
        (address, bytes): (u64, Bytes),
        rows: usize,
        jobs: &mut Fifo<WriteJob>,
    ) {
        let tag = self.writes.open(now, sequel);
        let describe = |bytes: &[u8]| Descriptor { address, len: bytes.len() as u16, tag };
        match bytes {
            Bytes::Word(bytes) => jobs.push(now, WriteJob::word(describe(&bytes), &bytes)),
            Bytes::Payload(bytes) if !bytes.is_empty() => {
                jobs.push(now, WriteJob::Payload(describe(&bytes), bytes, rows))
            }
            Bytes::Payload(_) => {
                self.writes.end(now, tag, false);
                if rows > 0 {
                    jobs.push(now, WriteJob::Discard(rows));
                }
            }
        }
        if sequel.connect.is_some() || (is_in_order(&sequel) && sequel.mishap.is_some()) {
            self.spoilt[sequel.qp.index()] = sequel.connect.is_none();
        }
        if sequel.closing {
            self.looked = None;
            self.atomic_left = sequel.operation.is_atomic().then(|| self.atomics.result(now).is_some());
            self.placements.pop(now);
            self.atomics.finish();
        }
    }
}

fn is_in_order(sequel: &Sequel) -> bool {
    sequel.rc && sequel.ruling.accept && !sequel.operation.is_response()
}

fn word(value: u64) -> Bytes {
    Bytes::Word(value.to_le_bytes().to_vec())
}
