//! The software on one host: its driver, its completion queues and its registered memory.

use plait_driver::{Bus, Completion, Cq, DmaMemory, Domain, Driver, Location, Memory, Region, Rights};
use rand::Rng;

use crate::host::{Content, awkward_page};
use crate::{Failure, Host, Rig};

const PAGE: u64 = 4096;
/// Room for any workload. It costs nothing, since payloads are not stored.
pub(crate) const AMPLE: u64 = 1 << 44;

/// A region in which messages are laid one after another, never twice in the same place.
pub(crate) struct Arena {
    region: Region,
    bus_address: u64,
    used: u64,
}

impl Arena {
    /// Finds room for a message, with guard bytes after it. Returns its place and its bus address.
    pub fn take(&mut self, length: u32, misalignment: u16) -> (Location, u64) {
        let offset = self.used + u64::from(misalignment);
        self.used = (offset + u64::from(length) + 1).next_multiple_of(PAGE);
        (self.region.at(offset), self.bus_address + offset)
    }
}

/// The completion queues of a host.
#[derive(Clone, Copy)]
pub(crate) struct Cqs {
    pub entries: usize,
    pub are_guarded: bool,
}

pub(super) struct Station {
    pub driver: Driver<Host>,
    /// For requests, then for receives.
    pub cqs: [Cq; 2],
    pub source: Arena,
    pub sink: Arena,
}

impl Station {
    pub fn boot(rig: &Rig, nic: usize, cqs: Cqs, rng: &mut impl Rng) -> Result<Self, Failure> {
        let mut driver = Driver::open(rig.host(nic), Rig::address(nic), rng.random())?;
        let create = if cqs.are_guarded { Driver::create_guarded_cq } else { Driver::create_cq };
        let cqs = [create(&mut driver, cqs.entries)?, create(&mut driver, cqs.entries)?];
        let [source, sink] =
            register(&mut driver, |content| rig.memory(nic).map(AMPLE, content), AMPLE, rng)?;
        Ok(Self { driver, cqs, source, sink })
    }

    pub fn replace_memory(
        &mut self,
        rig: &Rig,
        nic: usize,
        len: u64,
        rng: &mut impl Rng,
    ) -> Result<(), Failure> {
        for arena in [&self.source, &self.sink] {
            self.driver.deregister(arena.region)?;
            rig.memory(nic).unmap(arena.bus_address);
        }
        let len = len.min(AMPLE);
        [self.source, self.sink] =
            register(&mut self.driver, |content| rig.memory(nic).map(len, content), len, rng)?;
        Ok(())
    }

    pub fn poll(&mut self) -> Result<Option<Completion>, Failure> {
        match self.driver.poll(self.cqs[0])? {
            None => Ok(self.driver.poll(self.cqs[1])?),
            send => Ok(send),
        }
    }
}

/// A source and a sink of `len` bytes each, at the bus addresses that `map` gives.
pub(crate) fn register(
    driver: &mut Driver<impl Bus + DmaMemory>,
    map: impl Fn(Content) -> u64,
    len: u64,
    rng: &mut impl Rng,
) -> Result<[Arena; 2], Failure> {
    let mut arena = |content, rights| -> Result<Arena, Failure> {
        let bus_address = map(content);
        let memory = Memory { start: awkward_page(rng), bus_address, len };
        let region = driver.register_in(Domain::default(), memory, rights)?;
        Ok(Arena { region, bus_address, used: 0 })
    };
    Ok([
        arena(Content::Source, Rights::LOCAL_READ | Rights::REMOTE_READ)?,
        arena(Content::Sink, Rights::LOCAL_WRITE | Rights::REMOTE_WRITE | Rights::REMOTE_ATOMIC)?,
    ])
}
