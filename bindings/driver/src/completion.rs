//! Completion queues, and the expansion of the engine's cumulative entries into one completion a request.

use std::collections::VecDeque;

use plait_wire::Status;
use plait_wire::host::{Command, CompletionEntry, Queue, ReceiveEntry, Register};

use crate::control::Control;
use crate::error::check_range;
use crate::qp::Phase;
use crate::ring::Ring;
use crate::table::Handle;
use crate::{Bus, DmaMemory, Driver, Error, Qp};

const MOST_ENTRIES: u64 = 1 << 16;

/// A completion queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cq(pub(crate) Handle);

/// The end of one request or receive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Completion {
    /// The identifier that it was posted with.
    pub id: u64,
    /// The QP that it was posted to, which may since have been destroyed.
    pub qp: Qp,
    /// Which of its queues.
    pub queue: Queue,
    /// How it fared.
    pub status: Status,
    /// The length of the message; zero unless the status is [`Status::Ok`].
    pub length: u32,
    /// The immediate value, on a receive that succeeded.
    pub immediate: Option<u32>,
}

#[derive(Debug)]
pub(crate) struct CqState {
    pub ring: Ring,
    /// Entries promised to queues. The engine cannot see how far the ring has been read, so this, and the
    /// rule that a queue's entry is not reused before its completion is read, keep it from overflowing.
    pub promised: usize,
    /// Entries read so far.
    read: usize,
    /// Read from the ring, and not yet polled.
    ready: VecDeque<Completion>,
}

impl CqState {
    pub fn check_room(&self, wanted: usize) -> Result<(), Error> {
        let room = self.ring.entries - self.promised;
        if wanted <= room { Ok(()) } else { Err(Error::CqTooSmall { wanted, room }) }
    }

    fn next_entry(&mut self, memory: &impl DmaMemory) -> Result<Option<CompletionEntry>, Error> {
        let mut bytes = [0; CompletionEntry::SIZE];
        memory.load(self.ring.address_of(self.read), &mut bytes);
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
        let index = self.cqs.vacancy()?;
        let ring = Ring::allocate(&mut self.host, entries.next_power_of_two(), CompletionEntry::SIZE)?;
        self.load_cq(index, ring).inspect_err(|_| self.host.free(ring.base))?;
        self.cqs.insert(CqState { ring, promised: 0, read: 0, ready: VecDeque::new() }).map(Cq)
    }

    /// Frees a completion queue that serves no QP and has been polled empty.
    pub fn destroy_cq(&mut self, cq: Cq) -> Result<(), Error> {
        let state = self.cqs.get(cq.0)?;
        if state.promised > 0 || !state.ready.is_empty() {
            return Err(Error::CqInUse);
        }
        self.host.free(self.cqs.remove(cq.0)?.ring.base);
        Ok(())
    }

    /// The next completion, if there is one. Those of one queue come in the order of posting.
    ///
    /// It reads only memory, unless it finds that a QP has failed: then it flushes that QP.
    pub fn poll(&mut self, cq: Cq) -> Result<Option<Completion>, Error> {
        if self.cqs.get(cq.0)?.ready.is_empty() {
            self.drain(cq)?;
        }
        Ok(self.cqs.get_mut(cq.0)?.ready.pop_front())
    }

    fn load_cq(&mut self, index: u16, ring: Ring) -> Result<(), Error> {
        self.host.set_wide([Register::CqBaseLo, Register::CqBaseHi], ring.base)?;
        self.host.set(Register::CqLogSize, ring.log_size())?;
        self.host.command(Command::SetCq, index)
    }

    /// Reads every entry that the engine has written.
    pub(crate) fn drain(&mut self, cq: Cq) -> Result<(), Error> {
        while let Some(entry) = self.cqs.get_mut(cq.0)?.next_entry(&self.host)? {
            let (qp, count) = self.covered_by(entry, cq).ok_or(Error::BadCompletion(entry.to_bytes()))?;
            self.complete(qp, entry.queue, count, entry.status)?;
            if entry.status != Status::Ok && self.qps.get(qp.0)?.phase == Phase::Connected {
                self.flush_qp(qp)?;
            }
        }
        Ok(())
    }

    /// The QP that an entry of `cq` is for, and how many requests it completes.
    fn covered_by(&mut self, entry: CompletionEntry, cq: Cq) -> Option<(Qp, usize)> {
        let (handle, state) = self.qps.at(entry.qp.index())?;
        let is_its_cq = state.cq(entry.queue) == cq;
        let queue = state.queue(entry.queue);
        let count = usize::from(entry.end.wrapping_sub(queue.head));
        (is_its_cq && (1..=queue.outstanding()).contains(&count)).then_some((Qp(handle), count))
    }

    /// Completes the oldest `count` entries of a queue, or all of them if there are fewer.
    pub(crate) fn complete(
        &mut self,
        qp: Qp,
        queue: Queue,
        count: usize,
        status: Status,
    ) -> Result<(), Error> {
        let state = self.qps.get_mut(qp.0)?;
        let ready = &mut self.cqs.get_mut(state.cq(queue).0)?.ready;
        for (posted, address) in std::iter::from_fn(|| state.queue(queue).pop()).take(count) {
            let (length, immediate) = match (status, queue) {
                (Status::Ok, Queue::Send) => (posted.length, None),
                (Status::Ok, Queue::Receive) => {
                    let mut bytes = [0; ReceiveEntry::SIZE];
                    self.host.load(address, &mut bytes);
                    let entry = ReceiveEntry::from_bytes(&bytes);
                    (entry.length, Some(entry.immediate))
                }
                _ => (0, None),
            };
            ready.push_back(Completion { id: posted.id, qp, queue, status, length, immediate });
        }
        Ok(())
    }
}
