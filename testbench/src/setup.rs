//! The simulated hardware, and what to record of it.

use std::path::PathBuf;

use plait_fabric::{Faults, Link, Rate, Time};
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// What stands for each NIC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    /// The RTL and the cycle model in lock step, with every output compared on every clock.
    Cosim,
    /// The Verilated RTL.
    Rtl,
    /// The cycle model.
    Model,
    /// The transport alone, called once a packet. It has no ports, so only a `Scenario` can use it.
    Packet,
}

impl Default for Engine {
    /// Lock step, or the model in a build without the RTL.
    fn default() -> Self {
        if cfg!(feature = "rtl") { Self::Cosim } else { Self::Model }
    }
}

/// Two NICs and the paths between their switches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    /// What stands for each NIC.
    pub engine: Engine,
    /// Decides everything that is random, the RTL's state before reset included.
    pub seed: u64,
    /// The paths.
    #[serde(serialize_with = "save_paths", deserialize_with = "load_paths")]
    pub paths: Vec<Link>,
    /// The chance that a port holds back in a cycle. Above zero, DMAs also end out of order.
    pub stall: f64,
    /// Drives junk on the RTL's inputs while they are not valid, and checks that no output follows an
    /// input within a cycle.
    pub junk: bool,
    /// Plants a bug in the model, to show that the checks work: DMA writes longer than this are shown
    /// one byte short.
    pub planted_bug: Option<u16>,
}

impl Setup {
    /// The default path: 100 Gb/s, 2 µs and no faults.
    pub const PATH: Link = Link::new(Rate::LINE, Time::from_us(2));

    /// What connections draw their PSNs and source ports from, so that every engine starts with the same.
    pub(crate) fn connection_rng(&self) -> Pcg64Mcg {
        Pcg64Mcg::seed_from_u64(self.seed ^ 0x5eed << 48)
    }
}

impl Default for Setup {
    fn default() -> Self {
        let paths = vec![Self::PATH; 4];
        Self { engine: Engine::default(), seed: 1, paths, stall: 0.0, junk: false, planted_bug: None }
    }
}

/// The files that a simulation writes.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    /// A folder for `nic0-rtl.vcd`, `nic0-model.vcd` and the same of NIC 1, as far as the engine has them.
    pub waveforms: Option<PathBuf>,
    /// A pcap file of every frame as it leaves either NIC.
    pub pcap: Option<PathBuf>,
}

/// A [`Link`] in a saved case.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedPath {
    bits_per_second: u64,
    delay_ps: u64,
    loss: f64,
    corrupt: f64,
    duplicate: f64,
    jitter_ps: u64,
    fails_at_ps: Option<u64>,
}

fn save_paths<S: Serializer>(paths: &[Link], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(|&Link { rate, delay, faults }| SavedPath {
        bits_per_second: rate.0,
        delay_ps: delay.0,
        loss: faults.loss,
        corrupt: faults.corrupt,
        duplicate: faults.duplicate,
        jitter_ps: faults.jitter.0,
        fails_at_ps: faults.fails_at.map(|time| time.0),
    }))
}

fn load_paths<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Link>, D::Error> {
    let link =
        |SavedPath { bits_per_second, delay_ps, loss, corrupt, duplicate, jitter_ps, fails_at_ps }| Link {
            rate: Rate(bits_per_second),
            delay: Time(delay_ps),
            faults: Faults {
                loss,
                corrupt,
                duplicate,
                jitter: Time(jitter_ps),
                fails_at: fails_at_ps.map(Time),
            },
        };
    Ok(Vec::deserialize(deserializer)?.into_iter().map(link).collect())
}
