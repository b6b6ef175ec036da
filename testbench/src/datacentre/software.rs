//! The program that all the engines' hosts run: it connects, posts, polls and disconnects.
//!
//! Packet-level flows need no handshake, so it connects each flow and posts its request ahead of its start.
//! It may be waiting for a register when a flow starts or ends, so the hardware rings the doorbell and notes
//! the time of the completion.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use plait_driver::{Qp, Request};
use plait_fabric::Time;
use plait_fabric::sim::{Fate, Flow, Start, Workload};
use plait_wire::Status;
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

use super::connection::Connection;
use super::limits::refusal;
use super::port::Shared;
use super::station::{Seat, Station};
use crate::oracle::Stream;
use crate::{Failure, Fault};

/// How many flows that have not started are kept connected, for each host.
const AHEAD: usize = 32;
/// Cycles between two looks for flows that the network has ended.
const STRIDE: u64 = 256;

/// A flow that is connected.
struct Job {
    nics: [Option<usize>; 2],
    qps: [Option<Qp>; 2],
    stream: Stream,
}

pub(super) struct Software {
    hardware: Shared,
    stations: Vec<Station>,
    /// The flows of the engines that are not connected yet, and the order in which they are expected.
    unconnected: BTreeMap<u32, Flow>,
    expected: VecDeque<u32>,
    jobs: BTreeMap<u32, Job>,
    /// Flows that have started: those that wait for a QP, those that are open, and those that have ended.
    held: VecDeque<u32>,
    open: BTreeSet<u32>,
    ended: Vec<u32>,
    next_look: u64,
}

impl Software {
    /// Starts the drivers and connects the first flows, in no time.
    pub fn boot(hardware: &Shared, workload: &Workload, seed: u64) -> Result<Self, Failure> {
        let (rng, count) = (&mut Pcg64Mcg::seed_from_u64(seed), hardware.borrow().hosts.len());
        let mut software = Self {
            hardware: hardware.clone(),
            stations: (0..count).map(|nic| Station::boot(hardware, nic, rng)).collect::<Result<_, _>>()?,
            unconnected: BTreeMap::new(),
            expected: VecDeque::new(),
            jobs: BTreeMap::new(),
            held: VecDeque::new(),
            open: BTreeSet::new(),
            ended: Vec::new(),
            next_look: 0,
        };
        let flows = (0..).zip(workload.flows.iter().copied());
        software.unconnected = flows.filter(|(_, flow)| software.nics(flow) != [None; 2]).collect();
        let start = |flow: &u32| match workload.flows[*flow as usize].start {
            Start::At(time) => time,
            Start::Trigger(_) => Time::NEVER,
        };
        software.expected.extend(software.unconnected.keys());
        software.expected.make_contiguous().sort_by_key(start);
        let first_start = workload.first_start();
        while let Some(flow) = software.next_expected()
            && (start(&flow) == first_start || software.is_short())
            && software.connect(flow)?
        {}
        hardware.borrow_mut().is_booting = false;
        Ok(software)
    }

    pub fn is_idle(&self) -> bool {
        self.held.is_empty() && self.open.is_empty() && self.ended.is_empty()
    }

    pub fn timeouts(&self) -> u64 {
        self.stations.iter().map(|station| u64::from(station.timeouts)).sum()
    }

    /// Does all that is urgent, and at most one thing that takes time.
    pub fn work(&mut self) -> Result<(), Failure> {
        for nic in 0..self.stations.len() {
            if !self.hardware.borrow().hosts[nic].completed_at.is_empty() {
                self.poll(nic)?;
            }
        }
        let due = std::mem::take(&mut self.hardware.borrow_mut().due);
        for (flow, is_open) in due {
            if is_open || self.hardware.borrow_mut().open(flow) {
                self.open.insert(flow);
            } else {
                self.held.push_back(flow);
            }
        }
        self.notice_ends();
        let wanted = self.held.front().copied().or_else(|| self.next_expected().filter(|_| self.is_short()));
        if let Some(flow) = wanted
            && self.connect(flow)?
        {
            if self.held.pop_front().is_some() {
                self.hardware.borrow_mut().open(flow);
                self.open.insert(flow);
            }
        } else if let Some(flow) = self.ended.pop() {
            self.disconnect(flow)?;
        }
        Ok(())
    }

    /// Whether too few flows are connected ahead. Some QPs are always left for flows that start unexpectedly.
    fn is_short(&self) -> bool {
        let most = self.stations.first().map_or(0, |station| station.driver.sizes().qps as usize / 2);
        self.jobs.len() - self.open.len() - self.ended.len() < most.min(AHEAD * self.stations.len())
    }

