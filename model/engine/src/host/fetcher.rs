//! Reads send entries from the host, checks them, and hands them over one at a time.

use plait_wire::host::{Action, WorkEntry};
use plait_wire::{MAX_MESSAGE, QpId, Status};

use super::prefetch::BATCH;
use super::{DmaReader, Shelves};
use crate::Cycle;
use crate::common::{Conveyor, Fifo, Reorder, RowBuffer, STAGES};
use crate::items::{Cause, Fetch, Request, Shelf, tag};
use crate::ports::Descriptor;

#[derive(Debug)]
pub(crate) struct Fetcher {
    pub fetches: Fifo<Fetch>,
    pub reader: DmaReader<Fetch>,
    /// Entries of the oldest fetch that have been taken.
    done: u16,
    /// An entry, its fetch and its number in that.
    checking: Conveyor<(Request, Fetch, u16)>,
}

impl Fetcher {
    pub fn new() -> Self {
        Self {
            fetches: Fifo::with_slack(32, STAGES),
            reader: DmaReader::new(Reorder::new(64, tag::ENTRIES), RowBuffer::new(128, BATCH.into())),
            done: 0,
            checking: Conveyor::new(1),
        }
    }

    pub fn is_idle(&self, now: Cycle) -> bool {
        self.fetches.is_empty(now) && self.reader.reads.is_empty(now)
    }

    /// Starts a read if it can. Returns whether it did.
    #[inline]
    pub fn request(&mut self, now: Cycle, port: &mut Fifo<Descriptor>) -> bool {
        let Some(fetch) = self.fetches.pop_if(now, |_| self.reader.has_room(now) && port.has_room(now))
        else {
            return false;
        };
        self.reader.request(now, fetch.address, usize::from(fetch.count) * WorkEntry::SIZE, fetch, port);
        true
    }

    pub fn deliver(
        &mut self,
        now: Cycle,
        shelves: &mut Shelves,
        fetched: &mut Fifo<(QpId, Cause)>,
        refetched: &mut Fifo<Request>,
    ) {
        if let Some((request, Fetch { qp, count, shelf, .. }, number)) = self.checking.take(now) {
            match shelf {
                None => refetched.push(now, request),
                Some(Shelf::Own) => shelves.put(qp, Shelf::Own, request),
                Some(Shelf::Ring(ring, first)) => shelves.put(qp, Shelf::Ring(ring, first + number), request),
            }
            if shelf.is_some() && number + 1 == count {
                fetched.push(now, (qp, Cause::Fetched(count)));
            }
        }

        let Some((read, failed)) = self.reader.reads.head(now).filter(|_| fetched.has_room(now)) else {
            return;
        };
        let (fetch, (entries, _)) = (read.item, read.bytes.as_chunks());
        self.checking.put(now, (check(&entries[usize::from(self.done)], failed), fetch, self.done));
        self.reader.rows.free(now, 1);
        self.done = (self.done + 1) % fetch.count;
        if self.done == 0 {
            self.reader.reads.pop(now);
        }
    }
}

fn check(bytes: &[u8; WorkEntry::SIZE], unreadable: bool) -> Request {
    let entry = WorkEntry::from_bytes(bytes);
    let suits =
        |action: Action| if action.is_atomic() { entry.length == 8 } else { entry.length <= MAX_MESSAGE };
    // It must fail at its first try. A resend would read the entry again, and might find another request.
    let bad = |status| Request { status, entry: WorkEntry { fenced: true, ..WorkEntry::default() } };
    if unreadable {
        bad(Status::LocalDma)
    } else if !entry.action.is_some_and(suits) {
        bad(Status::LocalRequest)
    } else {
        Request { status: Status::Ok, entry }
    }
}
