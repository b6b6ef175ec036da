//! A Verilated unit, driven by the names of its ports.

use std::collections::{HashMap, VecDeque};

use plait_verilator::{Design, Options, Port};
use proptest::prelude::TestCaseError;
use rand::{Rng, RngCore, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::fields::slice;
use super::memory::{Region, RegionTable};
use super::{Fields, Outcome, fields};

pub struct Unit {
    design: Design,
    /// With their widths.
    ports: HashMap<String, (Port, usize)>,
    table: RegionTable,
    /// For whatever a case leaves open.
    pub noise: Pcg64Mcg,
}

impl Unit {
    /// A design just after reset. The seed decides the noise, and the state that reset leaves alone.
    pub(super) fn new(design: &str, seed: u64) -> Outcome<Self> {
        let design = Design::new(design, &Options { seed, vcd: None })?;
        let ports = design.ports().iter().map(|info| (info.name.clone(), (info.port, info.width))).collect();
        let noise = Pcg64Mcg::seed_from_u64(seed);
        let mut unit = Self { design, ports, table: RegionTable::default(), noise };
        unit.set("rst_i", true);
        unit.tick()?;
        unit.set("rst_i", false);
        Ok(unit)
    }

    /// Clears the first entries of its tables, as the engine does after reset.
    pub fn wipe(&mut self, entries: u16) -> Outcome {
        for index in 0..entries {
            self.set_fields("wipe_i", &fields().with("valid", 1, true).with("index", 13, index));
            self.tick()?;
        }
        self.set("wipe_i", false);
        Ok(())
    }

    /// Puts a region in the table that answers the unit's `region_ask_o`.
    pub fn load_region(&mut self, region: Region) {
        self.table.regions.insert(u64::from(region.key % 1024), region);
    }

    pub fn cycle(&self) -> u64 {
        self.design.cycle()
    }

    /// Which things happen, given their chances in percent.
    pub fn toss<const N: usize>(&mut self, chances: [u32; N]) -> [bool; N] {
        chances.map(|percent| self.noise.random_ratio(percent, 100))
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.noise.random_range(0..choices.len())]
    }

    pub fn random_bytes(&mut self, count: usize) -> Vec<u8> {
        let mut bytes = vec![0; count];
        self.noise.fill_bytes(&mut bytes);
        bytes
    }

    /// Random bits that a unit should only carry along.
    pub fn cargo(&mut self, name: &'static str, width: usize) -> Fields {
        (0..width)
            .step_by(64)
            .map(|done| (width - done).min(64))
            .fold(fields(), |cargo, width| cargo.with(name, width, self.noise.next_u64() >> (64 - width)))
    }

    pub fn tick(&mut self) -> Outcome {
        if self.table.regions.is_empty() {
            return Ok(self.design.tick()?);
        }
        let [asks, index] = self.get_fields("region_ask_o", [1, 10])?;
        let refused = self.ports.contains_key("region_granted_i") && !self.is_set("region_granted_i")?;
        let region = self.table.tick((asks == 1 && !refused).then_some(index));
        self.design.tick()?;
        self.set_fields("region_i", &region);
        Ok(())
    }

    pub fn set(&mut self, name: &str, value: impl Into<u64>) {
        self.design.set(self.port(name).0, value.into());
    }

    pub fn set_bytes(&mut self, name: &str, value: &[u8]) {
        self.design.set_bytes(self.port(name).0, value);
    }

    pub fn set_fields(&mut self, name: &str, fields: &Fields) {
        let (port, width) = self.port(name);
        assert_eq!(fields.width(), width, "the layout of {name}");
        let mut bits = self.random_bytes(width.div_ceil(8));
        fields.write(&mut bits);
        self.design.set_bytes(port, &bits);
    }

    /// Drives a valid bit and its item, which is noise if there is none.
    pub fn offer(&mut self, valid: &str, name: &str, item: Option<Fields>) {
        self.set(valid, item.is_some());
        self.set_fields(name, &item.unwrap_or_else(|| fields().any("noise", self.port(name).1)));
    }

    pub fn is_set(&mut self, name: &str) -> Outcome<bool> {
        Ok(self.get(name)? != 0)
    }

    /// If the output `valid` is set, takes the oldest of the things that are `due`. There must be one.
    pub fn take<T>(&mut self, valid: &str, due: &mut VecDeque<T>) -> Outcome<Option<T>> {
        if !self.is_set(valid)? {
            return Ok(None);
        }
        self.require(!due.is_empty(), || format!("{valid} is set, and nothing is due"))?;
        Ok(due.pop_front())
    }

    pub fn get(&mut self, name: &str) -> Outcome<u64> {
        self.design.settle()?;
        Ok(self.design.get(self.port(name).0))
    }

    /// An output, little-endian.
    pub fn get_bytes(&mut self, name: &str) -> Outcome<Vec<u8>> {
        let (port, width) = self.port(name);
        let mut bytes = vec![0; width.div_ceil(8)];
        self.design.settle()?;
        self.design.get_bytes(port, &mut bytes);
        Ok(bytes)
    }

    /// The last fields of an output, given their widths.
    pub fn get_fields<const N: usize>(&mut self, name: &str, widths: [usize; N]) -> Outcome<[u64; N]> {
        self.get_fields_below(name, widths.iter().sum(), widths)
    }

    /// The first fields of an output, given their widths.
    pub fn get_first_fields<const N: usize>(&mut self, name: &str, widths: [usize; N]) -> Outcome<[u64; N]> {
        self.get_fields_below(name, self.port(name).1, widths)
    }

    fn get_fields_below<const N: usize>(
        &mut self,
        name: &str,
        mut lowest: usize,
        widths: [usize; N],
    ) -> Outcome<[u64; N]> {
        let bits = self.get_bytes(name)?;
        Ok(widths.map(|width| {
            lowest -= width;
            slice(&bits, lowest, width)
        }))
    }

    /// The row that is the first field of an output.
    pub fn get_row(&mut self, name: &str) -> Outcome<Vec<u8>> {
        let (bits, lowest) = (self.get_bytes(name)?, self.port(name).1 - 512);
        Ok((0..64).map(|byte| slice(&bits, lowest + 8 * byte, 8) as u8).collect())
    }

    pub fn expect(&mut self, name: &str, value: impl Into<u64>) -> Outcome {
        let (found, expected) = (self.get(name)?, value.into());
        self.require(found == expected, || format!("{name} is {found:#x}, not {expected:#x}"))
    }

    pub fn expect_fields(&mut self, name: &str, fields: &Fields) -> Outcome {
        assert_eq!(fields.width(), self.port(name).1, "the layout of {name}");
        let differences = fields.differences(&self.get_bytes(name)?);
        self.require(differences.is_empty(), || format!("in {name}, {}", differences.join("; ")))
    }

    /// Requires that the output `name` is clear, unless it is `allowed`.
    pub fn expect_only_if(&mut self, name: &str, allowed: bool) -> Outcome {
        if allowed { Ok(()) } else { self.expect(name, false) }
    }

    pub fn require(&self, holds: bool, complaint: impl FnOnce() -> String) -> Outcome {
        if holds {
            return Ok(());
        }
        Err(TestCaseError::fail(format!("cycle {}: {}", self.cycle(), complaint())))
    }

    fn port(&self, name: &str) -> (Port, usize) {
        *self.ports.get(name).unwrap_or_else(|| panic!("{:?} has no port {name}", self.design))
    }
}