    fn next_expected(&mut self) -> Option<u32> {
        while !self.unconnected.contains_key(self.expected.front()?) {
            self.expected.pop_front();
        }
        self.expected.front().copied()
    }

    fn nics(&self, flow: &Flow) -> [Option<usize>; 2] {
        let hardware = self.hardware.borrow();
        [flow.source, flow.destination].map(|node| hardware.hosts.iter().position(|host| host.node == node))
    }

    /// Returns false if an end has no QP free.
    fn connect(&mut self, index: u32) -> Result<bool, Failure> {
        let flow = self.unconnected[&index];
        let (nics, length) = (self.nics(&flow), flow.size as u32);
        if nics.iter().flatten().any(|&nic| self.stations[nic].is_full()) {
            return Ok(false);
        }
        self.unconnected.remove(&index);
        let terms = self.hardware.borrow_mut().network().terms(index);
        let most = self.stations[0].driver.sizes().bitmap;
        if terms.settings.bitmap.max(terms.settings.span) > most {
            return Err(refusal(format!("the RTL's bitmap and span are at most {most}")));
        }
        let mut seat = |end: usize, host| match nics[end] {
            Some(nic) => self.stations[nic].seat(index, end, length, terms.first_psn),
            None => Ok(Seat::outside(host, index, terms.first_psn)),
        };
        let seats = [seat(0, flow.source)?, seat(1, flow.destination)?];
        let (qps, ends) = (seats.each_ref().map(|seat| seat.qp), seats.each_ref().map(|seat| seat.endpoint));
        for end in 0..2 {
            if let Some((nic, qp)) = nics[end].zip(qps[end]) {
                self.stations[nic].driver.connect(qp, &ends[1 - end], &terms.settings)?;
            }
        }
        let [(local, source), (remote, target)] = seats.map(|seat| seat.memory);
        let request = Request { id: 0, local, remote, length, immediate: None };
        let (mut stream, mut doorbell) = (Stream::default(), None);
        if let Some((nic, qp)) = nics[0].zip(qps[0]) {
            stream.post(request, target);
            self.hardware.borrow_mut().hosts[nic].held_writes = Some(Vec::new());
            self.stations[nic].driver.post(qp, request)?;
            doorbell =
                self.hardware.borrow_mut().hosts[nic].held_writes.take().and_then(|mut held| held.pop());
        }
        let connection = Connection { nics, ends, terms, request, doorbell, source, target };
        self.hardware.borrow_mut().connect(index, connection);
        self.jobs.insert(index, Job { nics, qps, stream });
        Ok(true)
    }

    /// Checks each completion that a host has, and ends its flow.
    fn poll(&mut self, nic: usize) -> Result<(), Failure> {
        let station = &mut self.stations[nic];
        while let Some(completion) = station.driver.poll(station.cq)? {
            let hardware = &mut *self.hardware.borrow_mut();
            let found =
                station.flows.get(&completion.qp).and_then(|flow| Some((*flow, self.jobs.get_mut(flow)?)));
            let Some((flow, job)) = found else {
                return Err(
                    hardware.blame(nic, Fault::Completion(format!("{} has no flow", completion.qp.id())))
                );
            };
            let checked = job.stream.check_send(&completion, hardware.ledger(job.nics[1]));
            checked
                .map_err(|fault| hardware.blame(nic, Fault::Completion(format!("flow {flow}: {fault}"))))?;
            let (now, is_written) = (hardware.now, completion.status != Status::Flushed);
            let at =
                is_written.then(|| hardware.hosts[nic].completed_at.pop_front()).flatten().unwrap_or(now);
            hardware.network().complete(at, now, flow, completion.status == Status::Ok);
        }
        self.hardware.borrow_mut().hosts[nic].completed_at.clear();
        Ok(())
    }

    fn notice_ends(&mut self) {
        let mut hardware = self.hardware.borrow_mut();
        if hardware.cycle >= self.next_look {
            self.next_look = hardware.cycle + STRIDE;
            let results = hardware.network().results().flows();
            self.ended.extend(self.open.iter().filter(|&&flow| results[flow as usize].fate != Fate::Running));
            self.ended.iter().for_each(|flow| _ = self.open.remove(flow));
        }
    }

    fn disconnect(&mut self, flow: u32) -> Result<(), Failure> {
        let Job { nics, qps, .. } = self.jobs[&flow];
        for (nic, qp) in nics.into_iter().zip(qps).filter_map(|(nic, qp)| nic.zip(qp)) {
            self.stations[nic].driver.destroy_qp(qp)?;
            self.poll(nic)?;
            self.stations[nic].flows.remove(&qp);
            self.stations[nic].read_timeouts()?;
        }
        self.jobs.remove(&flow);
        self.hardware.borrow_mut().disconnect(flow);
        Ok(())
    }
}
