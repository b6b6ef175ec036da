//! DMA reads. Memory is read when the descriptor is taken, and the data returns 1 µs later. Over
//! PCIe it returns once all of it has also crossed the link.

use std::collections::VecDeque;

use plait_engine::ports::{BEAT_BYTES, Descriptor, Inputs, Outputs, ReadBeat};

use super::dma::{Job, Jobs};
use super::{Memory, Pcie};
use crate::Fault;
use crate::stall::Stall;

pub(super) const LATENCY: u64 = 250;

/// The read whose beats are on their way.
#[derive(Debug)]
struct Burst {
    job: Job,
    next_beat: usize,
    failing_beat: Option<usize>,
}

#[derive(Debug)]
pub(crate) struct Reader {
    jobs: Jobs,
    /// The reads that are on the PCIe link, the oldest first.
    crossing: VecDeque<Job>,
    burst: Option<Burst>,
    stall: Stall,
}

impl Reader {
    pub fn new(stall: Stall) -> Self {
        Self { jobs: Jobs::new("read"), crossing: VecDeque::new(), burst: None, stall }
    }

    #[inline]
    pub fn step(
        &mut self,
        now: u64,
        memory: &mut Memory,
        mut link: Option<&mut Pcie>,
        engine: &Outputs,
        to: &mut Inputs,
    ) -> Result<(), Fault> {
        to.read_ready = self.stall.allows() && link.as_deref().is_none_or(Pcie::takes_reads);
        if let Some(descriptor) = engine.read.filter(|_| to.read_ready) {
            self.accept(now, memory, link.as_deref_mut(), descriptor)?;
        }
        if let Some(link) = link {
            for job in self.crossing.drain(..link.take_finished_reads()) {
                self.jobs.schedule(now + self.stall.extra_latency(), job);
            }
        }
        if self.burst.is_none() && self.jobs.has_due(now) {
            self.start_burst();
        }
        self.next_beat(memory, &mut to.read_data)
    }

    fn accept(
        &mut self,
        now: u64,
        memory: &mut Memory,
        link: Option<&mut Pcie>,
        descriptor: Descriptor,
    ) -> Result<(), Fault> {
        self.jobs.open(descriptor)?;
        let transfer = memory.check_read(descriptor)?;
        let bytes = memory.read(descriptor);
        let fails = memory.is_doomed(transfer, descriptor.address) || bytes.is_none();
        let job = Job { descriptor, bytes: bytes.unwrap_or_else(|| vec![0; descriptor.len.into()]), fails };
        if let Some(link) = link {
            link.read(descriptor);
            self.crossing.push_back(job);
        } else {
            self.jobs.schedule(now + LATENCY + self.stall.extra_latency(), job);
        }
        Ok(())
    }

    fn start_burst(&mut self) {
        self.burst = self.jobs.take_first().map(|job| {
            let failing_beat = job.fails.then(|| self.stall.below(job.bytes.len().div_ceil(BEAT_BYTES)));
            Burst { job, next_beat: 0, failing_beat }
        });
    }

    #[inline]
    fn next_beat(&mut self, memory: &Memory, beat: &mut Option<ReadBeat>) -> Result<(), Fault> {
        let Some(Burst { job, next_beat, failing_beat }) =
            self.burst.as_mut().filter(|_| self.stall.allows())
        else {
            *beat = None;
            return Ok(());
        };
        let (descriptor, rest) = (job.descriptor, &job.bytes[*next_beat * BEAT_BYTES..]);
        let (last, error) = (rest.len() <= BEAT_BYTES, *failing_beat == Some(*next_beat));
        let data = self.stall.row(if error { &[] } else { rest });
        *beat = Some(ReadBeat { data, tag: descriptor.tag, last, error });
        *next_beat += 1;
        if last {
            self.burst = None;
            self.jobs.close(descriptor.tag);
            // Software must not have been told that the memory is free while the read was open.
            memory.check_read(descriptor)?;
        }
        Ok(())
    }
}
