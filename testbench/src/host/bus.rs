//! An AXI-Lite master with posted writes.

use std::collections::VecDeque;

use plait_engine::ports::{BusInputs, BusOutputs};

use crate::Fault;
use crate::failure::require;
use crate::stall::Stall;

/// What software does to a register.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Access {
    Write { address: u16, value: u32 },
    Read { address: u16 },
}

/// Values waiting for one channel. Once offered, a value stays until it is taken.
#[derive(Debug, Default)]
struct Channel<T> {
    waiting: VecDeque<T>,
    offered: Option<T>,
    /// Taken, and not yet answered.
    open: usize,
}

impl<T: Copy> Channel<T> {
    fn step(&mut self, ready: bool, stall: &mut Stall) -> Option<T> {
        if self.offered.is_none() && !self.waiting.is_empty() && stall.allows() {
            self.offered = self.waiting.pop_front();
        }
        let offered = self.offered;
        self.open += usize::from(self.offered.take_if(|_| ready).is_some());
        offered
    }

    fn is_idle(&self) -> bool {
        self.open == 0 && self.offered.is_none() && self.waiting.is_empty()
    }
}

/// Writes queue up and overlap. A read waits for every earlier write's response.
#[derive(Debug)]
pub(crate) struct BusMaster {
    aw: Channel<u16>,
    w: Channel<u32>,
    ar: Channel<u16>,
    answer: Option<u32>,
    stall: Stall,
}

impl BusMaster {
    pub fn new(stall: Stall) -> Self {
        Self { aw: Channel::default(), w: Channel::default(), ar: Channel::default(), answer: None, stall }
    }

    pub fn start(&mut self, access: Access) {
        match access {
            Access::Write { address, value } => {
                self.aw.waiting.push_back(address);
                self.w.waiting.push_back(value);
            }
            Access::Read { address } => self.ar.waiting.push_back(address),
        }
    }

    pub fn take_answer(&mut self) -> Option<u32> {
        self.answer.take()
    }

    #[inline]
    pub fn step(&mut self, slave: &BusOutputs) -> Result<BusInputs, Fault> {
        let Self { aw, w, ar, answer, stall } = self;
        require!(!slave.b_valid || aw.open.min(w.open) > 0, Port, "bus_bvalid_o answers no write");
        require!(slave.r.is_none() || ar.open > 0, Port, "bus_rvalid_o answers no read");
        let (b_ready, r_ready) = (stall.allows(), stall.allows());
        if slave.b_valid && b_ready {
            aw.open -= 1;
            w.open -= 1;
        }
        if slave.r.is_some() && r_ready {
            ar.open -= 1;
            *answer = slave.r;
        }
        Ok(BusInputs {
            ar: if aw.is_idle() { ar.step(slave.ar_ready, stall) } else { None },
            aw: aw.step(slave.aw_ready, stall),
            w: w.step(slave.w_ready, stall),
            b_ready,
            r_ready,
        })
    }
}
