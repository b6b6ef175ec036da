//! Workloads from files.

mod htsim;
mod ns3;
mod triggers;

use std::path::Path;

use plait_fabric::sim::Workload;
use plait_fabric::{Time, Topology};

pub use self::htsim::StartUnit;
use crate::error::refuse;
use crate::fields::{count, is_number, quoted, whole};
use crate::text::Text;
use crate::{Error, Loaded};

/// The flows in a file of HPCC, PowerTCP or ConWeave, or in a connection matrix, in the file's order.
///
/// Only a connection matrix needs `start_unit`. Without it the unit is inferred, and stated as an assumption.
pub fn read_flows(
    path: impl AsRef<Path>,
    topology: &Topology,
    start_unit: Option<StartUnit>,
) -> Result<Loaded<Workload>, Error> {
    let hosts = Hosts::of(topology);
    Text::read(path.as_ref(), |text| {
        if !text.words().next().is_some_and(is_number) {
            return htsim::parse(text, &hosts, start_unit);
        }
        let mut loaded = ns3::parse(text, &hosts)?;
        if start_unit.is_some() {
            loaded.assumptions.push("--start-unit is ignored: this format's times are seconds.".to_owned());
        }
        Ok(loaded)
    })
}

/// The nodes that a flow may join.
struct Hosts<'a> {
    topology: &'a Topology,
    is_linked: Vec<bool>,
}

impl<'a> Hosts<'a> {
    fn of(topology: &'a Topology) -> Self {
        let mut is_linked = vec![false; topology.nodes()];
        topology.links().iter().flat_map(|(ends, _)| ends).for_each(|&node| is_linked[node] = true);
        Self { topology, is_linked }
    }

    fn pair(&self, source: &str, destination: &str) -> Result<[u32; 2], String> {
        match [self.host(source, "a source host")?, self.host(destination, "a destination host")?] {
            [source, destination] if source == destination => refuse!("host {source} sends to itself"),
            pair => Ok(pair),
        }
    }

    fn host(&self, word: &str, what: &str) -> Result<u32, String> {
        let node = count(word, what, usize::MAX)?;
        match self.is_linked.get(node) {
            None => {
                refuse!("there is no host {} among the topology's {}", quoted(word), self.topology.hosts())
            }
            Some(_) if !self.topology.is_host(node) => {
                refuse!("node {node} of the topology is a switch, not a host")
            }
            Some(false) => refuse!("host {node} has no link in the topology"),
            Some(true) => Ok(node as u32),
        }
    }
}

fn size(word: &str) -> Result<u64, String> {
    whole(word, "a size in bytes", Workload::MAX_SIZE)
}

/// A start after `number` times `unit`.
fn start(number: f64, unit: Time) -> Result<Time, String> {
    match Time((number * unit.0 as f64).round() as u64) {
        time if time <= Workload::MAX_START => Ok(time),
        _ => refuse!("the flow starts after the limit of {} s", Workload::MAX_START.as_us() / 1e6),
    }
}
