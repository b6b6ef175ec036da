//! What each QP is owed, and the jobs that should come of it.

use std::collections::VecDeque;

use plait_wire::{Mtu, Operation, Psn, Timestamp, Vlan};
use rand::Rng;

use super::QPS;
use crate::harness::{Fields, Outcome, Unit, fields, layout};
use crate::tx::jobs::{self, Job, Reply};

type Packets = VecDeque<(Job, Reply)>;

#[derive(Default)]
pub struct Qp {
    rc: bool,
    next: Psn,
    /// Of the last READ or atomic.
    newest: Option<Psn>,
    pub due: Packets,
    /// What was due at each cancellation that the unit may not have come to yet.
    cancelled: Vec<Packets>,
}

/// The `since` of each item is its serial number.
pub struct Bench {
    pub qps: [Qp; 16],
    tagged: bool,
    serial: u32,
}

impl Bench {
    pub fn new(unit: &mut Unit, rc: [bool; 4]) -> Outcome<Self> {
        let mut bench = Self { qps: Default::default(), tagged: unit.noise.random(), serial: 0 };
        unit.wipe(16)?;
        unit.set("tagged_i", bench.tagged);
        for (qp, rc) in QPS.into_iter().zip(rc) {
            let next = Psn::new(0) - unit.noise.random_range(0..200);
            bench.qps[usize::from(qp)] = Qp { rc, next, ..Qp::default() };
            Self::set_rate(unit, qp, None)?;
        }
        ["paid_i", "job_room_i"].into_iter().for_each(|port| unit.set(port, true));
        Ok(bench)
    }

    /// In 256ths of a byte a tick.
    pub fn set_rate(unit: &mut Unit, qp: u16, rate: Option<u16>) -> Outcome {
        unit.set("rate_qp_i", qp);
        unit.offer(
            "rate_valid_i",
            "rate_i",
            Some(fields().with("limited", 1, rate.is_some()).maybe("rate", 16, rate)),
        );
        unit.tick()?;
        unit.offer("rate_valid_i", "rate_i", None);
        Ok(())
    }

    pub fn cancel(&mut self, number: u16) -> Fields {
        let qp = &mut self.qps[usize::from(number)];
        qp.cancelled.push(std::mem::take(&mut qp.due));
        fields().with("qp", 13, number).with("cancel", 1, true).any("rest", 334)
    }

    /// Any reply. Now and then an RC requester has gone back, and asks for a response again.
    pub fn any(&mut self, unit: &mut Unit, number: u16) -> Fields {
        let (job, qp) = (Job::random(unit), &mut self.qps[usize::from(number)]);
        let packets = unit.noise.random_range(0..10);
        let length = (packets * job.mtu.bytes()).saturating_sub(unit.pick(&[0, 1, job.mtu.bytes() - 1]));
        let reply = Reply::random(unit, qp.rc, length);
        let pulls = matches!(reply.operation, Operation::ReadResponse | Operation::AtomicResponse);
        let Some(newest) = qp.newest else { return self.read(unit, number, job.mtu, length) };
        if pulls && unit.toss([4]) == [true] {
            qp.next = newest - unit.noise.random_range(0..3);
            if qp.rc {
                self.cancel(number);
            }
        }
        let offset = job.mtu.bytes() * unit.noise.random_range(0..packets.max(1));
        self.owe(Job { qp: number, offset, ..job }, reply)
    }

    pub fn read(&mut self, unit: &mut Unit, qp: u16, mtu: Mtu, length: u32) -> Fields {
        let reply = Reply::random(unit, self.qps[usize::from(qp)].rc, length);
        self.owe(Job { qp, mtu, ..Job::random(unit) }, Reply { operation: Operation::ReadResponse, ..reply })
    }

