//! Two NICs with their drivers, under the eye of the oracle.

mod connections;
mod running;
mod station;
mod verbs;

use std::collections::HashMap;

use plait_driver::{Driver, Qp, Queue, Request};
use plait_fabric::Link;
use plait_wire::Status;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use self::running::Watchdog;
use self::station::Station;
pub(crate) use self::station::{AMPLE, Arena, Cqs, register};
use crate::oracle::Stream;
use crate::{End, Failure, Host, Message, Op, Rig, Setup};

/// A [`Rig`] with a driver on each NIC. Every byte that lands and every completion is checked against
/// what was posted, in the cycle in which it reaches memory.
pub struct System {
    rig: Rig,
    stations: [Station; 2],
    /// By [`End`]: its QP, and what it sends.
    qps: Vec<Qp>,
    streams: Vec<Stream>,
    ends: HashMap<Qp, End>,
    paths: Vec<Link>,
    cqs: Cqs,
    watchdog: Watchdog,
    connection_rng: Pcg64Mcg,
    rng: Pcg64Mcg,
}

impl System {
    /// Starts both drivers on the rig of `setup`. The depths of all connections may add up to `cq_entries`.
    pub fn new(rig: &Rig, setup: &Setup, cq_entries: usize) -> Result<Self, Failure> {
        Self::with_cqs(rig, setup, Cqs { entries: cq_entries, are_guarded: false })
    }

    pub(crate) fn with_cqs(rig: &Rig, setup: &Setup, cqs: Cqs) -> Result<Self, Failure> {
        let mut rng = Pcg64Mcg::seed_from_u64(setup.seed ^ 0xd21e << 48);
        Ok(Self {
            rig: rig.clone(),
            stations: [Station::boot(rig, 0, cqs, &mut rng)?, Station::boot(rig, 1, cqs, &mut rng)?],
            qps: Vec::new(),
            streams: Vec::new(),
            ends: HashMap::new(),
            paths: setup.paths.clone(),
            cqs,
            watchdog: Watchdog::default(),
            connection_rng: setup.connection_rng(),
            rng,
        })
    }

    /// The hardware.
    pub fn rig(&self) -> &Rig {
        &self.rig
    }

    /// The driver of a NIC.
    pub fn driver(&mut self, nic: usize) -> &mut Driver<Host> {
        &mut self.stations[nic].driver
    }

    /// The QP at this end.
    pub fn qp(&self, end: End) -> Qp {
        self.qps[end.0]
    }

    /// Posts messages with one doorbell.
    pub fn post(&mut self, from: End, messages: &[Message]) -> Result<(), Failure> {
        match self.streams[from.0].op {
            Op::Write => {
                let requests = self.prepare_all(from, messages);
                Ok(self.stations[from.nic()].driver.post_all(self.qps[from.0], &requests)?)
            }
            Op::Send => self.post_sends(from, messages),
            Op::Read => self.post_reads(from, messages),
            Op::FetchAdd | Op::CompareSwap => self.post_atomics(from, messages),
        }
    }

    /// Posts a message that `spoil` makes illegal. Not one byte of it may be written.
    pub fn post_spoilt(
        &mut self,
        from: End,
        message: Message,
        spoil: impl Fn(&mut Request),
    ) -> Result<(), Failure> {
        let request = self.prepare(from, &message, Some(&spoil));
        Ok(self.stations[from.nic()].driver.post(self.qps[from.0], request)?)
    }

    /// Posts receives with one doorbell.
    pub fn post_receives(&mut self, at: End, count: usize) -> Result<(), Failure> {
        let posted = &mut self.streams[at.peer().0].receives_posted;
        let ids: Vec<_> = (*posted..).take(count).collect();
        self.stations[at.nic()].driver.post_receives(self.qps[at.0], &ids)?;
        *posted += count as u64;
        Ok(())
    }

    /// How the requests of an end have completed so far.
    pub fn sends(&self, from: End) -> &[Status] {
        &self.streams[from.0].sends
    }

    /// How the receives of an end have completed so far.
    pub fn receives(&self, at: End) -> &[Status] {
        &self.streams[at.peer().0].receives
    }

    /// Payload bytes that have landed on both hosts.
    pub fn landed_bytes(&self) -> u64 {
        (0..2).map(|nic| self.rig.memory(nic).ledger.landed_bytes).sum()
    }

    /// Deregisters and frees a host's memory, then registers `len` bytes to send from and as many to
    /// receive in. The next message starts at the first of them.
    pub fn replace_memory(&mut self, nic: usize, len: u64) -> Result<(), Failure> {
        self.stations[nic].replace_memory(&self.rig, nic, len, &mut self.rng)
    }

    /// How many more entries a queue of this end takes.
    pub(crate) fn room(&self, end: End, queue: Queue) -> Result<usize, Failure> {
        Ok(self.stations[end.nic()].driver.room(self.qp(end), queue)?)
    }

    pub(crate) fn stream(&self, from: End) -> &Stream {
        &self.streams[from.0]
    }

    fn prepare_all(&mut self, from: End, messages: &[Message]) -> Vec<Request> {
        messages.iter().map(|message| self.prepare(from, message, None)).collect()
    }

    /// Finds memory for a message, and tells the oracle of it.
    fn prepare(&mut self, from: End, message: &Message, spoil: Option<&dyn Fn(&mut Request)>) -> Request {
        let Message { length, immediate, offsets } = *message;
        let stream = &mut self.streams[from.0];
        let to = stream.op.destination(from);
        let offset = |end| offsets[usize::from(end != from)];
        let (start, source) = self.stations[to.peer().nic()].source.take(length, offset(to.peer()));
        let (finish, target) = self.stations[to.nic()].sink.take(length, offset(to));
        let (local, remote) = if to == from { (finish, start) } else { (start, finish) };
        let immediate = immediate.then(|| self.rng.random());
        let mut request = Request { id: stream.sends_posted(), local, remote, length, immediate };
        match spoil {
            Some(spoil) => spoil(&mut request),
            None => self.rig.memory(to.nic()).ledger.expect(target, length.into(), source),
        }
        stream.post(request, target);
        request
    }
}
