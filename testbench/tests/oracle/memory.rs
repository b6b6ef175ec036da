//! A host's array of bytes, as it lies on the bus, and the keys to it.

use std::collections::BTreeMap;
use std::ops::Range;

use plait_driver::{DmaMemory, Domain, Driver, Error, Memory, Region, Rights, Segment};
use plait_testbench::Host;
use rand::Rng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;

use crate::judge::Buffer;
use crate::layout::{HALF, MARGIN, PAGE};

pub struct Arena {
    host: Host,
    /// The bus address of each page. Those of the second half are shuffled, with unmapped memory between.
    pages: Vec<u64>,
    /// The virtual address of the first byte.
    base: u64,
    /// Each covers a half and has one right. By half, domain and right.
    regions: BTreeMap<(usize, u16, u32), Region>,
    rng: Pcg64Mcg,
}

impl Arena {
    pub fn new(mut host: Host, mut rng: Pcg64Mcg) -> Self {
        let skew = 8 * rng.random_range(0..PAGE / 8);
        let block = host.allocate(skew + HALF).unwrap() + skew as u64;
        let mut pages = Vec::from_iter((0..HALF).step_by(PAGE).map(|offset| block + offset as u64));
        pages.extend((0..HALF / PAGE).map(|_| host.allocate(PAGE).unwrap()));
        pages[HALF / PAGE..].shuffle(&mut rng);
        // Virtual addresses carry out of their low word somewhere in the part of a half that is used first.
        let carry = rng.random_range(0..2) * HALF + rng.random_range(1..16) * PAGE;
        let base = (rng.random_range(1..u64::from(u32::MAX)) << 32) - carry as u64;
        Self { host, pages, base, regions: BTreeMap::new(), rng }
    }

    pub fn load(&self, span: Range<usize>) -> Vec<u8> {
        let mut bytes = vec![0; span.len()];
        self.parts(span).into_iter().for_each(|(address, part)| self.host.load(address, &mut bytes[part]));
        bytes
    }

    /// Stores random bytes, and returns them.
    pub fn scramble(&mut self, span: Range<usize>) -> Vec<u8> {
        let mut bytes = vec![0; span.len()];
        self.rng.fill(&mut bytes[..]);
        self.parts(span).into_iter().for_each(|(address, part)| self.host.store(address, &bytes[part]));
        bytes
    }

    /// Names a buffer with a key that grants as much of it as it should, to a QP that needs this right.
    pub fn segment(
        &mut self,
        driver: &mut Driver<Host>,
        buffer: Buffer,
        domain: u16,
        right: Rights,
    ) -> Result<Segment, Error> {
        let half = buffer.start / HALF;
        let key = match (buffer.len, buffer.granted, self.rng.random_range(0..3)) {
            (0, ..) => self.rng.random(),
            _ if !buffer.is_barred() => self.key(driver, half, domain, right)?,
            (_, 0, 0) => self.key(driver, half, domain, right)? ^ 1 << 31,
            (_, 0, 1) => self.key(driver, half, domain ^ 1, right)?,
            (_, 0, _) => self.key(driver, half, domain, Rights::all() - right)?,
            (_, granted, _) => {
                self.register(driver, buffer.start..buffer.start + granted, domain, right)?.at(0).key
            }
        };
        Ok(Segment { address: self.base + buffer.start as u64, length: buffer.len as u32, key })
    }

    fn key(
        &mut self,
        driver: &mut Driver<Host>,
        half: usize,
        domain: u16,
        rights: Rights,
    ) -> Result<u32, Error> {
        let name = (half, domain, rights.bits());
        if !self.regions.contains_key(&name) {
            let region =
                self.register(driver, half * HALF + MARGIN..(half + 1) * HALF - MARGIN, domain, rights)?;
            self.regions.insert(name, region);
        }
        Ok(self.regions[&name].at(0).key)
    }

    fn register(
        &self,
        driver: &mut Driver<Host>,
        span: Range<usize>,
        domain: u16,
        rights: Rights,
    ) -> Result<Region, Error> {
        let (start, len) = (self.base + span.start as u64, span.len() as u64);
        let pages = &self.pages[span.start / PAGE..span.end.div_ceil(PAGE)];
        if span.start < HALF {
            let bus_address = pages[0] + (span.start % PAGE) as u64;
            driver.register_in(Domain(domain), Memory { start, bus_address, len }, rights)
        } else {
            driver.register_pages(Domain(domain), start, len, pages, rights)
        }
    }

    /// Each part of a span that lies in one page: its bus address, and its place in the span.
    fn parts(&self, span: Range<usize>) -> Vec<(u64, Range<usize>)> {
        let part = |page: usize| {
            let (start, end) = (span.start.max(page * PAGE), span.end.min((page + 1) * PAGE));
            (self.pages[page] + (start % PAGE) as u64, start - span.start..end - span.start)
        };
        (span.start / PAGE..span.end.div_ceil(PAGE)).map(part).collect()
    }
}
