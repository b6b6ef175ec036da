//! The work of one connection in an episode.

use std::collections::VecDeque;

use plait_driver::Queue;
use plait_wire::{Psn, Status};

use super::Tally;
use crate::{End, Failure, Fault, Message, Op, QpOptions, System};

const INDEX_SPACE: u64 = 1 << 16;
/// A flood may cost a bystander its packets this many times in a row. Its QP would survive three more.
const STARVING_TIMEOUTS: u64 = 5;
/// The least that a timeout is, unless one is chosen: 1 ms.
const USUAL_TIMEOUT: u32 = 250_000;

/// The requests of one end.
pub(super) struct Flow {
    end: End,
    messages: Vec<Message>,
    /// Messages still to be posted, and those that have been.
    left: u64,
    posted: usize,
    is_late: bool,
    /// Receives that its peer has yet to post for them.
    owed: usize,
    /// The packets of each outstanding request, and whether it takes a receive.
    outstanding: VecDeque<(u64, bool)>,
    /// Completions that have been looked at.
    seen: usize,
    /// The last cycle in which it had a new one, or nothing outstanding.
    moved_at: u64,
    first_psn: u64,
    /// The next PSN, send index and receive index, none of which wraps here.
    next: [u64; 3],
}

impl Flow {
    fn new(system: &mut System, end: End) -> Result<Self, Failure> {
        let qp = system.qp(end);
        let first_psn = u64::from(system.driver(end.nic()).endpoint(qp)?.first_psn.get());
        Ok(Self {
            end,
            messages: Vec::new(),
            left: 0,
            posted: 0,
            is_late: false,
            owed: 0,
            outstanding: VecDeque::new(),
            seen: system.sends(end).len(),
            moved_at: system.rig().cycle(),
            first_psn,
            next: [first_psn, first_psn % INDEX_SPACE, first_psn % INDEX_SPACE],
        })
    }

    pub fn load(&mut self, count: u64, messages: &[Message], is_late: bool) {
        if !messages.is_empty() {
            (self.left, self.messages, self.is_late) = (self.left + count, messages.to_vec(), is_late);
        }
    }

    pub fn unload(&mut self) {
        self.left = 0;
    }

    /// Counts new completions, none of which may be an error.
    fn reap(&mut self, system: &System, tally: &mut Tally) -> Result<(), Failure> {
        let fresh = &system.sends(self.end)[self.seen..];
        self.seen += fresh.len();
        if !fresh.is_empty() || self.outstanding.is_empty() {
            self.moved_at = system.rig().cycle();
        }
        if let Some(status) = fresh.iter().find(|&&status| status != Status::Ok) {
            let qp = system.qp(self.end).id();
            let fault = Fault::Completion(format!("{qp} was left in peace, and failed with: {status}"));
            return Err(Failure::Check { cycle: system.rig().cycle(), nic: self.end.nic(), fault });
        }
        for (packets, takes_receive) in self.outstanding.drain(..fresh.len()) {
            let wraps = [&mut tally.psn_wraps, &mut tally.send_index_wraps, &mut tally.receive_index_wraps];
            let steps = [(packets, Psn::SPACE.into()), (1, INDEX_SPACE), (takes_receive.into(), INDEX_SPACE)];
            for ((next, wraps), (step, space)) in self.next.iter_mut().zip(wraps).zip(steps) {
                *wraps += (*next + step) / space - *next / space;
                *next += step;
            }
            tally.messages += 1;
            tally.most_psns = tally.most_psns.max(self.next[0] - self.first_psn);
        }
        Ok(())
    }

    fn post(&mut self, system: &mut System, mtu: u32) -> Result<(), Failure> {
        let op = system.stream(self.end).op;
        let mut count = (system.room(self.end, Queue::Send)? as u64).min(self.left) as usize;
        if op.is_push() {
            count = count.min(system.room(self.end.peer(), Queue::Receive)? - self.owed);
        }
        let suited = |message: &Message| Message { immediate: message.immediate && op.is_push(), ..*message };
        let rotation = self.messages.iter().cycle().skip(self.posted % self.messages.len().max(1));
        let batch = Vec::from_iter(rotation.take(count).map(suited));
        for &Message { length, immediate, .. } in &batch {
            let packets = if op.is_atomic() { 1 } else { length.div_ceil(mtu).max(1) };
            self.outstanding.push_back((packets.into(), op == Op::Send || immediate));
            self.owed += usize::from(op == Op::Write && immediate);
        }
        (self.left, self.posted) = (self.left - count as u64, self.posted + count);
        if !self.is_late {
            self.pay(system)?;
        }
        if batch.is_empty() { Ok(()) } else { system.post(self.end, &batch) }
    }

    fn pay(&mut self, system: &mut System) -> Result<(), Failure> {
        match std::mem::take(&mut self.owed) {
            0 => Ok(()),
            owed => system.post_receives(self.end.peer(), owed),
        }
    }
}

pub(super) struct Connection {
    /// By NIC.
    pub flows: [Flow; 2],
    pub options: QpOptions,
    /// By NIC: its QP has been neither destroyed nor lost in a reset.
    pub exists: [bool; 2],
    /// Until a step disturbs it, it posts work, and that must succeed.
    pub is_sound: bool,
}

impl Connection {
    pub fn new(system: &mut System, [first, second]: [End; 2], options: QpOptions) -> Result<Self, Failure> {
        let flows = [Flow::new(system, first)?, Flow::new(system, second)?];
        Ok(Self { flows, options, exists: [true; 2], is_sound: true })
    }

    pub fn ends(&self) -> [End; 2] {
        [0, 1].map(|nic| self.flows[nic].end)
    }

    /// Fails if it is sound, and an end has waited too long for a completion since cycle `start`.
    pub fn check_progress(&self, system: &System, start: u64) -> Result<(), Failure> {
        let cycle = system.rig().cycle();
        let patience = STARVING_TIMEOUTS * u64::from(self.options.timeout.unwrap_or(USUAL_TIMEOUT));
        let starved =
            self.flows.iter().find(|flow| self.is_sound && cycle > flow.moved_at.max(start) + patience);
        starved.map_or(Ok(()), |flow| {
            let (qp, nic) = (system.qp(flow.end).id(), flow.end.nic());
            let reason =
                format!("{qp} of NIC {nic}, a bystander, has completed nothing for {patience} cycles");
            Err(Failure::Stuck { cycle, reason })
        })
    }

    pub fn has_work(&self) -> bool {
        self.is_sound && self.flows.iter().any(|flow| flow.left > 0 || !flow.outstanding.is_empty())
    }

    /// Looks at its completions, and refills its queues.
    pub fn feed(&mut self, system: &mut System, tally: &mut Tally) -> Result<(), Failure> {
        for flow in self.flows.iter_mut().filter(|_| self.is_sound) {
            flow.reap(system, tally)?;
            flow.post(system, self.options.mtu)?;
        }
        Ok(())
    }

    /// Posts the receives that were held back.
    pub fn pay(&mut self, system: &mut System) -> Result<(), Failure> {
        self.flows.iter_mut().filter(|_| self.is_sound).try_for_each(|flow| flow.pay(system))
    }
}
