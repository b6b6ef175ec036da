//! What an engine cannot do in a datacentre.

use plait_fabric::Rate;
use plait_fabric::sim::{Setup, Workload};
use plait_wire::Mtu;

use super::Datacentre;
use crate::Failure;

pub(super) fn refusal(reason: impl ToString) -> Failure {
    Failure::invalid("rtl-hosts", reason)
}

pub(super) fn check(setup: &Setup, workload: &Workload, hosts: &[u32]) -> Result<(), Failure> {
    let require = |is_met, reason: String| if is_met { Ok(()) } else { Err(refusal(reason)) };
    let (most, mtu) = (Datacentre::MAX_HOSTS, setup.framing.mtu);
    require(hosts.len() <= most, format!("at most {most} hosts can be RTL"))?;
    require(
        Mtu::new(mtu).is_some(),
        format!("the RTL needs an MTU of 256, 512, 1024, 2048 or 4096, not {mtu}"),
    )?;
    for (index, &host) in hosts.iter().enumerate() {
        require(!hosts[..index].contains(&host), format!("host {host} is listed twice"))?;
        require(setup.topology.is_host(host as usize), format!("node {host} is not a host"))?;
        let links = setup.topology.links().iter().filter(|(ends, _)| ends.contains(&(host as usize)));
        let rates = Vec::from_iter(links.map(|(_, link)| link.rate));
        require(rates.len() == 1, format!("the RTL has one link, and host {host} has {}", rates.len()))?;
        let gbps = rates[0].as_gbps();
        require(
            rates[0] == Rate::LINE,
            format!("the RTL runs at 100 Gb/s, and host {host}'s link at {gbps}"),
        )?;
    }
    let too_long = workload.flows.iter().position(|flow| {
        flow.size > Datacentre::MAX_SIZE
            && (hosts.contains(&flow.source) || hosts.contains(&flow.destination))
    });
    too_long
        .map_or(Ok(()), |flow| Err(refusal(format!("flow {flow} is over 1 GiB, the most for an RTL host"))))
}
