//! An experiment, as plain data. Each field has the name of its flag in `plait sim`.

use std::path::Path;

use plait_fabric::{Rate, Time};
use serde::{Deserialize, Serialize};

use crate::choices::{Bitmap, Destinations, Headers, PathChoice, Preset, Routing, Transport};
use crate::quantities::{gbps, micros, optional_micros};
use crate::{Infiniband, Traffic};

/// All that decides a simulation's results. What is `None` follows from the preset or the transport.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Experiment {
    /// A shape such as `leaf-spine:16x8x8`, or the path of a file.
    pub topology: Option<String>,
    /// What the hosts send.
    #[serde(flatten)]
    pub traffic: Traffic,
    /// Where Poisson traffic goes. This and the other settings that few runs have are serialised only if set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub destinations: Option<Destinations>,
    /// What the hosts run.
    pub transport: Transport,
    /// How the switches choose ports.
    pub routing: Routing,
    /// The simulator whose frames and switches are taken.
    pub preset: Option<Preset>,
    /// Whose header and acknowledgement sizes are taken.
    pub headers: Option<Headers>,
    /// The payload of a full packet.
    pub mtu: Option<u32>,
    /// Bytes for each port; or for each switch, if the preset's switches share their buffers.
    pub buffer: Option<u64>,
    /// Switches pause their neighbours rather than drop.
    pub pfc: bool,
    /// Links have credits, as InfiniBand's do, and lose nothing to a full buffer.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub credits: bool,
    /// The congestion control of the transport `ib`.
    #[serde(flatten)]
    pub infiniband: Infiniband,
    /// Switches trim packets rather than drop them.
    pub trim: bool,
    /// The chance that a link between switches loses a frame; or any link, if there are no such.
    pub loss: Option<f64>,
    /// Spines whose links are slow.
    pub degrade_spines: Option<SlowSpines>,
    /// Links that die.
    pub fail_link: Vec<LinkFailure>,
    /// Packets that the receiver tracks, in every transport but DCQCN.
    pub bitmap: Option<Bitmap>,
    /// The most packets outstanding, in plait.
    pub span: Option<u32>,
    /// The one of plait's [`mechanisms`](crate::mechanisms) that is off.
    pub without: Option<String>,
    /// How NSCC chooses paths.
    pub path_choice: Option<PathChoice>,
    /// Whether DCQCN and IRN take a packet out of order as a sign of congestion.
    pub ooo_congestion: Option<bool>,
    /// The time of a DMA read. A write takes three tenths of it.
    #[serde(rename = "dma_latency_us", with = "micros")]
    pub dma_latency: Time,
    /// Hosts that are the RTL in lock step with the cycle model; or the model alone, in a build without it.
    pub rtl_hosts: Vec<u32>,
    /// Flows that start within this of the first are left out of the figures for flows.
    #[serde(rename = "warmup_us", with = "micros")]
    pub warmup: Time,
    /// The run stops this long after the first flow's start.
    #[serde(rename = "until_us", with = "optional_micros")]
    pub until: Option<Time>,
    /// Decides everything that is random.
    pub seed: u64,
}

impl Default for Experiment {
    /// plait on a permutation of 128 hosts, with ECMP switches.
    fn default() -> Self {
        Self {
            topology: None,
            traffic: Traffic::default(),
            transport: Transport::Plait,
            routing: Routing::Ecmp,
            preset: None,
            headers: None,
            mtu: None,
            buffer: None,
            destinations: None,
            pfc: false,
            credits: false,
            infiniband: Infiniband::default(),
            trim: false,
            loss: None,
            degrade_spines: None,
            fail_link: Vec::new(),
            bitmap: None,
            span: None,
            without: None,
            path_choice: None,
            ooo_congestion: None,
            dma_latency: Time::ZERO,
            rtl_hosts: Vec::new(),
            warmup: Time::ZERO,
            until: None,
            seed: 1,
        }
    }
}

impl Experiment {
    /// Whether this names a topology by its shape, and not a file.
    pub fn is_shape(topology: &str) -> bool {
        topology.split_once(':').is_some_and(|(kind, _)| !kind.contains(std::path::is_separator))
    }

    /// The files that it reads.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        let topology = self.topology.as_deref().filter(|topology| !Self::is_shape(topology));
        topology.map(Path::new).into_iter().chain(self.traffic.file())
    }
}

/// Every link of the first few spines runs at another rate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SlowSpines {
    /// How many.
    pub count: usize,
    /// The rate.
    #[serde(rename = "rate_gbps", with = "gbps")]
    pub rate: Rate,
}

/// The links between two nodes die. The switches go on sending to them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LinkFailure {
    /// The nodes, in either order.
    pub nodes: [usize; 2],
    /// How long after the first flow's start.
    #[serde(rename = "at_us", with = "micros")]
    pub at: Time,
}
