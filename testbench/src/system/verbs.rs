//! Posting SENDs, READs and atomics.

use plait_driver::{Location, Request, Segment, Work};
use plait_wire::MAX_MESSAGE;
use rand::Rng;

use super::System;
use crate::oracle::Word;
use crate::{End, Failure, Message, Op};

/// How often a compare-and-swap names the value that it will find.
const MATCHING_SHARE: f64 = 0.75;

impl System {
    /// Posts SENDs, after a receive for each. Every other buffer has a byte to spare, which is a guard byte.
    pub(super) fn post_sends(&mut self, from: End, messages: &[Message]) -> Result<(), Failure> {
        let requests = self.prepare_all(from, messages);
        let room = |request: &Request| (request.length + request.id as u32 % 2).min(MAX_MESSAGE);
        let buffers = Vec::from_iter(requests.iter().map(|request| list(request.remote, room(request))));
        let posted = &mut self.streams[from.0].receives_posted;
        let receives = Vec::from_iter((*posted..).zip(buffers.iter().map(|list| &list[..])));
        self.stations[from.peer().nic()].driver.post_buffers(self.qps[from.peer().0], &receives)?;
        *posted += receives.len() as u64;
        self.submit(from, &requests, |request, list| {
            let work = Work::send(request.id, list);
            if let Some(value) = request.immediate { work.immediate(value) } else { work }
        })
    }

    pub(super) fn post_reads(&mut self, from: End, messages: &[Message]) -> Result<(), Failure> {
        let requests = self.prepare_all(from, messages);
        self.submit(from, &requests, |request, list| Work::read(request.id, list, request.remote))
    }

    pub(super) fn post_atomics(&mut self, from: End, messages: &[Message]) -> Result<(), Failure> {
        let work = Vec::from_iter(messages.iter().map(|message| self.prepare_atomic(from, message)));
        Ok(self.stations[from.nic()].driver.submit(self.qps[from.0], &work)?)
    }

    fn submit(
        &mut self,
        from: End,
        requests: &[Request],
        work: impl for<'a> Fn(&Request, &'a [Segment]) -> Work<'a>,
    ) -> Result<(), Failure> {
        let lists = Vec::from_iter(requests.iter().map(|request| list(request.local, request.length)));
        let work = Vec::from_iter(requests.iter().zip(&lists).map(|(request, list)| work(request, list)));
        Ok(self.stations[from.nic()].driver.submit(self.qps[from.0], &work)?)
    }

    /// Draws the operands of an atomic, and tells the oracle what it must find and leave.
    fn prepare_atomic(&mut self, from: End, message: &Message) -> Work<'static> {
        let (length, peer) = (Op::ATOMIC_LENGTH, from.peer().nic());
        let (local, target) = self.stations[from.nic()].sink.take(length, message.offsets[0]);
        let stream = &mut self.streams[from.0];
        let aligned = message.offsets[1] - message.offsets[1] % length as u16;
        let (remote, address) =
            *stream.word.get_or_insert_with(|| self.stations[peer].sink.take(length, aligned));
        let (id, rng, mut memory) = (stream.sends_posted(), &mut self.rng, self.rig.memory(peer));
        let word = memory.ledger.words.entry(address).or_insert_with(|| Word::new(rng.random()));
        let (found, operand) = (word.last_value(), rng.random());
        let (work, left) = if stream.op == Op::FetchAdd {
            (Work::fetch_add(id, local, remote, operand), found.wrapping_add(operand))
        } else if rng.random_bool(MATCHING_SHARE) {
            // The word flips between two values, so a swap that was repeated later could match again.
            (Work::compare_swap(id, local, remote, found, !found), !found)
        } else {
            let near_miss = found ^ 1 << rng.random_range(0..u64::BITS);
            (Work::compare_swap(id, local, remote, near_miss, operand), found)
        };
        word.expect(id, left);
        drop(memory);
        self.rig.memory(from.nic()).ledger.expect_value(target, found);
        stream.post(Request { id, local, remote, length, immediate: None }, target);
        work
    }
}

fn list(Location { address, key }: Location, length: u32) -> [Segment; 1] {
    [Segment { address, length, key }]
}
