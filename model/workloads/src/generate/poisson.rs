//! Flows that arrive at random.

use plait_fabric::sim::{Flow, Workload};
use plait_fabric::{Time, Topology};
use rand::Rng;

use super::{Host, check_count, generator, hosts};
use crate::{Distribution, Error};

/// Flows that start from time zero until `duration`, in that order.
///
/// Each host's flows arrive as a Poisson process whose payload is the fraction `load` of its links' rate.
/// Each goes to any other host with equal chance.
pub fn poisson(
    topology: &Topology,
    sizes: &Distribution,
    load: f64,
    duration: Time,
    seed: u64,
) -> Result<Workload, Error> {
    if !(load > 0.0 && load <= 1.0) {
        return Err(Error::Request(format!("the load must be above 0 and at most 1, not {load}")));
    } else if duration == Time::ZERO || duration > Workload::MAX_START {
        let limit = Workload::MAX_START.as_us() / 1e6;
        return Err(Error::Request(format!("the duration must be above 0 and at most {limit} s")));
    }
    let (hosts, end, mean_bits) = (hosts(topology)?, duration.0 as f64, sizes.mean() * 8.0);
    let per_picosecond = |host: &Host| load * host.rate.0 as f64 / 1e12 / mean_bits;
    check_count(hosts.iter().map(per_picosecond).sum::<f64>() * end)?;

    // One process for all the hosts needs no sorting, and a longer run begins as a shorter one does.
    let shares = Vec::from_iter(hosts.iter().scan(0.0, |sum, host| {
        *sum += per_picosecond(host);
        Some(*sum)
    }));
    let (last, total) = (hosts.len() - 1, shares[hosts.len() - 1]);
    let (mut rng, mut now, mut flows) = (generator(seed), 0.0, Vec::new());
    loop {
        now -= (1.0 - rng.random::<f64>()).ln() / total;
        if !(0.0..end).contains(&now) {
            break;
        }
        let share = rng.random::<f64>() * total;
        let source = shares[..last].partition_point(|&sum| sum <= share);
        let destination = (source + rng.random_range(1..=last)) % hosts.len();
        let size = sizes.quantile(rng.random());
        flows.push(Flow::new(hosts[source].node, hosts[destination].node, size, Time(now as u64)));
    }
    check_count(flows.len() as f64)?;
    flows.shrink_to_fit();
    Ok(Workload { flows, triggers: Vec::new() })
}

/// Makes traffic adversarial for a Dragonfly: each flow goes to the group after its source's, and keeps its
/// destination's place in the group.
pub fn aim_at_next_group(workload: &mut Workload, topology: &Topology) -> Result<(), Error> {
    let hosts = topology.hosts() as u32;
    let refusal = || Error::Request("only a Dragonfly has groups".to_owned());
    let in_group = hosts.checked_div(topology.groups() as u32).ok_or_else(refusal)?;
    for flow in &mut workload.flows {
        flow.destination = ((flow.source / in_group + 1) * in_group + flow.destination % in_group) % hosts;
    }
    Ok(())
}
