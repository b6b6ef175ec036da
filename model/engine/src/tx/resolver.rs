//! Turns jobs into packets: finds each one's opcode, its headers and its part of its message. The sender's
//! jobs and the replier's take turns, and each keep their order.
//!
//! An RC READ has a job for every PSN, but only the last of each piece becomes a request.

use plait_transport::READ_PIECE;
use plait_wire::host::{Action, Rights, Segment};
use plait_wire::{Headers, Opcode, Operation, Status};

use super::Gatherer;
use crate::Cycle;
use crate::common::{Conveyor, Fifo};
use crate::items::{Extent, Job, Outgoing, Place, Request, Work};

const JOBS: usize = 32;

#[derive(Debug)]
pub(crate) struct Resolver {
    pub jobs: Fifo<Job>,
    /// The requests of the jobs that lack theirs, in their order.
    pub refetched: Fifo<Request>,
    pub replies: Fifo<Job>,
    reply_first: bool,
    resolving: Conveyor<(Outgoing, Extent)>,
}

impl Resolver {
    pub fn new() -> Self {
        Self {
            // The sender's pipeline holds at most three turns.
            jobs: Fifo::with_slack(JOBS, 3),
            refetched: Fifo::new(JOBS),
            replies: Fifo::new(8),
            reply_first: false,
            resolving: Conveyor::new(2),
        }
    }

    pub fn is_idle(&self, now: Cycle) -> bool {
        self.jobs.is_empty(now) && self.replies.is_empty(now)
    }

    #[inline]
    pub fn tick(&mut self, now: Cycle, gatherer: &mut Gatherer) {
        if let Some((packet, extent)) = self.resolving.take(now) {
            gatherer.push(now, packet, extent);
        }
        let lacks_request = |job: &Job| matches!(job.work, Work::Request(None));
        let job_ready =
            self.jobs.head(now).is_some_and(|job| !lacks_request(job) || self.refetched.is_valid(now));
        let takes_reply = self.replies.is_valid(now) && (self.reply_first || !job_ready);
        let source = if takes_reply { &mut self.replies } else { &mut self.jobs };
        let Some(mut job) = source.pop_if(now, |_| (takes_reply || job_ready) && gatherer.has_room(now))
        else {
            return;
        };
        if lacks_request(&job) {
            job.work = Work::Request(self.refetched.pop(now));
        }
        self.reply_first = !takes_reply;
        if let Some(resolved) = resolve(&job) {
            self.resolving.put(now, resolved);
        }
    }
}

fn resolve(job: &Job) -> Option<(Outgoing, Extent)> {
    let Job { psn, stamp, link, offset, domain, .. } = *job;
    let mut packet =
        Outgoing::new(job.qp, Headers { psn, stamp, link, offset, ..Headers::default() }, job.since);
    let mut extent = Extent { offset, domain, right: Rights::LOCAL_READ, ..Extent::EMPTY };
    let (operation, length, has_immediate) = match job.work {
        Work::Probe(operation) => (operation, 0, false),
        Work::Request(request) => {
            let request = request?;
            (extent.place, packet.status) =
                (describe(&request, job.own_list, &mut packet.headers), request.status);
            // The host has shortened the request since its packets were first sent.
            if request.status == Status::Ok && offset > 0 && offset >= request.entry.length {
                packet.status = Status::LocalRequest;
            }
            (
                request.operation(),
                request.entry.length,
                request.entry.action.is_some_and(Action::has_immediate),
            )
        }
        Work::Reply { operation, message, aeth, marked } => {
            (packet.headers.original, packet.headers.aeth, packet.marked) = (message.address, aeth, marked);
            extent.place = Place::Segment(Segment {
                address: message.address,
                length: message.length,
                key: message.key,
            });
            extent.right = Rights::REMOTE_READ;
            (operation, message.length, false)
        }
    };

    let (rest, mtu) = (length.saturating_sub(offset), job.mtu.bytes());
    let (part, last, carries) = (rest.min(mtu), rest <= mtu, operation.has_payload());
    let opcode = match job.rc {
        true => Opcode::rc(operation, offset == 0 || !carries, last || !carries, last && has_immediate),
        false => Opcode::multipath(operation, last && has_immediate),
    };
    packet.headers.opcode = opcode.unwrap_or_default();
    if packet.status != Status::Ok {
        return Some((packet, Extent::EMPTY));
    }
    if job.rc && operation == Operation::Read {
        let (earlier, headers) = (offset / mtu % READ_PIECE, &mut packet.headers);
        if !last && earlier + 1 != READ_PIECE {
            return None;
        }
        (headers.psn, headers.length) = (psn - earlier, earlier * mtu + part);
        headers.address = headers.address.wrapping_add((offset - earlier * mtu).into());
    }
    Some((packet, if carries && part > 0 { Extent { len: part, ..extent } } else { Extent::EMPTY }))
}

/// Fills in what a request tells its peer. Returns where its payload is.
fn describe(Request { entry, .. }: &Request, own_list: Option<u64>, headers: &mut Headers) -> Place {
    *headers = Headers {
        address: entry.remote_address,
        key: entry.remote_key,
        length: entry.length,
        immediate: entry.immediate,
        entry: entry.receive_entry,
        operand: entry.operand,
        compare: entry.compare,
        ..*headers
    };
    let inline = Segment { address: entry.local_address, length: entry.length, key: entry.local_key };
    if entry.listed { Place::List(own_list.unwrap_or(entry.local_address)) } else { Place::Segment(inline) }
}
