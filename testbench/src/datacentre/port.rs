//! What one host's driver runs on.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;

use plait_driver::{Bus, BusError, DmaMemory};

use super::hardware::Hardware;
use crate::Failure;
use crate::host::Access;
use crate::host::Memory;
use crate::rig::BUS_PATIENCE;

pub(super) type Shared = Rc<RefCell<Hardware>>;

/// Writes are posted. A read runs the whole datacentre until its answer comes.
pub(super) struct Port {
    pub hardware: Shared,
    pub nic: usize,
}

impl Port {
    pub fn memory(&self) -> RefMut<'_, Memory> {
        RefMut::map(self.hardware.borrow_mut(), |hardware| &mut hardware.hosts[self.nic].nic.memory)
    }
}

impl Bus for Port {
    fn read(&mut self, address: u16) -> Result<u32, BusError> {
        let mut hardware = self.hardware.borrow_mut();
        hardware.hosts[self.nic].nic.around.start_access(Access::Read { address });
        for _ in 0..BUS_PATIENCE {
            hardware.step()?;
            if let Some(value) = hardware.hosts[self.nic].nic.around.bus.take_answer() {
                return Ok(value);
            }
        }
        let reason =
            format!("host {} has not answered a read of {address:#x}", hardware.hosts[self.nic].node);
        Err(Failure::Stuck { cycle: hardware.cycle, reason }.into())
    }

    fn write(&mut self, address: u16, value: u32) -> Result<(), BusError> {
        let host = &mut self.hardware.borrow_mut().hosts[self.nic];
        match &mut host.held_writes {
            Some(held) => held.push((address, value)),
            None => host.nic.around.start_access(Access::Write { address, value }),
        }
        Ok(())
    }
}

impl DmaMemory for Port {
    fn allocate(&mut self, len: usize) -> Option<u64> {
        self.memory().allocate(len)
    }

    fn free(&mut self, address: u64) {
        self.memory().unmap(address);
    }

    fn load(&self, address: u64, bytes: &mut [u8]) {
        self.memory().load(address, bytes);
    }

    fn store(&mut self, address: u64, bytes: &[u8]) {
        self.memory().store(address, bytes);
    }
}
