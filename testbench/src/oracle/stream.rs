//! The messages of one direction of a connection, and the completions that they must cause.

use std::collections::VecDeque;

use plait_driver::{Completion, Location, Request};
use plait_wire::Status;

use super::{Ledger, Op};
use crate::Fault;
use crate::failure::require;

#[derive(Clone, Copy, Debug)]
struct Sent {
    request: Request,
    /// Where its bytes go on the bus of the host that gets them.
    target: u64,
}

/// Requests and receives are each identified by their number, counted from zero.
#[derive(Debug, Default)]
pub(crate) struct Stream {
    /// What every request does.
    pub op: Op,
    /// The peer's word on which its atomics work, and the bus address of that.
    pub word: Option<(Location, u64)>,
    /// How each request has completed.
    pub sends: Vec<Status>,
    /// How each receive has completed.
    pub receives: Vec<Status>,
    /// Receives posted so far.
    pub receives_posted: u64,
    outstanding: VecDeque<Sent>,
    /// SENDs and requests with an immediate that no receive has reported yet.
    unannounced: VecDeque<Request>,
    /// Requests before this one are known to be in memory, or to have failed.
    confirmed: u64,
    /// The targets of failed requests, whose bytes may still land.
    abandoned: Vec<u64>,
    first_failed: Option<u64>,
}

impl Stream {
    pub fn of(op: Op) -> Self {
        Self { op, ..Self::default() }
    }

    /// Requests posted so far.
    pub fn sends_posted(&self) -> u64 {
        (self.sends.len() + self.outstanding.len()) as u64
    }

    pub fn post(&mut self, request: Request, target: u64) {
        self.outstanding.push_back(Sent { request, target });
        self.unannounced.extend((self.op == Op::Send || request.immediate.is_some()).then_some(request));
    }

    /// Whether every request has completed, and every receive that a successful one is owed.
    pub fn is_idle(&self) -> bool {
        let succeeded = |request: &Request| self.sends.get(request.id as usize) == Some(&Status::Ok);
        let is_listening = (self.receives.len() as u64) < self.receives_posted;
        self.outstanding.is_empty() && !(is_listening && self.unannounced.front().is_some_and(succeeded))
    }

    pub fn has_failed(&self) -> bool {
        self.first_failed.is_some()
    }

    pub fn check_send(&mut self, completion: &Completion, ledger: &mut Ledger) -> Result<(), Fault> {
        let Completion { id, status, length, .. } = *completion;
        let Some(&Sent { request, target }) = self.outstanding.front().filter(|sent| sent.request.id == id)
        else {
            return Err(Fault::Completion(format!("request {id} completed out of turn")));
        };
        let is_in_order = !self.has_failed() || status == Status::Flushed;
        require!(is_in_order, Completion, "request {id} follows a failure, yet completed with: {status}");
        if status == Status::Ok {
            require!(length == request.length, Completion, "request {id} completed with length {length}");
            self.confirm(id, ledger)?;
            ledger.forget(target);
        } else {
            self.first_failed.get_or_insert(id);
            self.abandoned.push(target);
        }
        self.outstanding.pop_front();
        self.sends.push(status);
        Ok(())
    }

    pub fn check_receive(&mut self, completion: &Completion, ledger: &Ledger) -> Result<(), Fault> {
        let Completion { id, status, length, immediate, .. } = *completion;
        require!(id == self.receives.len() as u64, Completion, "receive {id} completed out of turn");
        self.receives.push(status);
        if status == Status::Flushed {
            return Ok(());
        }
        let Some(request) = self.unannounced.pop_front() else {
            return Err(Fault::Completion(format!("receive {id} completed, and no message was sent for it")));
        };
        if status == Status::Ok {
            let (found, posted) = ((length, immediate), (request.length, request.immediate));
            require!(
                found == posted,
                Completion,
                "receive {id} has length and immediate {found:?}, not {posted:?}"
            );
            self.confirm(request.id, ledger)?;
        }
        Ok(())
    }

    /// The receiver is gone: no more of these bytes may land.
    pub fn seal(&self, ledger: &mut Ledger) {
        let outstanding = self.outstanding.iter().map(|sent| sent.target);
        outstanding.chain(self.abandoned.iter().copied()).for_each(|target| ledger.seal(target));
    }

    /// The sender's driver is gone, and its requests will never complete.
    pub fn lose_requests(&mut self) {
        self.abandoned.extend(self.outstanding.drain(..).map(|sent| sent.target));
    }

    /// The receiver's driver is gone, and its receives with it.
    pub fn lose_receives(&mut self) {
        self.receives_posted = self.receives.len() as u64;
    }

    /// Both QPs have been reset.
    pub fn restart(&mut self) {
        self.unannounced.clear();
        self.first_failed = None;
        // Nobody knows which of the flushed atomics have worked on it.
        self.word = None;
    }

    /// Checks that the outstanding requests up to and including `last` are in memory.
    fn confirm(&mut self, last: u64, ledger: &Ledger) -> Result<(), Fault> {
        let known = self.confirmed.saturating_sub(self.sends.len() as u64) as usize;
        let unconfirmed = self.outstanding.iter().skip(known).take_while(|sent| sent.request.id <= last);
        for Sent { request: Request { id, .. }, target } in unconfirmed.filter(|sent| sent.request.length > 0)
        {
            if let Some(byte) = ledger.first_missing(*target) {
                let what =
                    format!("message {last} completed before byte {byte} of message {id} was in memory");
                return Err(Fault::Completion(what));
            }
        }
        self.confirmed = self.confirmed.max(last + 1);
        Ok(())
    }
}
