//! A Verilated design, driven by the names of its ports.

use plait_verilator::{Design, Options, Port};
use rand::{Rng, RngCore, SeedableRng};
use rand_pcg::Pcg64Mcg;

/// The name of a port, in two parts.
pub type Name<'a> = [&'a str; 2];

pub struct Pins {
    pub design: Design,
    pub noise: Pcg64Mcg,
    /// The chance that a model holds back in a cycle. With any, the models also reorder.
    pub stall: f64,
}

impl Pins {
    /// A design just after reset. The seed decides the noise, and the state that reset leaves alone.
    pub fn new(name: &str, seed: u64, stall: f64) -> Self {
        let design = Design::new(name, &Options { seed, vcd: None }).unwrap();
        let mut pins = Self { design, noise: Pcg64Mcg::seed_from_u64(seed), stall };
        // The block registers its reset.
        for reset in [true, true, false] {
            pins.set(["rst", ""], reset);
            pins.design.tick().unwrap();
        }
        pins
    }

    /// Whether a model goes ahead in this cycle.
    pub fn allows(&mut self) -> bool {
        !self.noise.random_bool(self.stall)
    }

    pub fn random_bytes(&mut self, count: usize) -> Vec<u8> {
        let mut bytes = vec![0; count];
        self.noise.fill_bytes(&mut bytes);
        bytes
    }

    pub fn set(&mut self, name: Name<'_>, value: impl Into<u64>) {
        self.design.set(self.port(name).0, value.into());
    }

    pub fn set_bytes(&mut self, name: Name<'_>, value: &[u8]) {
        self.design.set_bytes(self.port(name).0, value);
    }

    pub fn get(&self, name: Name<'_>) -> u64 {
        self.design.get(self.port(name).0)
    }

    /// Bit 0, which on a tap is that of interface 0.
    pub fn is_set(&self, name: Name<'_>) -> bool {
        self.get(name) & 1 == 1
    }

    pub fn get_bytes(&self, name: Name<'_>) -> Vec<u8> {
        let (port, width) = self.port(name);
        let mut bytes = vec![0; width.div_ceil(8)];
        self.design.get_bytes(port, &mut bytes);
        bytes
    }

    pub fn width(&self, name: Name<'_>) -> usize {
        self.port(name).1
    }

    /// The first `width` bits of a port.
    pub fn get_low(&self, name: Name<'_>, width: usize) -> u128 {
        let bytes = self.get_bytes(name);
        bytes.iter().take(16).rev().fold(0, |high, &byte| high << 8 | u128::from(byte)) & ((1 << width) - 1)
    }

    fn port(&self, [stem, end]: Name<'_>) -> (Port, usize) {
        let ports = self.design.ports();
        let found = ports.binary_search_by(|info| match info.name.strip_prefix(stem) {
            Some(rest) => rest.cmp(end),
            None => info.name.as_str().cmp(stem),
        });
        let info = &ports[found.unwrap_or_else(|_| panic!("there is no port {stem}{end}"))];
        (info.port, info.width)
    }
}