    /// An RC READ is answered whole, and a multipath one with the packet at its offset.
    fn owe(&mut self, job: Job, reply: Reply) -> Fields {
        let (qp, mtu) = (&mut self.qps[usize::from(job.qp)], job.mtu.bytes());
        self.serial += 1;
        let offset = if reply.reads() && !qp.rc { job.offset } else { 0 };
        let job = Job {
            rc: qp.rc,
            psn: qp.next,
            link: job.link.map(|_| qp.next - 1).filter(|_| !qp.rc),
            offset,
            since: Timestamp::new(self.serial),
            ..job
        };
        let packets = if qp.rc && reply.reads() { reply.length.div_ceil(mtu).max(1) } else { 1 };
        qp.due.extend(
            (0..packets).map(|at| (Job { psn: job.psn + at, offset: offset + at * mtu, ..job }, reply)),
        );
        qp.next = qp.next + packets;
        if matches!(reply.operation, Operation::ReadResponse | Operation::AtomicResponse) {
            qp.newest = Some(job.psn);
        }
        let message = layout::message(offset, reply.address, reply.key, reply.length);
        let owed = fields().with("qp", 13, job.qp).with("cancel", 1, false).with("rc", 1, job.rc);
        let owed = owed.and(layout::operation(reply.operation)).and(job.label());
        let owed = owed.with("mtu", 3, job.mtu.code()).with("domain", 16, job.domain);
        owed.and(if reply.reads() && !job.rc { message } else { message.ignoring("offset") })
            .and(layout::aeth(reply.aeth))
    }

    fn is_done(&self) -> bool {
        self.qps.iter().all(|qp| qp.due.is_empty())
    }

    /// Checks the job, if there is one, and returns it with its bytes on the link. Its mark is the unit's.
    pub fn accept(&mut self, unit: &mut Unit) -> Outcome<Option<(Job, Reply, u64)>> {
        if unit.is_set("idle_o")? {
            self.qps.iter_mut().for_each(|qp| qp.cancelled.clear());
        }
        if !unit.is_set("job_valid_o")? {
            return unit.expect("bytes_o", 0u8).map(|()| None);
        }
        let [qp, _, _, serial, marked] = unit.get_first_fields("job_o", [13, 64, 39, 24, 1])?;
        let qp = &mut self.qps[qp as usize];
        let is_next =
            |packets: &Packets| packets.front().is_some_and(|(job, _)| u64::from(job.since.get()) == serial);
        qp.cancelled.drain(..qp.cancelled.iter().take_while(|packets| !is_next(packets)).count());
        let packets = qp.cancelled.first_mut().unwrap_or(&mut qp.due);
        let Some((job, reply)) = unit.take("job_valid_o", packets)? else { return Ok(None) };
        let job = Job { marked: marked == 1 && !job.rc, ..job };
        unit.expect_fields("job_o", &job.fields().and(reply.request()))?;

        let payload = if reply.reads() { job.mtu.bytes().min(reply.length - job.offset) } else { 0 };
        let bytes = u64::from(payload) + jobs::overhead(job.rc) + u64::from(self.tagged) * Vlan::LEN as u64;
        unit.expect("bytes_o", bytes)?;
        Ok(Some((job, reply, bytes)))
    }

    pub fn tick(unit: &mut Unit, owed: Option<Fields>) -> Outcome {
        unit.offer("push_i", "owed_i", owed);
        unit.set("now_i", unit.cycle());
        unit.tick()
    }

    /// Runs until nothing is due, and returns each job with its bytes and its cycle.
    pub fn drain(
        &mut self,
        unit: &mut Unit,
        mut owed: impl Iterator<Item = Fields>,
    ) -> Outcome<Vec<(Job, u64, u64)>> {
        let mut sent = Vec::new();
        while !self.is_done() {
            unit.require(unit.cycle() < 100_000, || "replies were lost".into())?;
            sent.extend(self.accept(unit)?.map(|(job, _, bytes)| (job, bytes, unit.cycle())));
            let owed = unit.is_set("room_o")?.then(|| owed.next()).flatten();
            Self::tick(unit, owed)?;
        }
        Ok(sent)
    }
}
