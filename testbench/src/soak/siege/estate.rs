//! The memory that the targets of a siege may use, and the registers through which it is set up.

use plait_driver::{Bus, Error};
use plait_wire::host::{Command, CompletionEntry, PAGE_BYTES, Register, Rights, Segment};
use rand::Rng;

use super::{pick, word};
use crate::host::{Content, awkward_page};
use crate::rig::BUS_PATIENCE;
use crate::{Failure, Rig};

pub(super) const DOMAIN: u32 = 7;
/// The last completion queue. The regions are the last ones too.
pub(super) const CQ: u32 = 1023;
const CQ_LOG_SIZE: u32 = 4;
const REGIONS: u32 = 1024;
/// It ends inside a page and inside a beat.
const REGION_BYTES: u64 = 3 * PAGE_BYTES - 301;
/// The regions that allow everything come first.
const OPEN_REGIONS: usize = 2;

pub(super) struct Estate {
    pub rig: Rig,
    pub nic: usize,
    /// The first address and the key of each.
    regions: Vec<(u64, u32)>,
    blocks: Vec<u64>,
}

impl Estate {
    pub fn new(rig: &Rig, nic: usize, rng: &mut impl Rng) -> Result<Self, Failure> {
        let mut estate = Self { rig: rig.clone(), nic, regions: Vec::new(), blocks: Vec::new() };
        let cq = estate.allocate((CompletionEntry::SIZE as u64) << CQ_LOG_SIZE);
        estate.set_wide([Register::CqBaseLo, Register::CqBaseHi], cq)?;
        estate.set(Register::CqLogSize, CQ_LOG_SIZE)?;
        estate.set(Register::CqGuarded, rng.random_range(0..2))?;
        estate.command(Command::SetCq, CQ)?;

        let pages = [PAGE_BYTES, PAGE_BYTES, REGION_BYTES % PAGE_BYTES].map(|len| estate.allocate(len));
        let (whole, table) = (estate.allocate(REGION_BYTES), estate.allocate(size_of_val(&pages) as u64));
        estate.store(table, pages.map(u64::to_le_bytes).as_flattened());
        let readable = rig.memory(nic).map(REGION_BYTES, Content::Source);
        estate.blocks.push(readable);
        // Any DMA through the last two would be to this address, where nothing is.
        let nowhere = PAGE_BYTES;
        for (bus_address, is_paged, rights, domain) in [
            (whole, false, Rights::all(), DOMAIN),
            (table, true, Rights::all(), DOMAIN),
            (readable, false, Rights::LOCAL_READ | Rights::REMOTE_READ, DOMAIN),
            (nowhere, false, Rights::empty(), DOMAIN),
            (nowhere, rng.random(), Rights::all(), DOMAIN ^ 1 << rng.random_range(0..16)),
        ] {
            let (start, number) = (awkward_page(rng), REGIONS - 1 - estate.regions.len() as u32);
            let key = rng.random::<u32>() / REGIONS * REGIONS + number;
            let shift = bus_address.wrapping_sub(if is_paged { start / PAGE_BYTES * 8 } else { start });
            estate.set(Register::RegionKey, key)?;
            estate.set(Register::RegionAccess, rights.bits())?;
            estate.set(Register::RegionDomain, domain)?;
            estate.set(Register::RegionPaged, is_paged.into())?;
            estate.set_wide([Register::RegionStartLo, Register::RegionStartHi], start)?;
            estate.set_wide([Register::RegionEndLo, Register::RegionEndHi], start + REGION_BYTES)?;
            estate.set_wide([Register::RegionShiftLo, Register::RegionShiftHi], shift)?;
            estate.command(Command::SetRegion, number)?;
            estate.regions.push((start, key));
        }
        Ok(estate)
    }

    /// Unmaps everything, so that a late DMA fails the run.
    pub fn release(self) {
        self.blocks.iter().for_each(|&block| self.rig.memory(self.nic).unmap(block));
    }

    pub fn allocate(&mut self, len: u64) -> u64 {
        let block = self.rig.memory(self.nic).map(len, Content::Plain(vec![0; len as usize]));
        self.blocks.push(block);
        block
    }

    pub fn store(&mut self, address: u64, bytes: &[u8]) {
        self.rig.memory(self.nic).store(address, bytes);
    }

    /// Bytes that the targets may use in any way. They start at a multiple of 8 if there are 8.
    pub fn open_segment(&self, length: u32, rng: &mut impl Rng) -> Segment {
        let (start, key) = pick(rng, &self.regions[..OPEN_REGIONS]);
        let last = REGION_BYTES.saturating_sub(length.into());
        let offset = if rng.random_bool(0.1) { last } else { rng.random_range(0..=last) };
        Segment { address: start + if length == 8 { offset / 8 * 8 } else { offset }, length, key }
    }

    /// Bytes of any region or none, often just past an edge.
    pub fn suspect_segment(&self, length: u32, rng: &mut impl Rng) -> Segment {
        let (start, key) = pick(rng, &self.regions);
        let length = if rng.random_bool(0.2) { word(rng) } else { length };
        let (over, far) = (pick(rng, &[1, 1, 8, 4096]), 1u64 << rng.random_range(14..64));
        let offsets = [0, 0, 0u64.wrapping_sub(over), (REGION_BYTES + over).wrapping_sub(length.into()), far];
        let wrapping = over.wrapping_sub(length.into());
        let address = if rng.random_bool(0.1) { wrapping } else { start.wrapping_add(pick(rng, &offsets)) };
        Segment { address, length, key: key ^ u32::from(rng.random_bool(0.2)) << rng.random_range(0..32) }
    }

    pub fn write(&mut self, address: u16, value: u32) -> Result<(), Failure> {
        Ok(self.rig.host(self.nic).write(address, value).map_err(Error::Bus)?)
    }

    pub fn set(&mut self, register: Register, value: u32) -> Result<(), Failure> {
        self.write(register.address(), value)
    }

    pub fn set_wide(&mut self, [low, high]: [Register; 2], value: u64) -> Result<(), Failure> {
        self.set(low, value as u32)?;
        self.set(high, (value >> u32::BITS) as u32)
    }

    /// Waits until it has taken effect.
    pub fn command(&mut self, command: Command, index: u32) -> Result<(), Failure> {
        self.set(Register::Command, command.to_word(index as u16))?;
        let (mut host, until) = (self.rig.host(self.nic), self.rig.cycle() + BUS_PATIENCE);
        while host.read(Register::Busy.address()).map_err(Error::Bus)? != 0 {
            if self.rig.cycle() > until {
                let reason =
                    format!("NIC {} has not finished {command:?} in {BUS_PATIENCE} cycles", self.nic);
                return Err(Failure::Stuck { cycle: self.rig.cycle(), reason });
            }
        }
        Ok(())
    }
}
