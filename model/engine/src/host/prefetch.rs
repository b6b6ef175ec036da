//! Keeps a QP's next send entries at hand.
//!
//! A QP with work borrows a ring and fills it a batch at a time, ahead of its cursor. When every ring is
//! lent it makes do with its own place for one entry, so a QP never waits for another. Then the rings go
//! round: a QP that has fetched a lap of its ring gives it back, as soon as it has used those entries.

use plait_transport::QpSender;
use plait_wire::QpId;

use super::Shelves;
use super::shelves::RING_ENTRIES;
use crate::items::{Fetch, Request, Ring, Shelf};

/// A fetch never crosses a multiple of this many entries, and so never the end of the host's ring.
pub(super) const BATCH: u16 = 8;

#[derive(Clone, Debug)]
pub(crate) struct Prefetch {
    qp: QpId,
    host: Ring,
    ring: Option<u32>,
    /// It fetches no more into its ring.
    yields: bool,
    /// The entries before `requested` have been asked for, and those before `arrived` are on their shelves.
    requested: u16,
    arrived: u16,
}

impl Prefetch {
    pub fn new(qp: QpId, host: Ring, first: u16) -> Self {
        Self { qp, host, ring: None, yields: false, requested: first, arrived: first }
    }

    pub fn arrive(&mut self, count: u16) {
        self.arrived = self.arrived.wrapping_add(count);
    }

    /// The request at the sender's cursor, if it is at hand.
    pub fn current(&self, sender: &QpSender, shelves: &Shelves) -> Option<Request> {
        let entry = sender.cursor().entry;
        (sender.is_running() && entry != self.arrived).then(|| shelves.get(self.qp, self.shelf(entry)))
    }

    /// Whether there are entries to fetch, and a place for them.
    pub fn is_due(&self, sender: &QpSender) -> bool {
        let held = self.requested.wrapping_sub(sender.cursor().entry);
        let most = if self.ring.is_some() && !self.yields { RING_ENTRIES - BATCH } else { 0 };
        sender.is_running() && self.requested != sender.tail() && held <= most
    }

    /// Asks for the entries that are due.
    pub fn fetch(&mut self, sender: &QpSender, shelves: &mut Shelves) -> Fetch {
        let keeps = self.ring.is_some() && !self.yields;
        if self.yields {
            self.release(shelves);
        } else if !keeps {
            self.ring = shelves.lend();
        }
        let most = if self.ring.is_some() { BATCH - self.requested % BATCH } else { 1 };
        let (first, count) = (self.requested, most.min(sender.tail().wrapping_sub(self.requested)));
        self.requested = first.wrapping_add(count);
        self.yields = keeps && self.requested.is_multiple_of(RING_ENTRIES) && shelves.are_all_lent();
        Fetch { count, shelf: Some(self.shelf(first)), ..self.refetch(first) }
    }

    /// Asks again for an entry that the cursor has passed.
    pub fn refetch(&self, entry: u16) -> Fetch {
        Fetch { qp: self.qp, address: self.host.address_of(entry), count: 1, shelf: None }
    }

    /// The bus address of an entry's segment list.
    pub fn list_of(&self, entry: u16) -> u64 {
        self.host.list_of(entry)
    }

    /// Gives the ring back if the sender has no more use for it.
    pub fn tidy(&mut self, sender: &QpSender, shelves: &mut Shelves) {
        if !sender.is_running() || [sender.cursor().entry, sender.tail()] == [self.requested; 2] {
            self.release(shelves);
        }
    }

    pub fn release(&mut self, shelves: &mut Shelves) {
        self.yields = false;
        if let Some(ring) = self.ring.take() {
            shelves.take_back(ring);
        }
    }

    fn shelf(&self, entry: u16) -> Shelf {
        self.ring.map_or(Shelf::Own, |ring| Shelf::Ring(ring, entry))
    }
}
