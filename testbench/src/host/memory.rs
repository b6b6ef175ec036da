//! Host memory, by bus address. Payloads take no space: they are generated when read, and checked when
//! written.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::ops::Range;
use std::rc::Rc;

use plait_engine::ports::Descriptor;
use rand::Rng;

use crate::Fault;
use crate::oracle::{Ledger, Word, pattern};

const PAGE: u64 = 4096;
/// The largest block of stored memory.
const LARGEST_BLOCK: usize = 1 << 30;

/// Memory that is kept outside the simulation, such as another process's. A DMA fails if its call does.
pub trait Foreign: Debug {
    /// Copies from it, and says whether it could.
    fn read(&self, address: u64, bytes: &mut [u8]) -> bool;

    /// Copies to it, and says whether it could.
    fn write(&self, address: u64, bytes: &[u8]) -> bool;

    /// Whether its owner has ended. That is a crash of the host, whose NIC falls silent.
    fn is_gone(&self) -> bool;
}

/// What an area of memory holds.
#[derive(Debug)]
pub(crate) enum Content {
    /// Stored bytes, such as a ring.
    Plain(Vec<u8>),
    /// Payloads to send, as [`pattern`] gives them. Read only.
    Source,
    /// Room for payloads, which the [`Ledger`] checks. Write only, but for the words of atomics.
    Sink,
    /// Payloads in foreign memory, from this address of it.
    Lent(Rc<dyn Foreign>, u64),
}

/// A kind of DMA.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    /// A read of memory that software has allocated: entries, segment lists, page tables, the atomic log.
    RingRead,
    /// A read of a payload.
    PayloadRead,
    /// A write to such memory: a receive or completion entry, or the atomic log.
    RingWrite,
    /// A write of a payload.
    PayloadWrite,
}

#[derive(Debug)]
pub(crate) struct Memory {
    pub ledger: Ledger,
    /// Without guards, a DMA to anything but plain memory is taken for a payload's and goes unchecked.
    pub is_guarded: bool,
    /// The engine has written to plain memory since this was cleared.
    pub has_news: bool,
    /// A DMA has found that its foreign memory is gone.
    pub has_crashed: bool,
    /// A kind of DMA of which one will fail, and how many of them succeed before it.
    pub doom: Option<(Transfer, usize)>,
    /// Only DMAs that start here count towards that.
    pub doomed_addresses: Range<u64>,
    /// Stands in for the bytes of software's next store.
    pub garble: Option<Vec<u8>>,
    /// Length and content, by first address. No address is used twice, and a page lies between areas.
    areas: BTreeMap<u64, (u64, Content)>,
    next_address: u64,
}

/// A high page from which addresses soon carry out of their low word.
pub(crate) fn awkward_page(rng: &mut impl Rng) -> u64 {
    (rng.random_range(1 << 30..0xf000_0000u64) << 32) - PAGE * rng.random_range(1..64)
}

impl Memory {
    pub fn new(rng: &mut impl Rng) -> Self {
        Self {
            ledger: Ledger::default(),
            is_guarded: true,
            has_news: false,
            has_crashed: false,
            doom: None,
            doomed_addresses: 0..u64::MAX,
            garble: None,
            areas: BTreeMap::new(),
            next_address: awkward_page(rng),
        }
    }

    /// Maps a new area, and returns its address.
    pub fn map(&mut self, len: u64, content: Content) -> u64 {
        let address = self.next_address;
        self.next_address += len.next_multiple_of(PAGE) + PAGE;
        self.areas.insert(address, (len, content));
        address
    }

    /// Maps foreign memory at the same place in its page.
    pub fn lend(&mut self, owner: Rc<dyn Foreign>, start: u64, len: u64) -> u64 {
        let address = self.next_address + start % PAGE;
        self.next_address += len.next_multiple_of(PAGE) + 2 * PAGE;
        self.areas.insert(address, (len, Content::Lent(owner, start)));
        address
    }

    pub fn unmap(&mut self, address: u64) {
        self.areas.remove(&address);
    }

    pub fn unmap_all(&mut self) {
        self.areas.clear();
    }

    /// Maps a block of stored memory for software.
    pub fn allocate(&mut self, len: usize) -> Option<u64> {
        (len <= LARGEST_BLOCK).then(|| self.map(len as u64, Content::Plain(vec![0; len])))
    }

    pub fn load(&mut self, address: u64, bytes: &mut [u8]) {
        bytes.copy_from_slice(self.plain(address, bytes.len()).expect("loads stay inside a block"));
    }

    pub fn store(&mut self, address: u64, bytes: &[u8]) {
        let garble = self.garble.take().unwrap_or_default();
        let stored = self.plain(address, bytes.len()).expect("stores stay inside a block");
        stored.copy_from_slice(bytes);
        stored.iter_mut().zip(garble).for_each(|(byte, garbled)| *byte = garbled);
    }

    /// These bytes, if they all lie in one plain area.
    pub fn plain(&mut self, address: u64, len: usize) -> Option<&mut [u8]> {
        match self.areas.range_mut(..=address).next_back()? {
            (start, (_, Content::Plain(bytes))) => {
                bytes.get_mut((address - start) as usize..)?.get_mut(..len)
            }
            _ => None,
        }
    }

