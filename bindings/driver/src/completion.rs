//! Polling, and the expansion of the engine's cumulative entries into one completion a request.

use plait_wire::Status;
use plait_wire::host::{Action, CompletionEntry, Queue, ReceiveEntry};

use crate::{Bus, Cq, DmaMemory, Driver, Error, Qp, QpState};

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
    /// The immediate value, on a receive that succeeded and whose message had one.
    pub immediate: Option<u32>,
}

impl<H: Bus + DmaMemory> Driver<H> {
    /// The next completion, if there is one. Those of one queue come in the order of posting.
    ///
    /// It reads no register, unless it finds that a QP has failed: then it flushes that QP.
    pub fn poll(&mut self, cq: Cq) -> Result<Option<Completion>, Error> {
        Ok(self.poll_action(cq)?.map(|(completion, _)| completion))
    }

    /// The same, with what the request was or what arrived; `None` for a receive that failed.
    pub fn poll_action(&mut self, cq: Cq) -> Result<Option<(Completion, Option<Action>)>, Error> {
        if self.cqs.get(cq.0)?.ready.is_empty() {
            self.drain(cq)?;
        }
        let record = self.cqs.get_mut(cq.0)?;
        match record.ready.pop_front() {
            None if record.has_overrun => Err(Error::Exhausted("place in this completion queue: it overran")),
            next => Ok(next),
        }
    }

    /// Reads every entry that the engine has written.
    pub(crate) fn drain(&mut self, cq: Cq) -> Result<(), Error> {
        while let Some(entry) = self.cqs.get_mut(cq.0)?.next_entry(&self.host)? {
            let (qp, count) = self.covered_by(entry, cq).ok_or(Error::BadCompletion(entry.to_bytes()))?;
            self.complete(qp, entry.queue, count, entry.status)?;
            if entry.status != Status::Ok && !matches!(self.state(qp)?, QpState::Init | QpState::Error) {
                self.flush_qp(qp)?;
            }
        }
        self.return_places(cq)
    }

    /// The QP that an entry of `cq` is for, and how many requests it completes.
    fn covered_by(&mut self, entry: CompletionEntry, cq: Cq) -> Option<(Qp, usize)> {
        let (handle, record) = self.qps.at(entry.qp.index())?;
        let is_its_cq = record.cq(entry.queue) == cq;
        let queue = record.queue(entry.queue);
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
        let record = self.qps.get_mut(qp.0)?;
        let ready = &mut self.cqs.get_mut(record.cq(queue).0)?.ready;
        for (posted, address) in std::iter::from_fn(|| record.queue(queue).pop()).take(count) {
            let (action, length, immediate) = match (status, queue) {
                (Status::Ok, Queue::Send) if !posted.is_signalled => continue,
                (Status::Ok, Queue::Send) => (posted.action, posted.length, None),
                (Status::Ok, Queue::Receive) => {
                    let (action, ReceiveEntry { length, immediate }) = arrival(&self.host, address);
                    (Some(action), length, action.has_immediate().then_some(immediate))
                }
                _ => (posted.action, 0, None),
            };
            ready.push_back((Completion { id: posted.id, qp, queue, status, length, immediate }, action));
        }
        Ok(())
    }
}

/// What completed the receive entry at `address`. Only a SEND leaves its code there.
fn arrival(memory: &impl DmaMemory, address: u64) -> (Action, ReceiveEntry) {
    let mut bytes = [0; ReceiveEntry::SEND_SIZE];
    memory.load(address, &mut bytes);
    let [entry @ .., code, _, _, _] = bytes;
    (Action::from_code(code).unwrap_or(Action::WriteImmediate), ReceiveEntry::from_bytes(&entry))
}
