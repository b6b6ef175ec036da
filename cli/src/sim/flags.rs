//! The flags of `plait sim`.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use plait_fabric::Time;
use plait_lab::{
    Bitmap, Destinations, Headers, LinkFailure, PathChoice, Preset, Routing, SizeUnit, SlowSpines, StartUnit,
    Transport,
};

use super::values::{bitmap, choice, link_failure, load, slow_spines};
use crate::units::{count, probability, size, time};

/// Each is `None` unless it was given, so that the command line can be laid over a scenario file.
#[derive(Debug, Default, clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Sizes, rates and times take units: 4KiB, 32MB, 25G, 2us. A probability P is 0.01 or 1%. Times \
                  count from the first flow's start. A flag that the transport has no use for is ignored, and \
                  the run says so."
)]
pub struct Flags {
    /// A TOML file with these flags as keys; flags override it
    #[arg(value_name = "SCENARIO")]
    pub scenario: Option<PathBuf>,
    /// Take that simulator's MTU, headers, buffers and ECN settings; other flags override them
    #[arg(long, value_name = "NAME", value_parser = choice::<Preset>())]
    pub preset: Option<Preset>,
    /// Decides everything that is random [default: 1]
    #[arg(long, value_name = "N", value_parser = count::<u64>)]
    pub seed: Option<u64>,
    /// Stop at this time, even if flows are left. Without it, a run is at most 10G packets
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub until: Option<Time>,

