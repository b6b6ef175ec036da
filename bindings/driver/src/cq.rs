//! Completion queues, and the two ways in which they are kept from overwriting an entry.

use std::collections::VecDeque;

use plait_wire::QpId;
use plait_wire::host::{Action, Command, CompletionEntry, Register, doorbell};

use crate::control::Control;
use crate::error::check_range;
use crate::ring::Ring;
use crate::table::Handle;
use crate::{Bus, Completion, DmaMemory, Driver, Error};

const MOST_ENTRIES: u64 = 1 << 16;
/// The largest guarded ring, less the place of the overrun entry.
const MOST_GUARDED_ENTRIES: u64 = (1 << 15) - 1;

/// A completion queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cq(pub(crate) Handle);

#[derive(Debug)]
pub(crate) struct CqRecord {
    pub ring: Ring,
    /// Read from the ring, and not yet polled.
    pub ready: VecDeque<(Completion, Option<Action>)>,
    /// The overrun entry has been read, and none will follow.
    pub has_overrun: bool,
    /// The queues that complete here.
    queues: usize,
    /// Their depths together. Unless the ring is guarded, the engine cannot see how far it has been read.
    /// Then this, and the rule that a queue's entry is not reused before its completion is read, keep it
    /// from overflowing.
    promised: usize,
    /// Entries read so far.
    read: usize,
    /// For a guarded ring, how many of those the engine has been told of.
    returned: Option<usize>,
}

impl CqRecord {
    fn new(ring: Ring, is_guarded: bool) -> Self {
        let (ready, returned) = (VecDeque::new(), is_guarded.then_some(0));
        Self { ring, ready, has_overrun: false, queues: 0, promised: 0, read: 0, returned }
    }

    pub fn check_room(&self, wanted: usize) -> Result<(), Error> {
        let room = if self.returned.is_some() { usize::MAX } else { self.ring.entries - self.promised };
        if wanted <= room { Ok(()) } else { Err(Error::CqTooSmall { wanted, room }) }
    }

    pub fn serve(&mut self, depth: usize) {
        self.queues += 1;
        self.promised += depth;
    }

    pub fn release(&mut self, depth: usize) {
        self.queues -= 1;
        self.promised -= depth;
    }

    pub fn next_entry(&mut self, memory: &impl DmaMemory) -> Result<Option<CompletionEntry>, Error> {
        let mut bytes = [0; CompletionEntry::SIZE];
        memory.load(self.ring.address_of(self.read), &mut bytes);
        if CompletionEntry::is_overrun(&bytes) {
            self.has_overrun = true;
            return Ok(None);
        }
        let entry = CompletionEntry::from_bytes(&bytes).ok_or(Error::BadCompletion(bytes))?;
        let is_new = entry.phase == (self.read / self.ring.entries).is_multiple_of(2);
        self.read = self.read.wrapping_add(is_new.into());
        Ok(is_new.then_some(entry))
    }
}

impl<H: Bus + DmaMemory> Driver<H> {
    /// Makes a completion queue that can serve queues of `entries` entries in all, at most 65,536.
    pub fn create_cq(&mut self, entries: usize) -> Result<Cq, Error> {
        check_range("the size of a completion queue", entries as u64, 1..=MOST_ENTRIES)?;
        self.add_cq(entries, false)
    }

    /// Makes a completion queue that can serve queues of any depth, and holds at least `entries` unread
    /// entries, at most 32,767.
    ///
    /// If it fills, the engine drops every later completion. Polling gives those that were kept, and then
    /// [`Error::Exhausted`]; destroy its QPs, and then the queue.
    pub fn create_guarded_cq(&mut self, entries: usize) -> Result<Cq, Error> {
        self.require_verbs()?;
        check_range("the size of a guarded completion queue", entries as u64, 1..=MOST_GUARDED_ENTRIES)?;
        self.add_cq(entries + 1, true)
    }

    /// Frees a completion queue that serves no QP and has been polled empty.
    pub fn destroy_cq(&mut self, cq: Cq) -> Result<(), Error> {
        let record = self.cqs.get(cq.0)?;
        if record.queues > 0 || !record.ready.is_empty() {
            return Err(Error::CqInUse);
        }
        self.host.free(self.cqs.remove(cq.0)?.ring.base);
        Ok(())
    }

    /// Tells the engine how far a guarded ring has been read, if that is news.
    pub(crate) fn return_places(&mut self, cq: Cq) -> Result<(), Error> {
        let CqRecord { read, returned, .. } = self.cqs.get_mut(cq.0)?;
        if let Some(returned) = returned.as_mut().filter(|returned| *returned != read) {
            self.host.set(Register::CqDoorbell, doorbell(QpId(cq.0.index.into()), *read as u16))?;
            *returned = *read;
        }
        Ok(())
    }

    fn add_cq(&mut self, places: usize, is_guarded: bool) -> Result<Cq, Error> {
        let index = self.cqs.vacancy()?;
        let ring = Ring::allocate(&mut self.host, places.next_power_of_two(), CompletionEntry::SIZE)?;
        self.load_cq(index, ring, is_guarded).inspect_err(|_| self.host.free(ring.base))?;
        self.cqs.insert(CqRecord::new(ring, is_guarded)).map(Cq)
    }

    fn load_cq(&mut self, index: u16, ring: Ring, is_guarded: bool) -> Result<(), Error> {
        self.host.set_wide([Register::CqBaseLo, Register::CqBaseHi], ring.base)?;
        self.host.set(Register::CqLogSize, ring.log_size())?;
        self.host.set(Register::CqGuarded, is_guarded.into())?;
        self.host.command(Command::SetCq, index)
    }
}
