//! Posting requests and receives.

use plait_wire::MAX_MESSAGE;
use plait_wire::host::{Queue, Register, SendEntry, Verb, doorbell};

use crate::control::Control;
use crate::error::check_range;
use crate::qp::Phase;
use crate::ring::Posted;
use crate::{Bus, DmaMemory, Driver, Error, Location, Qp};

/// A WRITE to the peer's memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Request {
    /// Comes back in the completion.
    pub id: u64,
    /// The bytes to send, which must not change until the request completes.
    pub local: Location,
    /// Where they go.
    pub remote: Location,
    /// How many, up to 2 GiB. With none, neither key is checked.
    pub length: u32,
    /// With this, the message also completes one of the peer's receives.
    pub immediate: Option<u32>,
}

impl Request {
    fn to_entry(self, receive_entry: u16) -> SendEntry {
        SendEntry {
            verb: Some(if self.immediate.is_some() { Verb::WriteImmediate } else { Verb::Write }),
            receive_entry,
            length: self.length,
            remote_address: self.remote.address,
            remote_key: self.remote.key,
            immediate: self.immediate.unwrap_or(0),
            local_address: self.local.address,
            local_key: self.local.key,
        }
    }
}

impl<H: Bus + DmaMemory> Driver<H> {
    /// Posts one request.
    pub fn post(&mut self, qp: Qp, request: Request) -> Result<(), Error> {
        self.post_all(qp, &[request])
    }

    /// Posts every request with one doorbell, or none of them.
    pub fn post_all(&mut self, qp: Qp, requests: &[Request]) -> Result<(), Error> {
        let state = self.qps.get_mut(qp.0)?;
        if state.phase == Phase::Reset {
            return Err(Error::NotConnected);
        }
        state.queue(Queue::Send).check_room(requests.len())?;
        for request in requests {
            check_range("the length of a message", request.length.into(), 0..=MAX_MESSAGE.into())?;
        }
        for request in requests {
            let address = state.queue(Queue::Send).push(Posted { id: request.id, length: request.length });
            self.host.store(address, &request.to_entry(state.peer_entry).to_bytes());
            state.peer_entry = state.peer_entry.wrapping_add(request.immediate.is_some().into());
        }
        if requests.is_empty() { Ok(()) } else { self.ring_doorbell(qp, Queue::Send) }
    }

    /// Posts a receive for each identifier with one doorbell, or none of them. Each WRITE with immediate
    /// from the peer completes one.
    pub fn post_receives(&mut self, qp: Qp, ids: &[u64]) -> Result<(), Error> {
        let state = self.qps.get_mut(qp.0)?;
        state.queue(Queue::Receive).check_room(ids.len())?;
        for &id in ids {
            state.queue(Queue::Receive).push(Posted { id, length: 0 });
        }
        // Before `connect` the engine would ignore the doorbell, so `connect` rings it.
        let is_held = state.phase == Phase::Reset;
        if ids.is_empty() || is_held { Ok(()) } else { self.ring_doorbell(qp, Queue::Receive) }
    }

    /// How many more entries a queue takes.
    pub fn room(&self, qp: Qp, queue: Queue) -> Result<usize, Error> {
        Ok(self.qps.get(qp.0)?.room(queue))
    }

    pub(crate) fn ring_doorbell(&mut self, qp: Qp, queue: Queue) -> Result<(), Error> {
        let register = match queue {
            Queue::Send => Register::SendDoorbell,
            Queue::Receive => Register::ReceiveDoorbell,
        };
        let tail = self.qps.get_mut(qp.0)?.queue(queue).tail();
        self.host.set(register, doorbell(qp.id(), tail))
    }
}
