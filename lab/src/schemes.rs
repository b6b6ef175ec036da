//! The transports and routings that an experiment can name, and their options.

use plait_baselines::routing::dragonfly::{Oblivious, Reroute, Ugal};
use plait_baselines::routing::{ConWeave, Conga, Drill, LetFlow, Spray};
use plait_baselines::{dcqcn, infiniband, irn, mprdma, nscc};
use plait_fabric::packet::{self, Plait};
use plait_fabric::sim::{self, Hybrid, Run, Setup, Simulation, Workload};
use plait_transport::{MAX_SPAN, Mechanism};

use crate::{Bitmap, Error, Experiment, Infiniband, PathChoice, Routing, Transport, mechanisms, rtl};

const PLAIT_BITMAP: Bitmap = Bitmap::Packets(256);
const MPRDMA_BITMAP: Bitmap = Bitmap::Packets(64);
/// Of the source ports, under `mixed` routing.
const MIXED_MINIMAL_SHARE: f64 = 0.125;

/// Builds the simulation. The transport's options are filled in, and those that it lacks are cleared.
pub fn simulation(
    settings: &mut Experiment,
    setup: &Setup,
    workload: &Workload,
    assumptions: &mut Vec<String>,
) -> Result<Box<dyn Run>, Error> {
    clear_foreign_options(settings, assumptions);
    if settings.bitmap == Some(Bitmap::Packets(0)) {
        return Err(Error::setting("bitmap", "it must hold at least one packet"));
    }
    let parts = Parts { setup, workload, routing: settings.routing, traffic: settings.traffic.names()[0] };
    if !settings.rtl_hosts.is_empty() {
        rtl::check(settings)?;
        let network = parts.hybrid(plait_options(settings, setup, assumptions)?, &settings.rtl_hosts)?;
        return rtl::datacentre(network, settings, setup, workload, assumptions);
    }
    match settings.transport {
        Transport::Plait => parts.assemble::<Plait>(plait_options(settings, setup, assumptions)?),
        Transport::Dcqcn => parts.assemble::<dcqcn::Dcqcn>(dcqcn_options(settings)),
        Transport::Ib => parts.assemble::<infiniband::Infiniband>(settings.infiniband.options()?),
        Transport::Irn => parts.assemble::<irn::Irn>(irn_options(settings)),
        Transport::MpRdma => parts.assemble::<mprdma::MpRdma>(mprdma_options(settings, setup)?),
        Transport::Nscc => parts.assemble::<nscc::Nscc>(nscc_options(settings, setup, assumptions)?),
    }
}

fn clear_foreign_options(settings: &mut Experiment, assumptions: &mut Vec<String>) {
    use Transport::{Dcqcn, Ib, Irn, MpRdma, Nscc, Plait};
    let transport = settings.transport;
    let lacks = |owners: &[Transport]| !owners.contains(&transport);
    let cleared = [
        ("bitmap", lacks(&[Plait, Irn, MpRdma, Nscc]) && settings.bitmap.take().is_some()),
        ("span", lacks(&[Plait]) && settings.span.take().is_some()),
        ("without", lacks(&[Plait]) && settings.without.take().is_some()),
        ("path-choice", lacks(&[Nscc]) && settings.path_choice.take().is_some()),
        ("ooo-congestion", lacks(&[Dcqcn, Irn]) && settings.ooo_congestion.take().is_some()),
    ];
    for (name, _) in cleared.into_iter().filter(|&(_, was_set)| was_set) {
        assumptions.push(format!("--{name} is ignored: {transport} has no such setting."));
    }
    if transport != Ib && std::mem::take(&mut settings.infiniband) != Infiniband::default() {
        assumptions.push(format!("InfiniBand's settings are ignored: {transport} has none of them."));
    }
}

fn plait_options(
    settings: &mut Experiment,
    setup: &Setup,
    assumptions: &mut Vec<String>,
) -> Result<packet::Options, Error> {
    let bitmap = match *settings.bitmap.get_or_insert(PLAIT_BITMAP) {
        Bitmap::Packets(packets) => packets,
        Bitmap::Bdp => scaled_bitmap(setup, MAX_SPAN, assumptions)?,
    };
    let span = *settings.span.get_or_insert(bitmap);
    let name = if bitmap > MAX_SPAN { "bitmap" } else { "span" };
    let options = packet::Options::new(bitmap, span).map_err(|error| Error::setting(name, error))?;
    let Some(off) = &settings.without else { return Ok(options) };
    match Mechanism::ALL.iter().find(|(_, name)| name == off) {
        Some(&(mechanism, _)) => Ok(options.without(mechanism)),
        None => Err(Error::setting(
            "without",
            format!("expected one of {}", Vec::from_iter(mechanisms()).join(", ")),
        )),
    }
}

fn dcqcn_options(settings: &mut Experiment) -> dcqcn::Options {
    let default = dcqcn::Options::default().reordering_is_congestion;
    dcqcn::Options { reordering_is_congestion: *settings.ooo_congestion.get_or_insert(default) }
}

