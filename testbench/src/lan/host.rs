//! What the driver of a NIC in a [`Lan`] runs on.

use std::cell::RefMut;
use std::rc::Rc;

use plait_driver::{Bus, BusError, DmaMemory};

use super::Lan;
use crate::host::Access;
use crate::nic::Nic;
use crate::rig::BUS_PATIENCE;
use crate::{Failure, Foreign};

/// The register bus and the memory of one NIC of a [`Lan`], which behave as a [`Host`](crate::Host)'s do.
///
/// It panics once its NIC has been unplugged.
#[derive(Clone)]
pub struct LanHost {
    lan: Lan,
    nic: usize,
}

impl LanHost {
    pub(super) fn new(lan: Lan, nic: usize) -> Self {
        Self { lan, nic }
    }

    /// Gives `len` bytes of foreign memory a bus address, until [`DmaMemory::free`] takes it back.
    pub fn lend(&self, owner: Rc<dyn Foreign>, start: u64, len: u64) -> u64 {
        self.nic().memory.lend(owner, start, len)
    }

    /// Cuts the NIC off from the network. Its registers can still be read.
    pub fn crash(&self) {
        self.nic().memory.has_crashed = true;
    }

    fn nic(&self) -> RefMut<'_, Nic> {
        RefMut::map(self.lan.0.borrow_mut(), |world| {
            world.nics[self.nic].as_deref_mut().expect("the NIC is plugged in")
        })
    }
}

impl Bus for LanHost {
    fn read(&mut self, address: u16) -> Result<u32, BusError> {
        self.nic().around.start_access(Access::Read { address });
        for _ in 0..BUS_PATIENCE {
            self.lan.0.borrow_mut().step()?;
            if let Some(value) = self.nic().around.bus.take_answer() {
                return Ok(value);
            }
        }
        Err(Failure::unanswered(self.lan.cycle(), self.nic, address).into())
    }

    fn write(&mut self, address: u16, value: u32) -> Result<(), BusError> {
        self.nic().around.start_access(Access::Write { address, value });
        Ok(())
    }
}

impl DmaMemory for LanHost {
    fn allocate(&mut self, len: usize) -> Option<u64> {
        self.nic().memory.allocate(len)
    }

    fn free(&mut self, address: u64) {
        self.nic().memory.unmap(address);
    }

    fn load(&self, address: u64, bytes: &mut [u8]) {
        self.nic().memory.load(address, bytes);
    }

    fn store(&mut self, address: u64, bytes: &[u8]) {
        self.nic().memory.store(address, bytes);
    }
}
