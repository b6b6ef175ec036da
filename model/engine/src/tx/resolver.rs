//! Turns jobs into packets: finds each one's part of its message, checks the local key, and reads the
//! payload. Packets come out in the order of their jobs.

use plait_transport::Transmit;
use plait_wire::host::Verb;
use plait_wire::{Body, Immediate, Status, Write};

use crate::Cycle;
use crate::common::{Conveyor, Fifo, Reorder, RowBuffer};
use crate::host::{DmaReader, Regions};
use crate::items::{Job, Outgoing, Request};
use crate::ports::Descriptor;

const JOBS: usize = 64;
const LATENCY: usize = 3;

/// A packet, and where its payload is.
#[derive(Debug)]
struct Resolved {
    packet: Outgoing,
    address: u64,
    len: usize,
}

#[derive(Debug)]
pub(crate) struct Resolver {
    pub jobs: Fifo<Job>,
    /// The requests of the jobs that lack theirs, in their order.
    pub refetched: Fifo<Request>,
    pub reader: DmaReader<Outgoing>,
    resolving: Conveyor<Resolved>,
    resolved: Fifo<Resolved>,
}

impl Resolver {
    pub fn new() -> Self {
        Self {
            // The sender's pipeline holds at most three turns.
            jobs: Fifo::with_slack(JOBS, 3),
            refetched: Fifo::new(JOBS),
            reader: DmaReader::new(Reorder::new(128, 0), RowBuffer::new(512, 64)),
            resolving: Conveyor::new(LATENCY),
            resolved: Fifo::with_slack(8, LATENCY),
        }
    }

    pub fn is_idle(&self, now: Cycle) -> bool {
        self.jobs.is_empty(now) && self.resolved.is_empty(now) && self.reader.reads.is_empty(now)
    }

    pub fn tick(&mut self, now: Cycle, regions: &Regions) {
        if let Some(resolved) = self.resolving.take(now) {
            self.resolved.push(now, resolved);
        }
        let Some(job) = self.jobs.head(now).filter(|_| self.resolved.has_room(now)) else { return };
        if let Some(request) = job.request.or_else(|| self.refetched.pop(now)) {
            self.resolving.put(now, resolve(job, &request, regions));
            self.jobs.pop(now);
        }
    }

    /// Starts a read if it can.
    pub fn request(&mut self, now: Cycle, port: &mut Fifo<Descriptor>) {
        if let Some(next) = self.resolved.pop_if(now, |_| self.reader.has_room(now) && port.has_room(now)) {
            self.reader.request(now, next.address, next.len, next.packet, port);
        }
    }
}

fn resolve(job: &Job, request: &Request, regions: &Regions) -> Resolved {
    let (Transmit { psn, stamp, link, position }, entry) = (job.transmit, &request.entry);
    let mut packet =
        Outgoing { qp: job.qp, psn, stamp, link, body: Body::Probe, since: stamp.sent, status: Status::Ok };
    let Some(position) = position else { return Resolved { packet, address: 0, len: 0 } };

    let offset = position.packet.wrapping_mul(job.mtu.bytes());
    let rest = entry.length.saturating_sub(offset);
    let has_immediate = rest <= job.mtu.bytes() && entry.verb == Some(Verb::WriteImmediate);
    packet.body = Body::Write(Write {
        address: entry.remote_address,
        key: entry.remote_key,
        length: entry.length,
        offset,
        immediate: has_immediate.then_some(Immediate { value: entry.immediate, entry: entry.receive_entry }),
    });

    let start =
        regions.translate(entry.local_key, entry.local_address, entry.length, |access| access.local_read);
    packet.status = match request.status {
        // The host has shortened the request since its packets were first sent.
        Status::Ok if offset > 0 && rest == 0 => Status::LocalRequest,
        Status::Ok if rest > 0 && start.is_none() => Status::LocalAccess,
        status => status,
    };
    let len = if packet.status == Status::Ok { rest.min(job.mtu.bytes()) as usize } else { 0 };
    Resolved { packet, address: start.unwrap_or(0).wrapping_add(offset.into()), len }
}
