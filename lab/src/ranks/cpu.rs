//! A processor whose work takes simulated time.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use plait_driver::{Bus, BusError, DmaMemory};
use plait_fabric::Time;
use plait_tagged::Clock;
use plait_testbench::{Lan, LanHost};

/// A register write, with the work of making a request.
pub const POST: Time = Time::from_ns(100);
/// To load or store a byte: a copy runs at 10 GB/s.
pub const BYTE: Time = Time(50);
/// Up to a cache line is free, so that polling is.
const FREE_BYTES: usize = 64;

/// It runs ahead of the hardware, which gets each of its register writes when it has caught up with that.
#[derive(Clone)]
pub struct Cpu {
    lan: Lan,
    pub host: LanHost,
    busy_until: Rc<Cell<Time>>,
    writes: Rc<RefCell<VecDeque<(Time, u16, u32)>>>,
}

impl Cpu {
    pub fn new(lan: Lan, host: LanHost) -> Self {
        Self { lan, host, busy_until: Rc::default(), writes: Rc::default() }
    }

    pub fn time(&self) -> Time {
        self.busy_until.get().max(Time::CYCLE * self.lan.cycle())
    }

    pub fn spend(&self, time: Time) {
        self.busy_until.set(self.time() + time);
    }

    /// Passes on the writes that were made by this time. Returns when the next was.
    pub fn release(&mut self, until: Time) -> Result<Option<Time>, BusError> {
        let mut writes = self.writes.borrow_mut();
        let due = writes.partition_point(|&(at, ..)| at <= until);
        writes.drain(..due).try_for_each(|(_, address, value)| self.host.write(address, value))?;
        Ok(writes.front().map(|&(at, ..)| at))
    }

    fn touch(&self, bytes: usize) {
        self.spend(BYTE * bytes.saturating_sub(FREE_BYTES) as u64);
    }
}

impl Bus for Cpu {
    /// Only setting up reads a register, and that is not timed.
    fn read(&mut self, address: u16) -> Result<u32, BusError> {
        self.release(Time::NEVER)?;
        self.host.read(address)
    }

    fn write(&mut self, address: u16, value: u32) -> Result<(), BusError> {
        self.spend(POST);
        self.writes.borrow_mut().push_back((self.time(), address, value));
        Ok(())
    }
}

impl DmaMemory for Cpu {
    fn allocate(&mut self, len: usize) -> Option<u64> {
        self.host.allocate(len)
    }

    fn free(&mut self, address: u64) {
        self.host.free(address);
    }

    fn load(&self, address: u64, bytes: &mut [u8]) {
        self.touch(bytes.len());
        self.host.load(address, bytes);
    }

    fn store(&mut self, address: u64, bytes: &[u8]) {
        self.touch(bytes.len());
        self.host.store(address, bytes);
    }
}

impl Clock for Cpu {
    fn now(&self) -> Duration {
        Duration::from_nanos(self.time().0 / Time::from_ns(1).0)
    }
}
