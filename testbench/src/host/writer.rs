//! DMA writes. The bytes reach memory only with their status, 300 ns after the last of them is taken
//! or, over PCIe, has crossed the link.

use std::collections::VecDeque;

use plait_engine::ports::{BEAT_BYTES, Descriptor, Inputs, Outputs, WriteBeat, WriteStatus};

use super::dma::{Job, Jobs};
use super::{Memory, Pcie};
use crate::Fault;
use crate::failure::require;
use crate::stall::Stall;

const LATENCY: u64 = 75;
const MOST_BYTES: usize = 4096;

#[derive(Debug)]
pub(crate) struct Writer {
    /// Nothing is taken before this cycle.
    pub paused_until: u64,
    jobs: Jobs,
    /// Descriptors that wait for their data, or data that waits for its descriptor.
    descriptors: VecDeque<Descriptor>,
    bursts: VecDeque<Vec<u8>>,
    arriving: Vec<u8>,
    stall: Stall,
}

impl Writer {
    pub fn new(stall: Stall) -> Self {
        let (descriptors, bursts) = (VecDeque::new(), VecDeque::new());
        Self { paused_until: 0, jobs: Jobs::new("write"), descriptors, bursts, arriving: Vec::new(), stall }
    }

    #[inline]
    pub fn step(
        &mut self,
        now: u64,
        memory: &mut Memory,
        link: Option<&mut Pcie>,
        engine: &Outputs,
        to: &mut Inputs,
    ) -> Result<(), Fault> {
        let has_room = now >= self.paused_until && link.as_deref().is_none_or(Pcie::takes_writes);
        to.write_ready = has_room && self.stall.allows();
        to.write_data_ready = has_room && self.stall.allows();
        if let Some(descriptor) = engine.write.filter(|_| to.write_ready) {
            self.jobs.open(descriptor)?;
            self.descriptors.push_back(descriptor);
        }
        if let Some(beat) = engine.write_data.as_ref().filter(|_| to.write_data_ready) {
            self.take_beat(beat)?;
        }
        if !self.bursts.is_empty() {
            self.pair(now, memory, link)?;
        }
        to.write_status =
            if self.jobs.has_due(now) && self.stall.allows() { self.land(memory)? } else { None };
        Ok(())
    }

    #[inline]
    fn take_beat(&mut self, beat: &WriteBeat) -> Result<(), Fault> {
        require!(self.arriving.len() < MOST_BYTES, Port, "write data runs past {MOST_BYTES} bytes");
        self.arriving.extend_from_slice(&beat.data);
        if beat.last {
            self.bursts.push_back(self.arriving.clone());
            self.arriving.clear();
        }
        Ok(())
    }

    /// Starts the oldest write, if both its halves are here.
    fn pair(&mut self, now: u64, memory: &mut Memory, mut link: Option<&mut Pcie>) -> Result<(), Fault> {
        let ready = self.descriptors.len().min(self.bursts.len());
        for (descriptor, mut bytes) in self.descriptors.drain(..ready).zip(self.bursts.drain(..ready)) {
            let (len, beats) = (usize::from(descriptor.len), bytes.len() / BEAT_BYTES);
            require!(beats == len.div_ceil(BEAT_BYTES), Port, "a DMA write of {len} bytes has {beats} beats");
            require!(bytes.drain(len..).all(|byte| byte == 0), Port, "write data is not zero past its end");
            let fails = memory.is_doomed(memory.check_write(descriptor)?, descriptor.address);
            let sent = link.as_mut().map_or(now, |link| link.write(descriptor));
            self.jobs.schedule(sent + LATENCY + self.stall.extra_latency(), Job { descriptor, bytes, fails });
        }
        Ok(())
    }

    fn land(&mut self, memory: &mut Memory) -> Result<Option<WriteStatus>, Fault> {
        let Some(Job { descriptor, bytes, fails }) = self.jobs.take_first() else { return Ok(None) };
        self.jobs.close(descriptor.tag);
        let error = fails || !memory.write(descriptor, &bytes)?;
        Ok(Some(WriteStatus { tag: descriptor.tag, error }))
    }
}
