//! The flags of `plait run`, and the scenario that they describe.

use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use plait_testbench::{BuiltSize, Engine, Failure, HostLink, Message, Op, Scenario, Setup, Traffic, Trial};
use serde::de::DeserializeOwned;

use super::network::Network;
use super::operation::{Operation, Transport};
use crate::request::Keys;
use crate::units::{count, probability, size};

const DEFAULT_SIZE: u32 = 1_000_000;

/// Each is `None` unless it was given, so that the command line can be laid over a scenario file.
#[derive(Debug, Default, clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Sizes, rates and times take units: 4KiB, 32MB, 25G, 2us. A LIST is one value for each path, \
                  with commas between, or one value for all. A probability P is 0.01 or 1%."
)]
pub struct Flags {
    /// A TOML file with these flags as keys; flags override it
    #[arg(value_name = "SCENARIO")]
    pub scenario: Option<PathBuf>,
    /// What stands for each NIC; cosim is the RTL and the model in lock step [default: cosim]
    #[arg(long, value_parser = engine())]
    pub engine: Option<Engine>,
    /// The transport; rc is standard RoCEv2, on one path for each QP [default: multipath]
    #[arg(long)]
    pub mode: Option<Transport>,
    /// The built size, which bounds --qps, --bitmap and --span [default: default]
    #[arg(long, value_name = "NAME", value_parser = built_size())]
    pub config: Option<BuiltSize>,
    /// What lies between each NIC and its host; pcie3x16 is a PCIe Gen3 x16 link [default: ideal]
    #[arg(long, value_name = "NAME", value_parser = host_link())]
    pub dma: Option<HostLink>,
    /// Decides everything that is random [default: 1]
    #[arg(long, value_name = "N", value_parser = count::<u64>)]
    pub seed: Option<u64>,

    /// What each message does [default: write]
    #[arg(long, help_heading = "Traffic")]
    pub op: Option<Operation>,
    /// The length of each message, up to 2GiB; an atomic has 8 bytes [default: 1MB]
    #[arg(long, value_parser = size::<u32>, help_heading = "Traffic")]
    pub size: Option<u32>,
    /// Messages for each QP; a run is at most 100M messages and 1TB [default: 1]
    #[arg(long, value_name = "N", value_parser = count::<u64>, help_heading = "Traffic")]
    pub count: Option<u64>,
    /// Queue pairs, up to those of --config [default: 1]
    #[arg(long, value_name = "N", value_parser = count::<usize>, help_heading = "Traffic")]
    pub qps: Option<usize>,
    /// Both NICs make requests
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(hide_possible_values = true, help_heading = "Traffic")]
    pub bidirectional: Option<bool>,
    /// How far past the start of a page each buffer lies, up to 4095 [default: 0]
    #[arg(long, value_name = "N", value_parser = size::<u16>, help_heading = "Traffic")]
    pub offset: Option<u16>,

    /// The payload of a full packet: 256, 512, 1024, 2048 or 4096 [default: 4096]
    #[arg(long, value_name = "N", value_parser = size::<u32>, help_heading = "Transport")]
    pub mtu: Option<u32>,
    /// Packets that the receiver tracks, up to the bitmap of --config [default: that]
    #[arg(long, value_name = "N", value_parser = count::<u32>, help_heading = "Transport")]
    pub bitmap: Option<u32>,
    /// The most packets outstanding, up to the bitmap of --config [default: the bitmap]
    #[arg(long, value_name = "N", value_parser = count::<u32>, help_heading = "Transport")]
    pub span: Option<u32>,
    /// The first PSN, up to 0xffffff [default: from the seed]
    #[arg(long, value_name = "N", value_parser = count::<u32>, help_heading = "Transport")]
    pub start_psn: Option<u32>,

    #[command(flatten)]
    pub network: Network,
    /// The chance that a host holds a port back in a cycle; DMAs then end out of order [default: 0]
    #[arg(long, value_name = "P", value_parser = probability)]
    pub stall: Option<f64>,

    /// Record NIC 0's waveform here, and the others beside it; run.vcd@10us..12us records only that time
    #[arg(long, value_name = "FILE[@FROM..TO]", help_heading = "Output")]
    pub vcd: Option<PathBuf>,
    /// Record every frame as it leaves either NIC
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub pcap: Option<PathBuf>,
    /// Write a page of plots, as one HTML file that needs nothing else
    #[arg(long, value_name = "FILE.html", help_heading = "Output")]
    pub report: Option<PathBuf>,
    /// Print one JSON object in place of the summary
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(hide_possible_values = true, help_heading = "Output")]
    pub json: Option<bool>,
}

impl Keys for Flags {
    const COMMAND: &str = "run";
    const OPTIONAL_LISTS: &[&str] = &["fail"];
}

impl Flags {
    /// The run, with defaults for what was not given, if it can be simulated.
    pub fn trial(&self) -> Result<Trial, Failure> {
        let defaults = Setup::default();
        let setup = Setup {
            engine: self.engine.unwrap_or(defaults.engine),
            seed: self.seed.unwrap_or(defaults.seed),
            paths: self.network.links()?,
            stall: self.stall.unwrap_or(defaults.stall),
            ..defaults
        };
        let mut scenario = Scenario::new(setup, self.traffic());
        let (options, size) = (&mut scenario.options, self.config.unwrap_or_default());
        options.mtu = self.mtu.unwrap_or(options.mtu);
        options.bitmap = self.bitmap.unwrap_or(size.config().bitmap);
        options.span = self.span.unwrap_or(options.bitmap);
        options.start_psn = self.start_psn;
        let mut trial =
            Trial::new(scenario, self.op.unwrap_or_default().op(), self.mode.unwrap_or_default().mode());
        trial.size = size;
        trial.link = self.dma.unwrap_or_default();
        trial.check().map(|()| trial)
    }

    fn traffic(&self) -> Traffic {
        let operation = self.op.unwrap_or_default();
        let usual_size = if operation.op().is_atomic() { Op::ATOMIC_LENGTH } else { DEFAULT_SIZE };
        let message = Message {
            length: self.size.unwrap_or(usual_size),
            immediate: operation.has_immediate(),
            offsets: [self.offset.unwrap_or(0); 2],
        };
        let (qps, bidirectional) = (self.qps.unwrap_or(1), self.bidirectional.unwrap_or(false));
        Traffic { qps, bidirectional, ..Traffic::of(self.count.unwrap_or(1), message) }
    }
}

/// One of these names, as the variant that JSON gives that name.
pub fn variant<T: DeserializeOwned + Clone + Send + Sync + 'static>(
    names: impl Into<PossibleValuesParser>,
) -> impl TypedValueParser<Value = T> {
    names.into().try_map(|name| serde_json::from_value(name.into()))
}

fn engine() -> impl TypedValueParser<Value = Engine> {
    variant(["cosim", "rtl", "model", "packet"])
}

pub fn host_link() -> impl TypedValueParser<Value = HostLink> {
    variant(["ideal", "pcie3x16"])
}

pub fn built_size() -> impl TypedValueParser<Value = BuiltSize> {
    let value = |size: &BuiltSize| {
        let config = size.config();
        PossibleValue::new(size.name()).help(format!("{} QPs, bitmap {}", config.qps, config.bitmap))
    };
    variant(BuiltSize::ALL.iter().map(value))
}
