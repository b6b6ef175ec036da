//! What the two directions of DMA share.

use std::collections::VecDeque;

use plait_engine::ports::Descriptor;

use crate::Fault;
use crate::failure::require;

const LONGEST: u16 = 4096;

/// One transfer.
#[derive(Debug)]
pub(super) struct Job {
    pub descriptor: Descriptor,
    pub bytes: Vec<u8>,
    pub fails: bool,
}

/// The open transfers of one direction.
#[derive(Debug)]
pub(super) struct Jobs {
    direction: &'static str,
    is_open: [bool; 256],
    /// By the cycle in which they are due.
    scheduled: VecDeque<(u64, Job)>,
}

impl Jobs {
    pub fn new(direction: &'static str) -> Self {
        Self { direction, is_open: [false; 256], scheduled: VecDeque::new() }
    }

    /// Checks a new descriptor, and takes its tag.
    pub fn open(&mut self, Descriptor { len, tag, .. }: Descriptor) -> Result<(), Fault> {
        require!((1..=LONGEST).contains(&len), Port, "a DMA {} has {len} bytes", self.direction);
        let was_open = std::mem::replace(&mut self.is_open[usize::from(tag)], true);
        require!(!was_open, Port, "a DMA {} reuses the open tag {tag}", self.direction);
        Ok(())
    }

    pub fn close(&mut self, tag: u8) {
        self.is_open[usize::from(tag)] = false;
    }

    pub fn schedule(&mut self, due: u64, job: Job) {
        let place = self.scheduled.partition_point(|&(other, _)| other <= due);
        self.scheduled.insert(place, (due, job));
    }

    #[inline]
    pub fn has_due(&self, now: u64) -> bool {
        self.scheduled.front().is_some_and(|&(due, _)| due <= now)
    }

    pub fn take_first(&mut self) -> Option<Job> {
        self.scheduled.pop_front().map(|(_, job)| job)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn open_tag_cannot_be_reused_and_lengths_are_bounded() {
        let (mut jobs, read) = (Jobs::new("read"), Descriptor { address: 0, len: 64, tag: 7 });
        jobs.open(read).unwrap();
        assert_eq!(jobs.open(read).unwrap_err().to_string(), "a DMA read reuses the open tag 7");
        jobs.close(7);
        assert!(jobs.open(Descriptor { len: 0, ..read }).is_err());
        assert!(jobs.open(Descriptor { len: 4097, ..read }).is_err());
        jobs.open(read).unwrap();
    }
}
