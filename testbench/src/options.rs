//! How a connection is set up.

use plait_fabric::{Link, Rate, Time, Topology};
use plait_transport::{RNR_FOREVER, Settings};
use plait_wire::host::Register;
use plait_wire::{DATA_OVERHEAD, Mtu, Psn, Ticks};
use rand::Rng;
use serde::{Deserialize, Serialize};

use crate::Failure;

/// What the two NICs add to a round trip, mostly for DMA.
const HOST_DELAY: Time = Time::from_ns(2200);
/// How fast a receiving MAC streams a frame into its engine.
const STREAM_RATE: Rate = Rate::from_gbps(128);

/// What is chosen for both QPs of a connection. The rest of their settings follows from the paths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct QpOptions {
    /// The payload of a full packet, in bytes.
    pub mtu: u32,
    /// The receiver's bitmap, in packets.
    pub bitmap: u32,
    /// The most PSNs outstanding.
    pub span: u32,
    /// The first PSN of both directions; by default, each is drawn from the seed.
    pub start_psn: Option<u32>,
    /// Entries in each send and receive queue.
    pub depth: usize,
    /// The timeout; by default, it follows from the paths.
    pub timeout: Option<Ticks>,
    /// Waits for a receive in a row that a QP survives; 7 means any number.
    pub rnr_limit: u8,
}

impl Default for QpOptions {
    fn default() -> Self {
        Self {
            mtu: 4096,
            bitmap: 256,
            span: 256,
            start_psn: None,
            depth: 64,
            timeout: None,
            rnr_limit: RNR_FOREVER,
        }
    }
}

impl QpOptions {
    pub(crate) fn checked_mtu(&self) -> Result<Mtu, Failure> {
        let refusal = || Failure::invalid("mtu", format!("{} is not 256, 512, 1024, 2048 or 4096", self.mtu));
        Mtu::new(self.mtu).ok_or_else(refusal)
    }

    /// The settings and the first PSN of each QP of a connection.
    pub(crate) fn draw(&self, paths: &[Link], rng: &mut impl Rng) -> Result<[(Settings, Psn); 2], Failure> {
        Ok([self.draw_one(paths, rng)?, self.draw_one(paths, rng)?])
    }

    pub(crate) fn draw_one(&self, paths: &[Link], rng: &mut impl Rng) -> Result<(Settings, Psn), Failure> {
        let mtu = self.checked_mtu()?;
        let frame = mtu.bytes() as usize + DATA_OVERHEAD;
        let network = Topology::parallel_paths(paths).round_trip(0, 1, frame, DATA_OVERHEAD);
        let rtt =
            network.ok_or_else(|| Failure::invalid("paths", "there are none"))? + STREAM_RATE.time_for(frame);
        let defaults = Settings::for_path(mtu, Rate::LINE.0, rtt.ticks(), HOST_DELAY.ticks());
        let settings = Settings {
            bitmap: self.bitmap,
            span: self.span,
            timeout: self.timeout.unwrap_or(defaults.timeout),
            rnr_limit: self.rnr_limit,
            seed: rng.random_range(0..=Register::QpSeed.max()) as u16,
            ..defaults
        };
        Ok((settings, Psn::new(self.start_psn.unwrap_or(rng.random()))))
    }
}
