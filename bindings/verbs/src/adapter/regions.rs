//! Protection domains and memory regions.

use std::collections::HashSet;
use std::fs::File;
use std::os::fd::OwnedFd;

use plait_driver::{DmaMemory, Domain, Memory, Region, Rights};
use rustix::io::Errno;

use super::{Adapter, Handle, Refusal, find, require};
use crate::abi::{self, Access};
use crate::process::is_mapped;

pub const MOST_DOMAINS: u16 = 4096;

#[derive(Clone, Copy)]
pub struct Pd {
    pub context: Handle,
    pub domain: Domain,
}

#[derive(Clone, Copy)]
pub struct Mr {
    pub context: Handle,
    pd: Handle,
    mapping: Mapping,
}

/// A region, with the area of the bus that it owns.
#[derive(Clone, Copy)]
pub struct Mapping {
    pub region: Region,
    pub bus_address: u64,
}

impl Adapter {
    pub(super) fn alloc_pd(&mut self, pd: Handle, context: Handle) -> Result<(), Refusal> {
        self.check_context(context)?;
        let taken = HashSet::<_>::from_iter(self.pds.values().map(|pd| pd.domain));
        let domain = (0..MOST_DOMAINS).map(Domain).find(|it| !taken.contains(it)).ok_or(Errno::NOMEM)?;
        self.process.put(pd, &abi::Pd { context, handle: domain.0.into(), padding: 0 })?;
        self.pds.insert(pd, Pd { context, domain });
        Ok(())
    }

    pub(super) fn dealloc_pd(&mut self, pd: Handle) -> Result<(), Refusal> {
        find(&mut self.pds, pd)?;
        let mut users = self.mrs.values().map(|mr| mr.pd).chain(self.qps.values().map(|qp| qp.pd));
        require(users.all(|used| used != pd), Errno::BUSY)?;
        self.pds.remove(&pd);
        Ok(())
    }

    pub(super) fn reg_mr(
        &mut self,
        mr: Handle,
        pd: Handle,
        [addr, length, iova]: [u64; 3],
        access: u32,
        maps: OwnedFd,
    ) -> Result<(), Refusal> {
        let Pd { context, domain } = *find(&mut self.pds, pd)?;
        let access = Access::from_bits(access).ok_or(Errno::INVAL)?;
        require(!access.intersects(Access::ON_DEMAND | Access::ZERO_BASED), Errno::OPNOTSUPP)?;
        let is_written = access.contains(Access::LOCAL_WRITE);
        require(
            is_written || !access.intersects(Access::REMOTE_WRITE | Access::REMOTE_ATOMIC),
            Errno::INVAL,
        )?;
        let end = addr.checked_add(length).ok_or(Errno::INVAL)?;
        require(is_mapped(File::from(maps), addr..end, is_written), Errno::FAULT)?;

        let bus_address = self.host.lend(self.process.clone(), addr, length);
        let mapping = self.map(domain, Memory { start: iova, bus_address, len: length }, access.rights())?;
        self.mrs.insert(mr, Mr { context, pd, mapping });
        let key = mapping.region.at(0).key;
        let shown = abi::Mr { context, pd, addr, length, handle: key, lkey: key, rkey: key, padding: 0 };
        Ok(self.process.put(mr, &shown)?)
    }

    pub(super) fn dereg_mr(&mut self, mr: Handle) -> Result<(), Refusal> {
        let Mr { mapping, .. } = self.mrs.remove(&mr).ok_or(Errno::INVAL)?;
        self.unmap(mapping)
    }

    /// Registers an area of the bus that the engine may send from, or else frees it.
    pub(super) fn map(&mut self, domain: Domain, memory: Memory, rights: Rights) -> Result<Mapping, Refusal> {
        let region = self.driver.register_in(domain, memory, rights | Rights::LOCAL_READ);
        let region = region.inspect_err(|_| self.host.free(memory.bus_address))?;
        Ok(Mapping { region, bus_address: memory.bus_address })
    }

    pub(super) fn unmap(&mut self, Mapping { region, bus_address }: Mapping) -> Result<(), Refusal> {
        self.driver.deregister(region)?;
        self.host.free(bus_address);
        Ok(())
    }
}
