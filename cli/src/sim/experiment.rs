//! The experiment that the flags describe.

use std::path::{Path, PathBuf};

use plait_fabric::Time;
use plait_lab::{Experiment, Infiniband, Traffic};

use super::Flags;
use crate::request::{Keys, Refusal, Request};

const DEFAULT_LOAD: f64 = 0.3;
const DEFAULT_DURATION: Time = Time::from_us(10_000);

/// The flags of each kind of traffic: the one that chooses it, then those that go with it.
pub const KINDS: [&[&str]; 3] = [
    &["flows", "start-unit"],
    &["workload", "load", "duration", "size-unit", "destinations"],
    &["pattern", "size"],
];

impl Keys for Flags {
    const COMMAND: &str = "sim";
    const OPTIONAL_LISTS: &[&str] = &["fail-link", "rtl-hosts"];

    fn relocate(&mut self, folder: &Path) {
        let topology = self.topology.as_mut().filter(|text| !Experiment::is_shape(text));
        let workload = self.workload.as_mut().filter(|text| !Traffic::is_built_in(text));
        for text in topology.into_iter().chain(workload) {
            *text = folder.join(&text).to_string_lossy().into_owned();
        }
        for path in [&mut self.flows, &mut self.fct, &mut self.stalls, &mut self.report].into_iter().flatten()
        {
            *path = PathBuf::from_iter([folder, path]);
        }
    }
}

pub fn experiment(request: &Request<Flags>) -> Result<Experiment, Refusal> {
    let (flags, defaults) = (&request.flags, Experiment::default());
    let traffic = traffic(request)?;
    Ok(Experiment {
        topology: flags.topology.clone(),
        destinations: flags.destinations.filter(|_| matches!(traffic, Traffic::Poisson { .. })),
        traffic,
        transport: flags.transport.unwrap_or(defaults.transport),
        routing: flags.routing.unwrap_or(defaults.routing),
        preset: flags.preset,
        headers: flags.headers,
        mtu: flags.mtu,
        buffer: flags.buffer,
        pfc: flags.pfc.unwrap_or(defaults.pfc),
        credits: flags.credits.unwrap_or(defaults.credits),
        infiniband: Infiniband {
            threshold: flags.threshold,
            marking_rate: flags.marking_rate,
            packet_size: flags.packet_size,
            victim_mask: flags.victim_mask,
            cct: flags.cct.clone(),
            ccti_increase: flags.ccti_increase,
            ccti_limit: flags.ccti_limit,
            ccti_min: flags.ccti_min,
            ccti_timer: flags.ccti_timer,
        },
        trim: flags.trim.unwrap_or(defaults.trim),
        loss: flags.loss,
        degrade_spines: flags.degrade_spines,
        fail_link: flags.fail_link.clone().unwrap_or_default(),
        bitmap: flags.bitmap,
        span: flags.span,
        without: flags.without.clone(),
        path_choice: flags.path_choice,
        ooo_congestion: flags.ooo_congestion,
        dma_latency: flags.dma_latency.unwrap_or(defaults.dma_latency),
        rtl_hosts: flags.rtl_hosts.clone().unwrap_or_default(),
        warmup: flags.warmup.unwrap_or(defaults.warmup),
        until: flags.until,
        seed: flags.seed.unwrap_or(defaults.seed),
    })
}

/// A kind of traffic that the command line chooses replaces the scenario file's.
fn traffic(request: &Request<Flags>) -> Result<Traffic, Refusal> {
    let typed = KINDS.into_iter().find(|kind| request.was_typed(kind[0]));
    let kind = typed.or(KINDS.into_iter().find(|kind| request.was_read(kind[0]))).unwrap_or(KINDS[2]);
    let counts = |name: &str| request.was_typed(name) || typed.is_none() && request.was_read(name);
    for other in KINDS.into_iter().filter(|&other| other != kind) {
        let Some(&name) = other.iter().find(|name| counts(name)) else { continue };
        let reason = if name == other[0] {
            format!("it cannot be used with --{}", kind[0])
        } else {
            format!("it goes with --{}", other[0])
        };
        return Err(Refusal { name, reason });
    }
    let flags = &request.flags;
    Ok(match (kind[0], &flags.flows, &flags.workload) {
        ("flows", Some(path), _) => Traffic::File { path: path.clone(), start_unit: flags.start_unit },
        ("workload", _, Some(workload)) => Traffic::Poisson {
            workload: workload.clone(),
            size_unit: flags.size_unit,
            load: flags.load.unwrap_or(DEFAULT_LOAD),
            duration: flags.duration.unwrap_or(DEFAULT_DURATION),
        },
        _ => Traffic::Pattern {
            pattern: flags.pattern.as_deref().unwrap_or(Traffic::PATTERN).to_owned(),
            size: flags.size.unwrap_or(Traffic::SIZE),
        },
    })
}
