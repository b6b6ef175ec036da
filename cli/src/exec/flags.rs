//! The flags of `plait exec`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::ValueHint;
use plait_testbench::{BuiltSize, Engine, Failure, HostLink, LanSetup};
use plait_verbs::Setting;

use crate::run::{self, Network, Transport, built_size, host_link, variant};
use crate::units::{count, probability};

#[derive(Debug, clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Start each program with a `plait exec` of its own, and they share a network. Flags that one \
                  leaves out follow those of the others. The exit status is the program's, unless a check fails."
)]
pub struct Flags {
    /// The program, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
    pub program: Vec<OsString>,
    /// What stands for its NIC; cosim is the RTL and the model in lock step [default: cosim]
    #[arg(long, value_parser = variant::<Engine>(["cosim", "rtl", "model"]))]
    engine: Option<Engine>,
    /// The transport; rc is standard RoCEv2, which places bytes in order [default: rc]
    #[arg(long)]
    mode: Option<Transport>,
    /// The built size [default: default]
    #[arg(long, value_name = "NAME", value_parser = built_size())]
    config: Option<BuiltSize>,
    /// What lies between its NIC and its host; pcie3x16 is a PCIe Gen3 x16 link [default: ideal]
    #[arg(long, value_name = "NAME", value_parser = host_link())]
    dma: Option<HostLink>,
    /// The chance that its host holds a port back in a cycle; DMAs then end out of order [default: 0]
    #[arg(long, value_name = "P", value_parser = probability)]
    stall: Option<f64>,
    /// Decides the faults and the choice of paths [default: 1]
    #[arg(long, value_name = "N", value_parser = count::<u64>)]
    seed: Option<u64>,

    /// Packets that the receiver tracks, up to the bitmap of --config [default: that]
    #[arg(long, value_name = "N", value_parser = count::<u32>, help_heading = "Transport")]
    bitmap: Option<u32>,
    /// The most packets outstanding, up to the bitmap of --config [default: the bitmap]
    #[arg(long, value_name = "N", value_parser = count::<u32>, help_heading = "Transport")]
    span: Option<u32>,

    /// Programs share a network only if they give it the same name
    #[arg(long = "network", value_name = "NAME", default_value = "default", help_heading = "Network")]
    pub network_name: String,
    #[command(flatten)]
    network: Network,

    /// Record the waveform of its NIC; run.vcd@10us..12us records only that time
    #[arg(long, value_name = "FILE[@FROM..TO]", help_heading = "Output")]
    vcd: Option<PathBuf>,
    /// Record every frame as it leaves any NIC of the network
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pcap: Option<PathBuf>,
    /// Print one JSON object in place of the summary, and send the program's output to standard error
    #[arg(long, help_heading = "Output")]
    pub json: bool,
}

impl Flags {
    /// The same as flags of `plait run`.
    pub fn of_run(&self) -> run::Flags {
        let Self { engine, config, dma, stall, seed, bitmap, span, .. } = *self;
        let (network, vcd, pcap) = (self.network.clone(), self.vcd.clone(), self.pcap.clone());
        let mode = self.mode.or(Some(Transport::Rc));
        run::Flags {
            engine,
            mode,
            config,
            dma,
            stall,
            seed,
            bitmap,
            span,
            network,
            vcd,
            pcap,
            ..Default::default()
        }
    }

    /// With defaults, and which of its settings were given.
    pub fn setup(&self) -> Result<(LanSetup, Vec<Setting>), Failure> {
        let settings = [
            (Setting::Engine, self.engine.is_some()),
            (Setting::Dma, self.dma.is_some()),
            (Setting::Stall, self.stall.is_some()),
            (Setting::Config, self.config.is_some() || self.bitmap.or(self.span).is_some()),
            (Setting::Mode, self.mode.is_some()),
            (Setting::Seed, self.seed.is_some()),
            (Setting::Paths, self.network != Network::default()),
        ];
        let given = settings.into_iter().filter_map(|(setting, is_given)| is_given.then_some(setting));
        Ok((self.of_run().trial()?.into(), given.collect()))
    }
}
