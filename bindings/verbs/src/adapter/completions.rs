//! The program's completion queues, and the way of a completion from the driver to them.

use std::collections::VecDeque;

use plait_driver::{Action, Completion, Queue, Status};
use plait_testbench::Failure;
use rustix::io::Errno;

use super::{Adapter, Answer, Handle, Refusal, find, require};
use crate::abi::{self, Wc, state};

pub const MOST_CQ_ENTRIES: u32 = (1 << 22) - 1;

pub struct Cq {
    pub context: Handle,
    /// Null if it has none.
    pub channel: Handle,
    cq_context: u64,
    capacity: u32,
    entries: VecDeque<Entry>,
    is_armed: bool,
    has_overrun: bool,
    /// [`Adapter::news`] when it was last found empty.
    seen: Option<u64>,
}

struct Entry {
    wc: Wc,
    qp: Handle,
    /// Places in the send queue that are free once this is polled.
    frees: u32,
}

impl Cq {
    pub fn holds(&self, qp: Handle) -> bool {
        self.entries.iter().any(|entry| entry.qp == qp)
    }

    pub fn forget(&mut self, qp: Handle) {
        self.entries.retain(|entry| entry.qp != qp);
    }

    fn shown(&self) -> abi::Cq {
        let Self { context, channel, cq_context, capacity, .. } = *self;
        abi::Cq { context, channel, cq_context, handle: 0, cqe: capacity }
    }
}

/// Rounded up as common NICs do, which programs come to rely on.
fn capacity(entries: u64) -> Result<u32, Errno> {
    require((1..=MOST_CQ_ENTRIES.into()).contains(&entries), Errno::INVAL)?;
    Ok((entries as u32 + 1).next_power_of_two() - 1)
}

impl Adapter {
    pub(super) fn create_cq(
        &mut self,
        handle: Handle,
        context: Handle,
        entries: u64,
        cq_context: u64,
        channel: Handle,
        vector: u64,
    ) -> Result<(), Refusal> {
        self.check_context(context)?;
        let is_its_channel = self.events.get(&channel).is_some_and(|events| events.context == context);
        require(vector == 0 && (channel == 0 || is_its_channel && channel != context), Errno::INVAL)?;
        let (capacity, entries) = (capacity(entries)?, VecDeque::new());
        let cq = Cq {
            context,
            channel,
            cq_context,
            capacity,
            entries,
            is_armed: false,
            has_overrun: false,
            seen: None,
        };
        self.process.put(handle, &cq.shown())?;
        self.cqs.insert(handle, cq);
        Ok(())
    }

    pub(super) fn resize_cq(&mut self, handle: Handle, entries: u64) -> Result<(), Refusal> {
        let cq = find(&mut self.cqs, handle)?;
        require(cq.entries.len() as u64 <= entries, Errno::INVAL)?;
        cq.capacity = capacity(entries)?;
        Ok(self.process.put(handle, &cq.shown())?)
    }

    pub(super) fn destroy_cq(&mut self, handle: Handle) -> Result<(), Refusal> {
        find(&mut self.cqs, handle)?;
        require(self.qps.values().all(|qp| !qp.cqs().contains(&handle)), Errno::BUSY)?;
        self.cqs.remove(&handle);
        self.withdraw_events(handle);
        Ok(())
    }

    pub(super) fn notify_cq(&mut self, handle: Handle, solicited_only: bool) -> Result<(), Refusal> {
        let cq = find(&mut self.cqs, handle)?;
        require(!solicited_only, Errno::OPNOTSUPP)?;
        cq.is_armed = true;
        Ok(())
    }

    pub(super) fn poll_cq(&mut self, handle: Handle, most: usize, to: u64) -> Result<Answer, Refusal> {
        let cq = find(&mut self.cqs, handle)?;
        let taken = Vec::from_iter(cq.entries.iter().take(most).map(|entry| entry.wc));
        if taken.is_empty() {
            require(!cq.has_overrun || most == 0, Errno::OVERFLOW)?;
            let is_stale = cq.seen.replace(self.news) == Some(self.news);
            return Ok(if is_stale { Answer::Nothing } else { Answer::Working(0) });
        }
        self.process.put(to, taken.as_slice())?;
        for entry in cq.entries.drain(..taken.len()) {
            find(&mut self.qps, entry.qp)?.places_taken -= entry.frees;
        }
        Ok(Answer::Working(taken.len() as u64))
    }

    /// Takes all that the engine has completed.
    pub fn collect(&mut self) -> Result<(), Failure> {
        while let Some((completion, action)) = self.driver.poll_action(self.engine_cq)? {
            if let Some(&handle) = self.handles.get(&completion.qp.id()) {
                self.complete(handle, completion, action);
            }
        }
        Ok(())
    }

    fn complete(&mut self, handle: Handle, completion: Completion, action: Option<Action>) {
        let Completion { id, queue, mut status, length, immediate, .. } = completion;
        let Some(qp) = self.qps.get_mut(&handle) else { return };
        let (is_ok, mut tally) = (status == Status::Ok, self.tally.borrow_mut());
        if !is_ok {
            qp.attributes.qp_state = state::ERR;
            status = qp.untold.take().unwrap_or(status);
        }
        let (opcode, frees) = if queue == Queue::Receive {
            tally.receives += u64::from(is_ok);
            (abi::receive_opcode(action), 0)
        } else {
            let Some((is_signalled, posted_at)) = qp.requests.pop_front() else { return };
            self.outstanding -= 1;
            match is_ok {
                true => tally.add_request(posted_at..self.lan.cycle(), length),
                false => tally.failed_requests += 1,
            }
            qp.unreported += 1;
            if is_ok && !is_signalled {
                return;
            }
            (abi::request_opcode(action), std::mem::take(&mut qp.unreported))
        };
        let wc = Wc {
            wr_id: id,
            status: abi::status(status, queue == Queue::Receive),
            opcode,
            vendor_err: status as u32,
            byte_len: length,
            imm_data: immediate.unwrap_or(0).to_be_bytes(),
            qp_num: qp.number,
            src_qp: qp.attributes.dest_qp_num,
            wc_flags: immediate.map_or(0, |_| abi::WC_WITH_IMM),
            addressing: [0; 8],
        };
        let cq = qp.cqs()[queue as usize];
        drop(tally);
        self.deliver(cq, Entry { wc, qp: handle, frees });
    }

    fn deliver(&mut self, handle: Handle, entry: Entry) {
        let Some(cq) = self.cqs.get_mut(&handle).filter(|cq| !cq.has_overrun) else { return };
        self.news += 1;
        if cq.entries.len() < cq.capacity as usize {
            cq.entries.push_back(entry);
        } else {
            cq.has_overrun = true;
            self.notes.push(format!("A completion queue of {} entries has overrun.", cq.capacity));
            self.events.entry(cq.context).and_modify(|events| events.raise(handle, abi::EVENT_CQ_ERR));
        }
        if std::mem::take(&mut cq.is_armed) {
            self.events.entry(cq.channel).and_modify(|events| events.raise(handle, cq.cq_context));
        }
    }
}
