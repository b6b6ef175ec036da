//! Turns completions into writes to their completion rings.
//!
//! The last free place of a guarded queue gets a notice of overrun, and the queue is then as if never set up.

use plait_wire::host::{CompletionEntry, Counter, CounterSet, Queue, Register};

use super::{CQS, Registers};
use crate::Cycle;
use crate::common::{Conveyor, Fifo, Reorder, STAGES};
use crate::items::{Completion, WriteJob};
use crate::ports::Descriptor;

#[derive(Clone, Copy, Debug)]
struct Cq {
    base: u64,
    log_size: u32,
    written: u32,
    /// If it is guarded: the entries that software has read.
    read: Option<u16>,
}

#[derive(Debug)]
pub(crate) struct Completer {
    pub sends: Fifo<Completion>,
    pub receives: Fifo<Completion>,
    pub writes: Reorder<()>,
    queues: Vec<Option<Cq>>,
    /// A queue that is to be loaded from the registers.
    pub load: Option<u16>,
    /// A queue, and the entries that software has read from it.
    pub doorbell: Option<(u16, u16)>,
    receive_first: bool,
    /// One task at a time: an entry and its address, or nothing to write.
    working: Conveyor<Option<(u64, [u8; CompletionEntry::SIZE])>>,
}

impl Completer {
    pub fn new() -> Self {
        Self {
            sends: Fifo::with_slack(32, STAGES),
            receives: Fifo::with_slack(8, 2),
            writes: Reorder::new(64, 128),
            queues: vec![None; CQS],
            load: None,
            doorbell: None,
            receive_first: false,
            working: Conveyor::new(2),
        }
    }

    pub fn is_idle(&self, now: Cycle) -> bool {
        self.sends.is_empty(now) && self.receives.is_empty(now) && self.writes.is_empty(now)
    }

    pub fn tick(
        &mut self,
        now: Cycle,
        registers: &Registers,
        jobs: &mut Fifo<WriteJob>,
        counts: &mut CounterSet,
    ) {
        self.writes.pop(now);
        if !self.working.is_empty() {
            if let Some((address, entry)) = self.working.take(now).flatten() {
                let (len, tag) = (CompletionEntry::SIZE as u16, self.writes.open(now, ()));
                jobs.push(now, WriteJob::word(Descriptor { address, len, tag }, &entry));
                counts.insert_if(CompletionEntry::is_overrun(&entry), Counter::CqOverruns);
                counts.insert(Counter::Completions);
            }
        } else if let Some(index) = self.load.take() {
            let base = registers.wide(Register::CqBaseLo, Register::CqBaseHi);
            let (log_size, read) =
                (registers.get(Register::CqLogSize), (registers.get(Register::CqGuarded) != 0).then_some(0));
            self.queues[usize::from(index)] = Some(Cq { base, log_size, written: 0, read });
            self.working.put(now, None);
        } else if let Some((index, count)) = self.doorbell.take() {
            if let Some(Cq { read: Some(read), .. }) = &mut self.queues[usize::from(index)] {
                *read = count;
            }
            self.working.put(now, None);
        } else if let Some((queue, completion)) = self.pick(now, jobs) {
            let write = self.locate(queue, completion);
            self.working.put(now, write);
        }
    }

    fn pick(&mut self, now: Cycle, jobs: &Fifo<WriteJob>) -> Option<(Queue, Completion)> {
        let receive = self.receives.is_valid(now) && (self.receive_first || !self.sends.is_valid(now));
        let (queue, source) =
            if receive { (Queue::Receive, &mut self.receives) } else { (Queue::Send, &mut self.sends) };
        let completion = source.pop_if(now, |_| jobs.has_room(now) && self.writes.has_room(now))?;
        self.receive_first = !receive;
        Some((queue, completion))
    }

    /// A completion for a queue that was never set up is dropped.
    fn locate(&mut self, queue: Queue, completion: Completion) -> Option<(u64, [u8; CompletionEntry::SIZE])> {
        let Completion { qp, cq, completed } = completion;
        let state = self.queues.get_mut(usize::from(cq))?;
        let cq @ Cq { base, log_size, written, read } = (*state)?;
        let (phase, slot) = ((written >> log_size).is_multiple_of(2), written % (1 << log_size));
        let last_place = u16::try_from((1u32 << log_size) - 1).unwrap_or(u16::MAX);
        let is_full = read.is_some_and(|read| (written as u16).wrapping_sub(read) >= last_place);
        *state = (!is_full).then_some(Cq { written: written.wrapping_add(1), ..cq });
        let entry = CompletionEntry { qp, queue, end: completed.end, status: completed.status, phase };
        let bytes = if is_full { CompletionEntry::overrun(phase) } else { entry.to_bytes() };
        Some((base.wrapping_add(u64::from(slot) * CompletionEntry::SIZE as u64), bytes))
    }
}
