//! A Verilated unit, driven by the names of its ports.

use std::collections::HashMap;

use plait_verilator::{Design, Options, Port};
use proptest::prelude::TestCaseError;
use rand::{RngCore, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::{Fields, Outcome};

pub struct Unit {
    design: Design,
    /// With their widths.
    ports: HashMap<String, (Port, usize)>,
    noise: Pcg64Mcg,
}

impl Unit {
    /// A design from `designs.txt`, one cycle after reset. What reset leaves alone is random.
    pub fn new(design: &str) -> Outcome<Self> {
        let design = Design::new(design, &Options::default())?;
        let ports = design.ports().iter().map(|info| (info.name.clone(), (info.port, info.width))).collect();
        let mut unit = Self { design, ports, noise: Pcg64Mcg::seed_from_u64(0) };
        unit.set("rst_i", true);
        unit.tick()?;
        unit.set("rst_i", false);
        Ok(unit)
    }

    pub fn tick(&mut self) -> Outcome {
        Ok(self.design.tick()?)
    }

    pub fn set(&mut self, name: &str, value: impl Into<u64>) {
        self.design.set(self.port(name).0, value.into());
    }

    pub fn set_fields(&mut self, name: &str, fields: &Fields) {
        let (port, width) = self.port(name);
        assert_eq!(fields.width(), width, "the layout of {name}");
        let mut bits = vec![0; width.div_ceil(8)];
        self.noise.fill_bytes(&mut bits);
        fields.write(&mut bits);
        self.design.set_bytes(port, &bits);
    }

    /// An output, little-endian.
    pub fn get_bytes(&mut self, name: &str) -> Outcome<Vec<u8>> {
        let (port, width) = self.port(name);
        let mut bytes = vec![0; width.div_ceil(8)];
        self.design.settle()?;
        self.design.get_bytes(port, &mut bytes);
        Ok(bytes)
    }

    pub fn expect_fields(&mut self, name: &str, fields: &Fields) -> Outcome {
        assert_eq!(fields.width(), self.port(name).1, "the layout of {name}");
        let differences = fields.differences(&self.get_bytes(name)?);
        self.require(differences.is_empty(), || format!("in {name}, {}", differences.join("; ")))
    }

    pub fn require(&self, holds: bool, complaint: impl FnOnce() -> String) -> Outcome {
        if holds {
            return Ok(());
        }
        Err(TestCaseError::fail(format!("cycle {}: {}", self.design.cycle(), complaint())))
    }

    fn port(&self, name: &str) -> (Port, usize) {
        *self.ports.get(name).unwrap_or_else(|| panic!("{:?} has no port {name}", self.design))
    }
}
