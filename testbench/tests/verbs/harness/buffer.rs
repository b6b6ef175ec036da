//! Registered memory that starts out random, between pages that nothing may touch.

use plait_driver::{DmaMemory, Domain, Location, Memory, Region, Rights, Segment};
use plait_testbench::{Dma, Host};
use rand::seq::SliceRandom;
use rand::{RngCore, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::Bench;

pub const PAGE: u32 = 4096;
/// The virtual address of every buffer. Its second page is past a carry out of the low word.
const START: u64 = 0x7654_3210_ffff_f000;

#[derive(Clone)]
pub struct Buffer {
    pub region: Region,
    host: Host,
    len: u32,
    /// The bus address of the block that holds it and its guards.
    block: u64,
    /// Where each of its pages starts in the block.
    pages: Vec<usize>,
    original: Vec<u8>,
}

impl Bench {
    /// A buffer that starts a page, and has every right.
    pub fn buffer(&mut self, nic: usize, len: u32) -> Buffer {
        self.buffer_in(nic, len, Domain(0), Rights::all())
    }

    pub fn buffer_in(&mut self, nic: usize, len: u32, domain: Domain, rights: Rights) -> Buffer {
        let pages = Vec::from_iter((1..=len.div_ceil(PAGE)).map(|page| (page * PAGE) as usize));
        let (block, original) = self.random_block(nic, pages.len() + 2);
        let memory = Memory { start: START, bus_address: block + u64::from(PAGE), len: len.into() };
        let region = self.drivers[nic].register_in(domain, memory, rights).unwrap();
        Buffer { region, host: self.rig.host(nic), len, block, pages, original }
    }

    /// One whose pages are shuffled, with guard pages between them. It starts `skew` bytes into the first.
    pub fn paged_buffer(&mut self, nic: usize, skew: u32, len: u32) -> Buffer {
        let count = (skew + len).div_ceil(PAGE);
        let (block, original) = self.random_block(nic, 2 * count as usize + 1);
        let mut pages = Vec::from_iter((0..count).map(|page| ((2 * page + 1) * PAGE) as usize));
        pages.shuffle(&mut Pcg64Mcg::seed_from_u64(block));
        let (start, table) =
            (START + u64::from(skew), Vec::from_iter(pages.iter().map(|&at| block + at as u64)));
        let region = self.drivers[nic].register_pages(Domain(0), start, len.into(), &table, Rights::all());
        Buffer { region: region.unwrap(), host: self.rig.host(nic), len, block, pages, original }
    }

    fn random_block(&self, nic: usize, pages: usize) -> (u64, Vec<u8>) {
        let (mut host, mut bytes) = (self.rig.host(nic), vec![0; pages * PAGE as usize]);
        let block = host.allocate(bytes.len()).unwrap();
        Pcg64Mcg::seed_from_u64(block).fill_bytes(&mut bytes);
        host.store(block, &bytes);
        (block, bytes)
    }
}

impl Buffer {
    pub fn at(&self, offset: u32) -> Location {
        self.region.at(offset.into())
    }

    pub fn segment(&self, offset: u32, length: u32) -> Segment {
        self.region.segment(offset.into(), length)
    }

    pub fn whole(&self) -> Segment {
        self.segment(0, self.len)
    }

    /// What these parts of it held at first.
    pub fn gather(&self, segments: &[Segment]) -> Vec<u8> {
        self.places(segments).map(|place| self.original[place]).collect()
    }

    /// The little-endian word that is at `offset` now.
    pub fn word(&self, offset: u32) -> u64 {
        u64::from_le_bytes(self.load(self.segment(offset, 8)).try_into().unwrap())
    }

    /// Checks that `bytes` lie in `segments`, and that everything else, guards included, is as it was.
    #[track_caller]
    pub fn assert_holds(&self, segments: &[Segment], bytes: &[u8]) {
        let (mut expected, found) = (self.original.clone(), self.block_now());
        let written = self.places(segments).zip(bytes).map(|(place, &byte)| expected[place] = byte).count();
        assert_eq!(written, bytes.len(), "the segments are too short");
        let wrong = Vec::from_iter((0..found.len()).filter(|&place| found[place] != expected[place]));
        if let (Some(first), Some(last)) = (wrong.first(), wrong.last()) {
            panic!("{} bytes from {first} to {last} are wrong, with pages at {:?}", wrong.len(), self.pages);
        }
    }

    #[track_caller]
    pub fn assert_untouched(&self) {
        self.assert_holds(&[], &[]);
    }

    /// The same, but `segment` may hold anything.
    #[track_caller]
    pub fn assert_untouched_outside(&self, segment: Segment) {
        self.assert_holds(&[segment], &self.load(segment));
    }

    /// Whether a DMA starts in it or its guards.
    pub fn meets(&self, dma: &Dma) -> bool {
        (self.block..self.block + self.original.len() as u64).contains(&dma.address)
    }

    /// The lengths of those DMAs that do.
    pub fn lengths(&self, dmas: &[Dma]) -> Vec<u32> {
        dmas.iter().filter(|dma| self.meets(dma)).map(|dma| dma.len.into()).collect()
    }

    fn load(&self, segment: Segment) -> Vec<u8> {
        let block = self.block_now();
        self.places(&[segment]).map(|place| block[place]).collect()
    }

    fn block_now(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.original.len()];
        self.host.load(self.block, &mut bytes);
        bytes
    }

    /// Where each byte of these segments is in the block.
    fn places(&self, segments: &[Segment]) -> impl Iterator<Item = usize> {
        let addresses = segments.iter().flat_map(|part| part.address..part.address + u64::from(part.length));
        let offsets = addresses.map(|address| (address - START) as usize);
        offsets.map(|offset| self.pages[offset / PAGE as usize] + offset % PAGE as usize)
    }
}