    /// Flows of one size: permutation, incast:N, all-to-all, ring-allreduce or jobs:RANKSxROUNDS[xGATHERING]
    /// [default: permutation]
    #[arg(long, value_name = "NAME", help_heading = "Traffic")]
    pub pattern: Option<String>,
    /// The pattern's size, up to 1000TB [default: 2MB]
    #[arg(long, value_parser = size::<u64>, help_heading = "Traffic")]
    pub size: Option<u64>,
    /// Poisson arrivals, with sizes from a CDF file or from websearch, hadoop, alistorage or solar
    #[arg(long, value_name = "NAME|FILE", help_heading = "Traffic")]
    pub workload: Option<String>,
    /// The share of each host's link that the workload asks for [default: 0.3]
    #[arg(long, value_name = "F", value_parser = load, help_heading = "Traffic")]
    pub load: Option<f64>,
    /// How long the workload's flows arrive [default: 10ms]
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = "Traffic")]
    pub duration: Option<Time>,
    /// Where the workload's flows go; next-group is adversarial for a Dragonfly [default: uniform]
    #[arg(long, value_name = "NAME", value_parser = choice::<Destinations>(), help_heading = "Traffic")]
    pub destinations: Option<Destinations>,
    /// What the sizes in a CDF file count; a packet is 1460 bytes [default: inferred]
    #[arg(long, value_name = "UNIT", value_parser = choice::<SizeUnit>(), help_heading = "Traffic")]
    pub size_unit: Option<SizeUnit>,
    /// An HPCC or ConWeave flow file, or an htsim connection matrix; gzip is accepted
    #[arg(long, value_name = "FILE", help_heading = "Traffic")]
    pub flows: Option<PathBuf>,
    /// The unit of the start times in a connection matrix [default: inferred]
    #[arg(long, value_name = "UNIT", value_parser = choice::<StartUnit>(), help_heading = "Traffic")]
    pub start_unit: Option<StartUnit>,

    /// What the hosts run [default: plait]
    #[arg(long, value_name = "NAME", value_parser = choice::<Transport>(), help_heading = "Transport")]
    pub transport: Option<Transport>,
    /// The payload of a full packet, up to 64KiB [default: 4096]
    #[arg(long, value_name = "N", value_parser = size::<u32>, help_heading = "Transport")]
    pub mtu: Option<u32>,
    /// Whose header and acknowledgement sizes every transport has [default: the preset's, or plait]
    #[arg(long, value_name = "NAME", value_parser = choice::<Headers>(), help_heading = "Transport")]
    pub headers: Option<Headers>,
    /// Packets that the receiver tracks, or bdp for a round trip's
    /// [default: plait 256, mprdma 64, irn bdp, nscc no bound]
    #[arg(long, value_name = "N|bdp", value_parser = bitmap, help_heading = "Transport")]
    pub bitmap: Option<Bitmap>,
    /// plait: the most packets outstanding, up to 512 [default: the bitmap]
    #[arg(long, value_name = "N", value_parser = count::<u32>, help_heading = "Transport")]
    pub span: Option<u32>,
    /// plait: switch one mechanism off, to see what it is worth
    #[arg(long, value_name = "MECHANISM", value_parser = PossibleValuesParser::new(plait_lab::mechanisms()))]
    #[arg(help_heading = "Transport")]
    pub without: Option<String>,
    /// nscc: how it chooses paths [default: mixed]
    #[arg(long, value_name = "NAME", value_parser = choice::<PathChoice>(), help_heading = "Transport")]
    pub path_choice: Option<PathChoice>,
    /// dcqcn and irn: a packet out of order counts as congestion, as in ConWeave's ns-3 [default: true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(hide_possible_values = true, help_heading = "Transport")]
    pub ooo_congestion: Option<bool>,
    /// The time of a DMA read, up to 100us; a write takes 0.3 of it [default: 0]
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = "Transport")]
    pub dma_latency: Option<Time>,
    /// plait: these hosts, such as 0,8, are the RTL in lock step with its model; up to 128
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = count::<u32>)]
    #[arg(help_heading = "Transport")]
    pub rtl_hosts: Option<Vec<u32>>,

    /// leaf-spine:LEAVESxHOSTSxSPINES, fat-tree:K, dragonfly:PxAxH, or an HPCC, ConWeave or htsim file
    /// [default: leaf-spine:16x8x8; with the conweave preset, leaf-spine:8x16x8]
    #[arg(long, value_name = "FILE|SPEC", help_heading = "Network")]
    pub topology: Option<String>,
    /// How switches choose ports; those from minimal on are for a Dragonfly [default: ecmp]
    #[arg(long, value_name = "NAME", value_parser = choice::<Routing>(), help_heading = "Network")]
    pub routing: Option<Routing>,
    /// For each port, or each switch with the conweave preset; up to 2GB [default: 500KB at 100G]
    #[arg(long, value_name = "SIZE", value_parser = size::<u64>, help_heading = "Network")]
    pub buffer: Option<u64>,
    /// Switches pause their neighbours rather than drop
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(hide_possible_values = true, help_heading = "Network")]
    pub pfc: Option<bool>,
    /// Links have credits, as in InfiniBand, and --buffer is that of each ingress
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(hide_possible_values = true, help_heading = "Network")]
    pub credits: Option<bool>,
    /// Switches cut off the payload of a packet that does not fit, rather than drop it
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(hide_possible_values = true, help_heading = "Network")]
    pub trim: Option<bool>,
    /// The chance that a link between switches loses a frame [default: 0, or as in the file]
    #[arg(long, value_name = "P", value_parser = probability, help_heading = "Network")]
    pub loss: Option<f64>,
    /// Every link of the first N spines runs at this rate
    #[arg(long, value_name = "N@RATE", value_parser = slow_spines, help_heading = "Network")]
    pub degrade_spines: Option<SlowSpines>,
    /// The link between two nodes dies, and the switches do not notice; repeatable
    #[arg(long, value_name = "A-B@TIME", value_delimiter = ',', value_parser = link_failure)]
    #[arg(help_heading = "Network")]
    pub fail_link: Option<Vec<LinkFailure>>,

    /// ib: how short a queue counts as congested, from 1 to 15; 0 turns congestion control off [default: 15]
    #[arg(long, value_name = "N", value_parser = count::<u32>, help_heading = "InfiniBand")]
    pub threshold: Option<u32>,
    /// ib: packets that a congested port lets pass between two marks [default: 1]
    #[arg(long, value_name = "N", value_parser = count::<u32>, help_heading = "InfiniBand")]
    pub marking_rate: Option<u32>,
    /// ib: packets of fewer credits, of 64 bytes, are not marked [default: 8]
    #[arg(long, value_name = "N", value_parser = count::<u32>, help_heading = "InfiniBand")]
    pub packet_size: Option<u32>,
    /// ib: with bit N, each switch's Nth port from 1 marks even while it lacks credit [default: 0]
    #[arg(long, value_name = "N", value_parser = count::<u64>, help_heading = "InfiniBand")]
    pub victim_mask: Option<u64>,
    /// ib: the gap after a packet at each index, in packet times [default: (index / 41)^2]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = clap::value_parser!(f64), help_heading = "InfiniBand")]
    pub cct: Option<Vec<f64>>,
    /// ib: what a BECN adds to the index [default: 1]
    #[arg(long, value_name = "N", value_parser = count::<u32>, help_heading = "InfiniBand")]
    pub ccti_increase: Option<u32>,
    /// ib: the highest index [default: 127, or the last of --cct]
    #[arg(long, value_name = "N", value_parser = count::<u32>, help_heading = "InfiniBand")]
    pub ccti_limit: Option<u32>,
    /// ib: the lowest index [default: 0]
    #[arg(long, value_name = "N", value_parser = count::<u32>, help_heading = "InfiniBand")]
    pub ccti_min: Option<u32>,
    /// ib: the index falls by one each N times 1.024 us [default: 150]
    #[arg(long, value_name = "N", value_parser = count::<u32>, help_heading = "InfiniBand")]
    pub ccti_timer: Option<u32>,

    /// Leave flows that start before this out of the completion times, slowdowns and goodputs [default: 0]
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = "Output")]
    pub warmup: Option<Time>,
    /// Write a line for each finished flow, in ConWeave's format
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub fct: Option<PathBuf>,
    /// Write each tier's stalls for a pause or for credit, as CSV
    #[arg(long, value_name = "FILE.csv", help_heading = "Output")]
    pub stalls: Option<PathBuf>,
    /// How often the ports' stall counters are read, in whole microseconds [default: 10us]
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = "Output")]
    pub stall_interval: Option<Time>,
    /// Write a page of plots, as one HTML file that needs nothing else
    #[arg(long, value_name = "FILE.html", help_heading = "Output")]
    pub report: Option<PathBuf>,
    /// Print one JSON object in place of the summary
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(hide_possible_values = true, help_heading = "Output")]
    pub json: Option<bool>,
}
