//! How a run went over time.

use std::collections::{HashMap, HashSet, VecDeque};

use plait_fabric::{History, Rate, Sample, Time};
use plait_wire::{Feedback, Headers, Operation, Psn, QpId, SizeClass, Status, Timestamp};

use crate::Op;

/// [`Topology::parallel_paths`](plait_fabric::Topology::parallel_paths) has the hosts' links first.
const FIRST_PATH: usize = 2;

/// How a run went over time, in both directions together. Times count from the first doorbell.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Trace {
    /// Payload, completed messages, and what each path carried.
    pub history: History,
    /// Entry `n` counts the new packets that arrived `n` ahead of their QP's first missing one.
    pub reordering: Vec<u64>,
    /// When each sending QP completed its last message, of those that completed them all.
    pub finished: Vec<Time>,
    /// Only its `carried`: the byte times in which each NIC had a beat, and its idle MAC refused it.
    pub waits: History,
}

/// What each path has carried, from what each link has.
pub(crate) fn carried(paths: usize, link: impl Fn(usize) -> [u64; 2]) -> Vec<u64> {
    (0..paths).map(|path| link(FIRST_PATH + path).iter().sum()).collect()
}

/// What has arrived for a QP that gives no feedback on its data.
#[derive(Debug)]
struct Arrivals {
    first_missing: Psn,
    /// What it has kept of the later packets.
    early: HashSet<Psn>,
}

impl Arrivals {
    /// How far ahead a packet is, if it is new.
    fn note(&mut self, psn: Psn, is_kept_if_early: bool) -> Option<usize> {
        if psn.is_before(self.first_missing) || self.early.contains(&psn) {
            return None;
        }
        let ahead = psn.ahead_of(self.first_missing) as usize;
        self.early.extend((ahead == 0 || is_kept_if_early).then_some(psn));
        while self.early.remove(&self.first_missing) {
            self.first_missing = self.first_missing + 1;
        }
        Some(ahead)
    }
}

/// Makes a [`Trace`] of clocked engines from their frames. The packets of a multipath WRITE or SEND are
/// judged by their feedback. Other data has none, and is judged by the order in which it arrives.
#[derive(Debug, Default)]
pub(crate) struct Tap {
    start: Time,
    paths: usize,
    trace: Trace,
    totals: Sample,
    waits: Sample,
    /// By NIC, the data packets that it has not answered, and their payloads. It answers in order.
    unanswered: [VecDeque<((Psn, Timestamp), u64)>; 2],
    followed: HashMap<(usize, QpId), Arrivals>,
}

impl Tap {
    pub fn new(start: Time, paths: usize) -> Self {
        Self { start, paths, ..Self::default() }
    }

    /// Judges the data for this QP by its order, from `first_psn` on.
    pub fn follow(&mut self, nic: usize, qp: QpId, first_psn: Psn) {
        self.followed.insert((nic, qp), Arrivals { first_missing: first_psn, early: HashSet::new() });
    }

    pub fn observe(&mut self, now: Time, link: impl Fn(usize) -> [u64; 2]) {
        self.trace.history.observe(now - self.start, || Self::sample(&self.totals, self.paths, link));
    }

    /// Takes the cycles that each NIC has waited for its MAC.
    pub fn observe_waits(&mut self, now: Time, cycles: [u64; 2]) {
        let byte_times = |cycles| (Time::CYCLE * cycles).0 / Rate::LINE.time_for(1).0;
        self.waits.carried = cycles.map(byte_times).to_vec();
        self.trace.waits.observe(now - self.start, || self.waits.clone());
    }

    /// Notes a data packet that has arrived whole.
    pub fn arrive(&mut self, nic: usize, &Headers { opcode, qp, psn, stamp, .. }: &Headers, payload: usize) {
        let is_atomic = opcode.operation().is_atomic();
        let payload = if is_atomic { Op::ATOMIC_LENGTH.into() } else { payload as u64 };
        let Some(arrivals) = self.followed.get_mut(&(nic, qp)) else {
            return self.unanswered[nic].push_back(((psn, stamp.sent), payload));
        };
        self.totals.arrived_bytes += payload;
        let is_kept_if_early = !opcode.is_rc() && !is_atomic;
        if let Some(ahead) = arrivals.note(psn, is_kept_if_early) {
            self.totals.placed_bytes += if ahead == 0 || is_kept_if_early { payload } else { 0 };
            self.count_ahead(ahead);
        }
    }

    pub fn depart(&mut self, nic: usize, &Headers { opcode, psn, stamp, feedback, .. }: &Headers) {
        if opcode.operation() != Operation::Feedback {
            return;
        }
        let Feedback { cumulative, status, duplicate, overflow, size, .. } = feedback;
        let waiting = &mut self.unanswered[nic];
        let place =
            waiting.iter().position(|&(name, _)| size != SizeClass::Probe && name == (psn, stamp.sent));
        let Some(place) = place else { return };
        // Any before it were dropped by a NIC that had fallen behind.
        let payload = waiting[place].1;
        self.totals.arrived_bytes += waiting.drain(..=place).map(|(_, payload)| payload).sum::<u64>();
        if duplicate {
            return;
        }
        self.totals.placed_bytes += if overflow || status != Status::Ok { 0 } else { payload };
        self.count_ahead(if psn.is_before(cumulative) { 0 } else { psn.ahead_of(cumulative) as usize });
    }

    fn count_ahead(&mut self, ahead: usize) {
        let counts = &mut self.trace.reordering;
        counts.resize(counts.len().max(ahead + 1), 0);
        counts[ahead] += 1;
    }

    /// Notes that a QP has completed some messages, and whether they were its last.
    pub fn complete(&mut self, now: Time, messages: u64, were_last: bool) {
        self.totals.completed += messages;
        self.trace.finished.extend(were_last.then_some(now - self.start));
    }

    pub fn finish(mut self, elapsed: Time, link: impl Fn(usize) -> [u64; 2]) -> Trace {
        self.trace.history.close(elapsed, Self::sample(&self.totals, self.paths, link));
        self.trace.waits.close(elapsed, self.waits);
        self.trace
    }

    fn sample(totals: &Sample, paths: usize, link: impl Fn(usize) -> [u64; 2]) -> Sample {
        Sample { carried: carried(paths, link), ..*totals }
    }
}
