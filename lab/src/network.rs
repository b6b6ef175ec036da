//! An experiment's links, switches, frames and hosts.

use plait_fabric::sim::{self, Latencies, Setup};
use plait_fabric::{Framing, Time, Topology};

use crate::{Error, Experiment, Headers, LinkFailure, Preset, Routing, SlowSpines, Transport};

/// The most neighbours that a refusal names.
const NAMED: usize = 32;

/// Builds the network, and fills in the settings that were left to the preset.
pub fn build(settings: &mut Experiment, assumptions: &mut Vec<String>) -> Result<Setup, Error> {
    let (shape, headers, preset) = match settings.preset {
        None => ("leaf-spine:16x8x8", Headers::Plait, None),
        Some(Preset::Htsim) => ("leaf-spine:16x8x8", Headers::Htsim, Some(sim::Preset::Htsim)),
        Some(Preset::Conweave) => ("leaf-spine:8x16x8", Headers::Conweave, Some(sim::Preset::Conweave)),
    };
    let topology = plait_workloads::topology(&*settings.topology.get_or_insert_with(|| shape.to_owned()));
    let topology = topology.map_err(|error| Error::setting("topology", error))?;
    assumptions.extend(topology.assumptions);

    let mut setup = Setup::new(topology.value);
    let mtu = *settings.mtu.get_or_insert(framing(headers).mtu);
    if !(1..=Setup::MAX_FRAME).contains(&mtu) {
        return Err(Error::setting("mtu", "it must be from 1 to 65,536 bytes"));
    }
    setup.framing = Framing { mtu, ..framing(*settings.headers.get_or_insert(headers)) };
    let mut setup = setup.with_switches_of(preset).map_err(|error| Error::setting("topology", error))?;
    (setup.switches.pfc, setup.switches.trim, setup.seed) = (settings.pfc, settings.trim, settings.seed);
    if settings.pfc && settings.trim {
        assumptions.push("Nothing is trimmed, as PFC keeps the buffers from overflowing.".to_owned());
    }
    use_credits(settings, &mut setup, assumptions)?;
    let buffer = size_buffers(&mut setup, settings.buffer)?;
    settings.buffer = Some(buffer);
    if !settings.pfc && !settings.credits && buffer <= setup.topology.queues.mark_from as u64 {
        assumptions
            .push("Nothing is marked, as the buffer does not reach the lower ECN threshold.".to_owned());
    }
    let read = settings.dma_latency;
    setup.latencies = Latencies { read, write: Time(read.0 * 3 / 10), bus: None };

    if let Some(SlowSpines { count, rate }) = settings.degrade_spines {
        setup
            .topology
            .degrade_spines(count, rate)
            .map_err(|error| Error::setting("degrade-spines", error))?;
    }
    settings.loss.map_or(Ok(()), |loss| lose(&mut setup.topology, loss))?;
    Ok(setup)
}

fn use_credits(
    settings: &mut Experiment,
    setup: &mut Setup,
    assumptions: &mut Vec<String>,
) -> Result<(), Error> {
    let is_infiniband = settings.transport == Transport::Ib;
    if !settings.credits && !is_infiniband {
        return Ok(());
    }
    let clashes = [
        ("pfc", settings.pfc, "links have either credits or PFC"),
        ("trim", settings.trim, "no buffer overflows, so there is nothing to trim"),
        ("rtl-hosts", !settings.rtl_hosts.is_empty(), "the RTL's MAC knows only PFC"),
        (
            "routing",
            matches!(settings.routing, Routing::Reroute | Routing::ConWeave),
            "a port takes its ingresses in turn, so a move could reorder",
        ),
    ];
    if let Some((name, _, why)) = clashes.into_iter().find(|&(_, clashes, _)| clashes) {
        let flag = if settings.credits { "--credits" } else { "--transport ib, which needs credits" };
        return Err(Error::setting(name, format!("it cannot be used with {flag}: {why}")));
    }
    if !std::mem::replace(&mut settings.credits, true) {
        assumptions.push("The links have credits, as ib needs.".to_owned());
    }
    setup.switches.credits = true;
    setup.switches.fecn = is_infiniband.then(|| settings.infiniband.fecn()).transpose()?;
    Ok(())
}

fn framing(headers: Headers) -> Framing {
    match headers {
        Headers::Plait => Framing::PLAIT,
        Headers::Htsim => sim::Preset::Htsim.framing(),
        Headers::Conweave => sim::Preset::Conweave.framing(),
    }
}

/// Returns the size that they then have.
fn size_buffers(setup: &mut Setup, wanted: Option<u64>) -> Result<u64, Error> {
    let (shared, port) = (&mut setup.switches.shared_buffer, &mut setup.topology.queues.capacity);
    let Some(bytes) = wanted else { return Ok(shared.unwrap_or(*port as u64)) };
    let frame = setup.framing.full();
    if !(frame.into()..=Setup::MAX_BUFFER).contains(&bytes) {
        return Err(Error::setting("buffer", format!("it must be from one frame, {frame} bytes, to 2 GB")));
    }
    match shared {
        Some(shared) => *shared = bytes,
        None => *port = bytes as usize,
    }
    Ok(bytes)
}

fn lose(topology: &mut Topology, loss: f64) -> Result<(), Error> {
    if !(0.0..=1.0).contains(&loss) {
        return Err(Error::setting("loss", "it must be from 0 to 1"));
    }
    let is_trunk = |(ends, _): &([usize; 2], _)| !ends.iter().any(|&node| topology.is_host(node));
    let are_trunks = Vec::from_iter(topology.links().iter().map(is_trunk));
    let has_trunks = are_trunks.contains(&true);
    for ((_, link), _) in topology.links_mut().zip(are_trunks).filter(|&(_, is_trunk)| is_trunk == has_trunks)
    {
        link.faults.loss = loss;
    }
    Ok(())
}

/// The failures' times count from `origin`.
pub fn fail_links(topology: &mut Topology, failures: &[LinkFailure], origin: Time) -> Result<(), Error> {
    for &LinkFailure { nodes: [a, b], at } in failures {
        let mut exists = false;
        for (_, link) in topology.links_mut().filter(|&(ends, _)| ends == [a, b] || ends == [b, a]) {
            link.faults.fails_at = Some(link.faults.fails_at.unwrap_or(Time::NEVER).min(origin + at));
            exists = true;
        }
        if !exists {
            let reason = format!("no link joins nodes {a} and {b}; {}", neighbours(topology, a));
            return Err(Error::setting("fail-link", reason));
        }
    }
    Ok(())
}

/// In words.
fn neighbours(topology: &Topology, node: usize) -> String {
    let links = topology.links().iter().filter(|(ends, _)| ends.contains(&node));
    let mut others = Vec::from_iter(links.map(|&([a, b], _)| if a == node { b } else { a }));
    others.sort_unstable();
    others.dedup();
    let named = Vec::from_iter(others.iter().take(NAMED).map(usize::to_string)).join(", ");
    match others.len() {
        0 => format!("node {node} has no link, and the topology has {} nodes", topology.nodes()),
        1..=NAMED => format!("node {node} is joined to {named}"),
        _ => format!("node {node} is joined to {named} and more"),
    }
}