fn irn_options(settings: &mut Experiment) -> irn::Options {
    let default = irn::Options::default().reordering_is_congestion;
    let bitmap = match *settings.bitmap.get_or_insert(Bitmap::Bdp) {
        Bitmap::Packets(packets) => Some(packets),
        Bitmap::Bdp => None,
    };
    irn::Options {
        reordering_is_congestion: *settings.ooo_congestion.get_or_insert(default),
        bitmap,
        pfc: settings.pfc,
    }
}

fn mprdma_options(settings: &mut Experiment, setup: &Setup) -> Result<mprdma::Options, Error> {
    let options = mprdma::Options::new(setup);
    match *settings.bitmap.get_or_insert(MPRDMA_BITMAP) {
        Bitmap::Packets(packets) => {
            options.with_bitmap(packets).map_err(|error| Error::setting("bitmap", error))
        }
        Bitmap::Bdp => Ok(options.with_scaled_bitmap()),
    }
}

fn nscc_options(
    settings: &mut Experiment,
    setup: &Setup,
    assumptions: &mut Vec<String>,
) -> Result<nscc::Options, Error> {
    let options =
        nscc::Options::new(setup).with_paths(match settings.path_choice.get_or_insert(PathChoice::Mixed) {
            PathChoice::Mixed => nscc::PathChoice::Mixed,
            PathChoice::Reps => nscc::PathChoice::Reps,
        });
    let packets = match settings.bitmap {
        None => return Ok(options),
        Some(Bitmap::Packets(packets)) => packets,
        Some(Bitmap::Bdp) => scaled_bitmap(setup, u32::MAX, assumptions)?,
    };
    options.with_bitmap(packets).map_err(|error| Error::setting("bitmap", error))
}

/// The least power of two that holds a round trip of packets, from 64 to `most`.
fn scaled_bitmap(setup: &Setup, most: u32, assumptions: &mut Vec<String>) -> Result<u32, Error> {
    let network = setup.network_rtt().map_err(|error| Error::setting("topology", error))?;
    let round_trip = network + setup.latencies.read + setup.latencies.write;
    let product = round_trip.0.div_ceil(setup.topology.host_rate().time_for(setup.framing.full() as usize).0);
    let packets = product.next_power_of_two().clamp(64, most.into()) as u32;
    assumptions
        .push(format!("The bitmap has {packets} packets, for a bandwidth-delay product of {product}."));
    Ok(packets)
}

/// All of a simulation but its transport.
struct Parts<'a> {
    setup: &'a Setup,
    workload: &'a Workload,
    routing: Routing,
    /// The setting to blame for a flow.
    traffic: &'static str,
}

impl Parts<'_> {
    fn assemble<T: sim::Transport + 'static>(&self, options: T::Shared) -> Result<Box<dyn Run>, Error> {
        let simulation =
            Simulation::<T>::new(self.setup, self.workload, options).map_err(|error| self.blame(error))?;
        Ok(Box::new(match self.routing()? {
            Some(routing) => simulation.with_routing(routing),
            None => simulation,
        }))
    }

    fn hybrid(&self, options: packet::Options, hosts: &[u32]) -> Result<Hybrid, Error> {
        Hybrid::new(self.setup, self.workload, options, self.routing()?, hosts)
            .map_err(|error| self.blame(error))
    }

    fn routing(&self) -> Result<Option<Box<dyn plait_fabric::Routing>>, Error> {
        let refusal =
            || Error::setting("routing", format!("{} needs --topology dragonfly:PxAxH", self.routing));
        let oblivious = |minimal_share| Oblivious::new(self.setup, minimal_share).ok_or_else(refusal);
        Ok(Some(match self.routing {
            Routing::Ecmp => return Ok(None),
            Routing::Spray => Box::new(Spray),
            Routing::LetFlow => Box::new(LetFlow::new(self.setup)),
            Routing::Conga => Box::new(Conga::new(self.setup)),
            Routing::Drill => Box::new(Drill::default()),
            Routing::ConWeave => Box::new(ConWeave::new(self.setup)),
            Routing::Minimal => Box::new(oblivious(1.0)?),
            Routing::Valiant => Box::new(oblivious(0.0)?),
            Routing::Mixed => Box::new(oblivious(MIXED_MINIMAL_SHARE)?),
            Routing::Ugal => Box::new(Ugal::new(self.setup).ok_or_else(refusal)?),
            Routing::Reroute => Box::new(Reroute::new(self.setup).ok_or_else(refusal)?),
        }))
    }

    fn blame(&self, error: plait_fabric::Error) -> Error {
        let name = match error {
            plait_fabric::Error::Buffer { .. } => "buffer",
            plait_fabric::Error::Flow { .. } => self.traffic,
            _ => "topology",
        };
        Error::setting(name, error)
    }
}
