//! Topologies from specifications and files.

mod clos;
mod htsim;
mod ns3;

use std::path::Path;

use plait_fabric::{Link, Topology};

use self::clos::Clos;
use crate::error::refuse;
use crate::fields::{count, is_number, quoted};
use crate::text::Text;
use crate::{Error, Loaded};

/// The topology of a specification or a file.
///
/// The specifications are `leaf-spine:16x8x8` (leaves, hosts on each, spines), `fat-tree:16` (ports on
/// a switch) and `dragonfly:4x8x4` (see [`Topology::dragonfly`]), with links of 100 Gb/s and 1 us. Anything else is the path of a file of HPCC, ConWeave,
/// PowerTCP or htsim.
pub fn topology(spec_or_path: impl AsRef<Path>) -> Result<Loaded<Topology>, Error> {
    let path = spec_or_path.as_ref();
    match path.to_str().and_then(|spec| spec.split_once(':')) {
        Some((kind, shape)) if !path.exists() && !kind.contains(std::path::is_separator) => {
            let topology = specified(kind, shape);
            let refusal = |reason| Error::Request(format!("{}: {reason}", quoted(&path.to_string_lossy())));
            topology.map(Loaded::certain).map_err(refusal)
        }
        _ => Text::read(path, |text| match text.words().next().is_some_and(is_number) {
            true => ns3::parse(text),
            false => htsim::parse(text),
        }),
    }
}

fn specified(kind: &str, shape: &str) -> Result<Topology, String> {
    let numbers = || -> Result<Vec<_>, _> {
        shape.split(['x', 'X']).map(|word| count(word.trim(), "a number", Topology::MAX_NODES)).collect()
    };
    let (links, bundles) = ([Link::EDGE; 3], [1; 2]);
    let topology = match kind {
        "leaf-spine" => match numbers()?[..] {
            [leaves @ (1..), hosts @ (1..), aggregators @ (1..)] => {
                Clos { pods: 1, leaves, hosts, aggregators, cores: 0, links, bundles }.build()
            }
            _ => refuse!("expected leaves, hosts on each and spines, none zero, as in leaf-spine:16x8x8"),
        },
        "fat-tree" => match numbers()?[..] {
            [pods @ (2..)] if pods % 2 == 0 => {
                let half = pods / 2;
                Clos { pods, leaves: half, hosts: half, aggregators: half, cores: half, links, bundles }
                    .build()
            }
            _ => refuse!("expected an even number of ports on a switch, as in fat-tree:16"),
        },
        "dragonfly" => match numbers()?[..] {
            [hosts @ (1..), routers @ (1..), globals @ (1..)] => Topology::dragonfly(hosts, routers, globals),
            _ => refuse!(
                "expected hosts on a router, routers in a group and global links on a router, none zero, as in \
                 dragonfly:4x8x4"
            ),
        },
        _ => refuse!("expected a file, or a specification such as leaf-spine:16x8x8 or fat-tree:16"),
    };
    topology.map_err(|error| error.to_string())
}
