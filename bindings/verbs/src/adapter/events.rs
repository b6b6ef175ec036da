//! Completion channels, and the asynchronous events of contexts.

use std::collections::VecDeque;
use std::os::fd::OwnedFd;

use rustix::io::Errno;

use super::{Adapter, Answer, Handle, Refusal, find, require};
use crate::abi;

/// Events that the program has not taken. An eventfd counts them, for it to wait on.
pub struct Events {
    pub context: Handle,
    /// The program's number for the eventfd.
    pub number: i32,
    file: OwnedFd,
    /// Each is an object, and its `cq_context` or the type of the event.
    waiting: VecDeque<[u64; 2]>,
}

impl Events {
    pub fn new(context: Handle, file: OwnedFd, number: i32) -> Self {
        Self { context, number, file, waiting: VecDeque::new() }
    }

    pub fn raise(&mut self, object: Handle, detail: u64) {
        self.waiting.push_back([object, detail]);
        // It fails only if 2^64 events wait.
        rustix::io::write(&self.file, &1u64.to_ne_bytes()).ok();
    }
}

impl Drop for Events {
    /// Whoever waits for an event that can no longer come is woken, to be refused.
    fn drop(&mut self) {
        rustix::io::write(&self.file, &u64::from(u32::MAX).to_ne_bytes()).ok();
    }
}

impl Adapter {
    pub(super) fn create_channel(
        &mut self,
        channel: Handle,
        context: Handle,
        file: OwnedFd,
        fd: i32,
    ) -> Result<(), Refusal> {
        self.check_context(context)?;
        self.process.put(channel, &abi::Channel { context, fd, refcnt: 0 })?;
        self.events.insert(channel, Events::new(context, file, fd));
        Ok(())
    }

    /// Returns the program's number for its eventfd.
    pub(super) fn destroy_channel(&mut self, channel: Handle) -> Result<u64, Refusal> {
        let &mut Events { context, number, .. } = find(&mut self.events, channel)?;
        require(context != channel, Errno::INVAL)?;
        require(self.cqs.values().all(|cq| cq.channel != channel), Errno::BUSY)?;
        self.events.remove(&channel);
        Ok(number as u64)
    }

    pub(super) fn await_event(&mut self, source: Handle) -> Result<Answer, Refusal> {
        let events = find(&mut self.events, source)?;
        let is_waiting = events.waiting.is_empty() && events.context != source;
        Ok(if is_waiting { Answer::Waiting } else { Answer::Plain }(events.number as u64))
    }

    pub(super) fn take_event(&mut self, source: Handle, to: [u64; 2]) -> Result<Answer, Refusal> {
        let event = find(&mut self.events, source)?.waiting.pop_front().ok_or(Errno::NOENT)?;
        to.into_iter().zip(event).try_for_each(|(address, word)| self.process.put(address, &word))?;
        Ok(Answer::Working(0))
    }

    /// Forgets the events of an object that is being destroyed.
    pub(super) fn withdraw_events(&mut self, object: Handle) {
        self.events.values_mut().for_each(|events| events.waiting.retain(|event| event[0] != object));
    }
}
