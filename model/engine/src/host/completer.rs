//! Turns completions into writes to their completion rings.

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
}

#[derive(Debug)]
pub(crate) struct Completer {
    pub sends: Fifo<Completion>,
    pub receives: Fifo<Completion>,
    pub writes: Reorder<()>,
    queues: Vec<Option<Cq>>,
    /// A queue that is to be loaded from the registers.
    pub load: Option<u16>,
    receive_first: bool,
    /// One task at a time: an entry and its address, or nothing to write.
    working: Conveyor<Option<(u64, CompletionEntry)>>,
}

impl Completer {
    pub fn new() -> Self {
        Self {
            sends: Fifo::with_slack(32, STAGES),
            receives: Fifo::new(8),
            writes: Reorder::new(64, 128),
            queues: vec![None; CQS],
            load: None,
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
                jobs.push(now, WriteJob::Word(Descriptor { address, len, tag }, entry.to_bytes()));
                counts.insert(Counter::Completions);
            }
        } else if let Some(index) = self.load.take() {
            let base = registers.wide(Register::CqBaseLo, Register::CqBaseHi);
            self.queues[usize::from(index)] =
                Some(Cq { base, log_size: registers.get(Register::CqLogSize), written: 0 });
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
    fn locate(&mut self, queue: Queue, completion: Completion) -> Option<(u64, CompletionEntry)> {
        let Completion { qp, cq, completed } = completion;
        let cq = self.queues.get_mut(usize::from(cq))?.as_mut()?;
        let (lap, slot) = (cq.written >> cq.log_size, cq.written % (1 << cq.log_size));
        cq.written = cq.written.wrapping_add(1);
        let entry =
            CompletionEntry { qp, queue, end: completed.end, status: completed.status, phase: lap % 2 == 0 };
        Some((cq.base.wrapping_add(u64::from(slot) * CompletionEntry::SIZE as u64), entry))
    }
}
