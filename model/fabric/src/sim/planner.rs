//! Which NICs a flow uses, and what its route would cost in an idle network.

use std::ops::Range;

use super::Flow;
use crate::switching::Fabric;
use crate::{Error, Link, Rate, Time};

/// The fastest route between two NICs.
pub(super) struct Route {
    /// The sender's and the receiver's.
    pub nics: [u32; 2],
    links: Vec<Link>,
}

impl Route {
    pub fn between(fabric: &Fabric, nics: [u32; 2]) -> Option<Self> {
        let ports = fabric.routes.fastest(nics[0], nics[1])?;
        Some(Self { nics, links: ports.into_iter().map(|port| *fabric.link(port)).collect() })
    }

    /// A host with several links spreads its flows over those that give the shortest routes.
    pub fn of(fabric: &Fabric, index: usize, flow: &Flow) -> Result<Self, Error> {
        let refuse = |reason| Error::Flow { flow: index, reason };
        let nics = |node: u32| -> Result<Range<u32>, Error> {
            let first = |node| fabric.routes.nic_nodes.partition_point(|&other| other < node) as u32;
            let nics = first(node as usize)..first(node as usize + 1);
            if nics.is_empty() {
                Err(refuse(format!("node {node} is not a host with a link")))
            } else {
                Ok(nics)
            }
        };
        let (sources, destinations) = (nics(flow.source)?, nics(flow.destination)?);
        let pairs =
            sources.flat_map(|source| destinations.clone().map(move |destination| [source, destination]));
        let mut routes = Vec::from_iter(pairs.filter_map(|nics| Self::between(fabric, nics)));
        let no_route =
            || refuse(format!("no route leads from host {} to host {}", flow.source, flow.destination));
        let shortest = routes.iter().map(|route| route.links.len()).min().ok_or_else(no_route)?;
        routes.retain(|route| route.links.len() == shortest);
        let scattered = (index as u32).wrapping_mul(0x9e37_79b9) >> 16;
        Ok(routes.swap_remove(scattered as usize % routes.len()))
    }

    /// For a frame of `out` byte times, and an answer of `back`.
    pub fn round_trip(&self, out: u32, back: u32) -> Time {
        let cost = |link: &Link| link.delay * 2 + link.rate.time_for((out + back) as usize);
        self.links.iter().fold(Time::ZERO, |sum, link| sum + cost(link))
    }

    /// How long this many byte times take on its slowest link.
    pub fn time_for(&self, bytes: u64) -> Time {
        let Rate(slowest) = self.links.iter().map(|link| link.rate).min().unwrap_or(Rate::LINE);
        let picoseconds = u128::from(bytes) * 8_000_000_000_000 / u128::from(slowest);
        Time(picoseconds.min((u64::MAX / 2).into()) as u64)
    }
}
