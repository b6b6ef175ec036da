//! Experiments in which some hosts are the RTL.

use plait_fabric::sim::{Hybrid, Run, Setup, Workload};
use plait_testbench::{Datacentre, Engine, Failure};

use crate::{Error, Experiment, Transport};

const FLAG: &str = "rtl-hosts";

/// Refuses the transports that the RTL is not.
pub fn check(settings: &Experiment) -> Result<(), Error> {
    if settings.transport != Transport::Plait {
        Err(Error::setting(FLAG, format!("the RTL runs plait, not {}", settings.transport)))
    } else if settings.without.is_some() {
        Err(Error::setting(FLAG, "the RTL cannot switch a mechanism off, as --without asks"))
    } else {
        Ok(())
    }
}

pub fn datacentre(
    network: Hybrid,
    settings: &Experiment,
    setup: &Setup,
    workload: &Workload,
    assumptions: &mut Vec<String>,
) -> Result<Box<dyn Run>, Error> {
    let engines = plait_testbench::Setup { seed: settings.seed, ..Default::default() };
    let datacentre =
        Datacentre::new(network, setup, workload, &settings.rtl_hosts, &engines).map_err(|failure| {
            match failure {
                Failure::Invalid { reason, .. } => Error::setting(FLAG, reason),
                other => Error::setting(FLAG, other),
            }
        })?;
    if engines.engine == Engine::Model {
        assumptions.push("This build has no RTL, so the cycle model stands in for it.".to_owned());
    }
    for host in &settings.rtl_hosts {
        if !workload.flows.iter().any(|flow| [flow.source, flow.destination].contains(host)) {
            assumptions.push(format!("RTL host {host} has no flow to send or receive."));
        }
    }
    Ok(Box::new(datacentre))
}
