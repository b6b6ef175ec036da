//! Posting requests and receives.

use plait_wire::host::{Queue, ReceiveEntry, Register, Segment, doorbell};

use crate::control::Control;
use crate::ring::Posted;
use crate::work::check_segments;
use crate::{Bus, DmaMemory, Driver, Error, Qp, QpState, Request, Work};

impl<H: Bus + DmaMemory> Driver<H> {
    /// Posts all of `work` with one doorbell, or none of it.
    pub fn submit(&mut self, qp: Qp, work: &[Work]) -> Result<(), Error> {
        self.post_work(qp, work.iter().copied())
    }

    /// Posts one WRITE.
    pub fn post(&mut self, qp: Qp, request: Request) -> Result<(), Error> {
        self.post_all(qp, &[request])
    }

    /// Posts every WRITE with one doorbell, or none of them.
    pub fn post_all(&mut self, qp: Qp, requests: &[Request]) -> Result<(), Error> {
        self.post_work(qp, requests.iter().map(|&request| request.into()))
    }

    /// Posts a receive for each identifier and its buffer with one doorbell, or none of them. Each SEND
    /// from the peer fills and completes one; a WRITE with immediate only completes it.
    pub fn post_buffers(&mut self, qp: Qp, receives: &[(u64, &[Segment])]) -> Result<(), Error> {
        if receives.iter().any(|(_, segments)| !segments.is_empty()) {
            self.require_verbs()?;
        }
        let record = self.qps.get_mut(qp.0)?;
        record.queue(Queue::Receive).check_room(receives.len())?;
        receives.iter().try_for_each(|(_, segments)| check_segments(segments))?;
        for &(id, segments) in receives {
            record.queue(Queue::Receive).push(Posted { id, action: None, length: 0, is_signalled: true });
            record.unplaced.push(Segment::list_to_bytes(segments));
        }
        if record.state == QpState::Init { Ok(()) } else { self.place_receives(qp) }
    }

    /// Posts receives with no buffers, which serve WRITEs with immediate and empty SENDs.
    pub fn post_receives(&mut self, qp: Qp, ids: &[u64]) -> Result<(), Error> {
        self.post_buffers(qp, &Vec::from_iter(ids.iter().map(|&id| (id, &[][..]))))
    }

    /// How many more entries a queue takes.
    pub fn room(&self, qp: Qp, queue: Queue) -> Result<usize, Error> {
        Ok(self.qps.get(qp.0)?.room(queue))
    }

    /// Gives the engine the receives that it has not been told of. The peer's first PSN decides their
    /// places in the ring, so those of an unconnected QP wait.
    pub(crate) fn place_receives(&mut self, qp: Qp) -> Result<(), Error> {
        let record = self.qps.get_mut(qp.0)?;
        if record.unplaced.is_empty() {
            return Ok(());
        }
        let queue = record.queue(Queue::Receive);
        let (ring, tail) = (queue.ring, usize::from(queue.tail()));
        let first = tail.wrapping_sub(record.unplaced.len());
        for (offset, list) in record.unplaced.drain(..).enumerate() {
            let index = first.wrapping_add(offset);
            // A WRITE with immediate leaves the code of the action as it finds it.
            self.host.store(ring.address_of(index), &[0; ReceiveEntry::SEND_SIZE]);
            self.host.store(ring.list_of(index), &list);
        }
        self.ring_doorbell(qp, Queue::Receive)
    }

    fn post_work<'a>(
        &mut self,
        qp: Qp,
        batch: impl ExactSizeIterator<Item = Work<'a>> + Clone,
    ) -> Result<(), Error> {
        if batch.clone().any(|work| !work.is_plain_write()) {
            self.require_verbs()?;
        }
        let record = self.qps.get_mut(qp.0)?;
        if matches!(record.state, QpState::Init | QpState::ReadyToReceive) {
            return Err(Error::NotConnected);
        }
        record.queue(Queue::Send).check_room(batch.len())?;
        batch.clone().try_for_each(|work| work.check())?;
        if batch.len() == 0 {
            return Ok(());
        }
        for work in batch {
            let receive_entry = record.peer_entry;
            record.peer_entry = receive_entry.wrapping_add(work.action().needs_receive().into());
            let queue = record.queue(Queue::Send);
            let (ring, index) = (queue.ring, usize::from(queue.tail()));
            let entry = work.to_entry(receive_entry, ring.list_of(index));
            let Work { id, is_signalled, .. } = work;
            queue.push(Posted { id, action: Some(work.action()), length: entry.length, is_signalled });
            self.host.store(ring.address_of(index), &entry.to_bytes());
            if work.is_listed() {
                self.host.store(ring.list_of(index), &Segment::list_to_bytes(work.segments()));
            }
        }
        self.ring_doorbell(qp, Queue::Send)
    }

    fn ring_doorbell(&mut self, qp: Qp, queue: Queue) -> Result<(), Error> {
        let register = match queue {
            Queue::Send => Register::SendDoorbell,
            Queue::Receive => Register::ReceiveDoorbell,
        };
        let tail = self.qps.get_mut(qp.0)?.queue(queue).tail();
        self.host.set(register, doorbell(qp.id(), tail))
    }
}
