//! The flat netlist, as far as it is needed, from Yosys's JSON.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};

use crate::Error;
use crate::primitive::Primitive;

/// The number of a one-bit signal.
pub(crate) type Net = u64;

#[derive(Deserialize)]
pub(crate) struct Netlist {
    pub ports: BTreeMap<String, Port>,
    #[serde(deserialize_with = "named_cells")]
    pub cells: Vec<Cell>,
    #[serde(rename = "netnames")]
    pub wires: BTreeMap<String, Wire>,
}

#[derive(Deserialize)]
pub(crate) struct Port {
    pub direction: Direction,
    pub bits: Vec<Bit>,
}

#[derive(Deserialize)]
pub(crate) struct Wire {
    pub bits: Vec<Bit>,
    /// The index of the first bit in the source.
    #[serde(default)]
    pub offset: i64,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Direction {
    Input,
    Output,
    Inout,
}

pub(crate) struct Cell {
    /// The instances above the cell and its own name, joined by dots.
    pub path: String,
    pub primitive: Primitive,
    pub inputs: Vec<Pin>,
    pub outputs: Vec<Pin>,
}

/// One bit of a cell's port that is not tied to a constant.
pub(crate) struct Pin {
    pub port: Box<str>,
    pub net: Net,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged)]
pub(crate) enum Bit {
    Net(Net),
    Constant(IgnoredAny),
}

impl Bit {
    pub(crate) fn net(self) -> Option<Net> {
        if let Self::Net(net) = self { Some(net) } else { None }
    }
}

impl Netlist {
    pub(crate) fn read(path: &Path, top: &str) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Design {
            modules: HashMap<String, Netlist>,
        }
        let reader = BufReader::new(File::open(path).map_err(Error::io(path))?);
        let mut design: Design = serde_json::from_reader(reader).map_err(|cause| Error::file(path, cause))?;
        design.modules.remove(top).ok_or_else(|| Error::file(path, format!("no module `{top}`")))
    }
}

impl Cell {
    /// Whether the cell is part of this instance or memory.
    pub(crate) fn is_within(&self, path: &str) -> bool {
        self.path.strip_prefix(path).is_some_and(|rest| rest.starts_with('.'))
    }
}

fn named_cells<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Cell>, D::Error> {
    let cells = BTreeMap::<String, Cell>::deserialize(deserializer)?;
    // Flattening names a cell `$flatten\outer.\inner.$cell`.
    let plain = |name: &str| name.trim_start_matches("$flatten").replace('\\', "");
    Ok(cells.into_iter().map(|(name, cell)| Cell { path: plain(&name), ..cell }).collect())
}

/// Converts each cell as it is read, since its JSON form takes several times the memory.
impl<'de> Deserialize<'de> for Cell {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Json {
            r#type: String,
            port_directions: HashMap<String, Direction>,
            connections: BTreeMap<String, Vec<Bit>>,
        }
        let json = Json::deserialize(deserializer)?;
        let pins = |direction| {
            let ports = json
                .connections
                .iter()
                .filter(|(port, _)| json.port_directions.get(*port) == Some(&direction));
            let nets =
                ports.flat_map(|(port, bits)| bits.iter().filter_map(move |bit| Some((port, bit.net()?))));
            nets.map(|(port, net)| Pin { port: port.as_str().into(), net }).collect()
        };
        Ok(Self {
            path: String::new(),
            primitive: Primitive::of(&json.r#type),
            inputs: pins(Direction::Input),
            outputs: pins(Direction::Output),
        })
    }
}