    pub fn check_read(&self, descriptor: Descriptor) -> Result<Transfer, Fault> {
        match self.content(descriptor) {
            Some(Content::Plain(_)) => Ok(Transfer::RingRead),
            Some(Content::Source | Content::Lent(..)) => Ok(Transfer::PayloadRead),
            Some(Content::Sink) if self.word(descriptor).is_some() => Ok(Transfer::PayloadRead),
            _ if !self.is_guarded => Ok(Transfer::PayloadRead),
            _ => Err(trespass("read", descriptor)),
        }
    }

    pub fn check_write(&self, descriptor: Descriptor) -> Result<Transfer, Fault> {
        match self.content(descriptor) {
            Some(Content::Plain(_)) => Ok(Transfer::RingWrite),
            Some(Content::Sink | Content::Lent(..)) => Ok(Transfer::PayloadWrite),
            _ if !self.is_guarded => Ok(Transfer::PayloadWrite),
            _ => Err(trespass("write", descriptor)),
        }
    }

    /// The bytes of a read that has been checked; `None` if foreign memory refuses it.
    pub fn read(&mut self, descriptor @ Descriptor { address, len, .. }: Descriptor) -> Option<Vec<u8>> {
        if let Some(word) = self.word(descriptor) {
            return Some(word.to_vec());
        }
        if let Some((owner, address)) = self.lender(address) {
            let mut bytes = vec![0; len.into()];
            let is_read = owner.read(address, &mut bytes);
            self.has_crashed |= !is_read && owner.is_gone();
            return is_read.then_some(bytes);
        }
        Some(self.plain(address, len.into()).map_or_else(|| pattern(address, len.into()), |it| it.to_vec()))
    }

    /// Returns false if foreign memory refuses the write.
    pub fn write(&mut self, descriptor: Descriptor, bytes: &[u8]) -> Result<bool, Fault> {
        self.check_write(descriptor)?;
        if let Some((owner, address)) = self.lender(descriptor.address) {
            let is_written = owner.write(address, bytes);
            self.has_crashed |= !is_written && owner.is_gone();
            return Ok(is_written);
        }
        if let Some(stored) = self.plain(descriptor.address, bytes.len()) {
            stored.copy_from_slice(bytes);
            self.has_news = true;
        } else if self.is_guarded {
            self.ledger.land(descriptor.address, bytes)?;
        }
        Ok(true)
    }

    /// Whether this DMA is the one to fail. Ask once for each.
    pub fn is_doomed(&mut self, transfer: Transfer, address: u64) -> bool {
        let counts = |kind| kind == transfer && self.doomed_addresses.contains(&address);
        let Some((_, spared)) = self.doom.take_if(|(kind, _)| counts(*kind)) else { return false };
        self.doom = spared.checked_sub(1).map(|spared| (transfer, spared));
        spared == 0
    }

    /// The word of an atomic, if the DMA is of exactly that.
    fn word(&self, Descriptor { address, len, .. }: Descriptor) -> Option<[u8; 8]> {
        self.ledger.words.get(&address).map(Word::bytes).filter(|bytes| bytes.len() == usize::from(len))
    }

    /// The foreign memory at a bus address, and the address in it.
    fn lender(&self, address: u64) -> Option<(Rc<dyn Foreign>, u64)> {
        match self.areas.range(..=address).next_back()? {
            (first, (_, Content::Lent(owner, start))) => Some((Rc::clone(owner), start + (address - first))),
            _ => None,
        }
    }

    fn content(&self, Descriptor { address, len, .. }: Descriptor) -> Option<&Content> {
        let (start, (size, content)) = self.areas.range(..=address).next_back()?;
        (address.checked_add(len.into())? <= start + size).then_some(content)
    }
}

fn trespass(direction: &str, Descriptor { address, len, .. }: Descriptor) -> Fault {
    Fault::Memory(format!(
        "a DMA {direction} of {len} bytes at {address:#x} is outside the memory open to it"
    ))
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn dma_is_confined_to_mapped_areas_and_their_direction() {
        let mut memory = Memory::new(&mut rand_pcg::Pcg64Mcg::seed_from_u64(1));
        let (source, sink) = (memory.map(100, Content::Source), memory.map(100, Content::Sink));
        let dma = |address, len| Descriptor { address, len, tag: 0 };
        assert_eq!(memory.check_read(dma(source + 1, 99)), Ok(Transfer::PayloadRead));
        assert_eq!(memory.check_write(dma(sink, 100)), Ok(Transfer::PayloadWrite));
        for read in [dma(source + 1, 100), dma(source - 1, 2), dma(sink, 1), dma(u64::MAX, 2)] {
            assert!(memory.check_read(read).is_err(), "{read:x?}");
        }
        assert!(memory.check_write(dma(source, 1)).is_err());
        memory.unmap(sink);
        assert!(memory.check_write(dma(sink, 1)).is_err());
    }
}
