//! Counts LUT levels: the heaviest combinational path to each end point of a flat netlist.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use crate::names::{Name, Names};
use crate::netlist::{Cell, Direction, Net, Netlist, Pin};
use crate::primitive::{QUARTERS_PER_LEVEL, Quarters};
use crate::{Error, LogicPath};

/// Where the paths that are counted may start.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    Anywhere,
    BlockRam,
}

/// The heaviest path to a net.
#[derive(Clone, Copy)]
struct Arrival {
    /// `None` if no path that is counted comes here.
    depth: Option<Quarters>,
    /// The net before this one on the path.
    previous: Option<Net>,
}

pub(crate) struct Depths<'a> {
    netlist: &'a Netlist,
    origin: Origin,
    names: Names<'a>,
    drivers: HashMap<Net, (&'a Cell, &'a Pin)>,
    /// `None` while a net is being worked out; absent for the module's inputs.
    arrivals: HashMap<Net, Option<Arrival>>,
}

impl<'a> Depths<'a> {
    pub(crate) fn new(netlist: &'a Netlist, origin: Origin) -> Result<Self, Error> {
        let outputs =
            || netlist.cells.iter().flat_map(|cell| cell.outputs.iter().map(move |pin| (cell, pin)));
        let drivers = outputs().map(|(cell, pin)| (pin.net, (cell, pin))).collect();
        let mut depths =
            Self { netlist, origin, names: Names::new(netlist), drivers, arrivals: HashMap::new() };
        for (_, pin) in outputs() {
            depths.visit(pin.net)?;
        }
        Ok(depths)
    }

    /// The greatest depth at any pin of a cell, in levels.
    pub(crate) fn at(&self, cell: &Cell) -> f64 {
        let pins = cell.inputs.iter().chain(&cell.outputs);
        levels(pins.filter_map(|pin| self.arrival(pin.net).depth).max().unwrap_or(0))
    }

    /// The heaviest path to each register, memory and output port, deepest first.
    pub(crate) fn worst_paths(&self) -> Vec<LogicPath> {
        let mut ends = self.end_points();
        ends.retain(|&(_, net)| self.arrival(net).depth.is_some());
        ends.sort_by_key(|&(name, net)| (Reverse(self.arrival(net).depth), name.base));
        let mut seen = HashSet::new();
        ends.retain(|(name, _)| seen.insert(name.base));
        ends.into_iter().map(|(name, net)| self.path(name, net)).collect()
    }

    fn visit(&mut self, net: Net) -> Result<Option<Quarters>, Error> {
        let Some(&(cell, output)) = self.drivers.get(&net) else { return Ok(self.arrival(net).depth) };
        match self.arrivals.get(&net) {
            Some(Some(arrival)) => return Ok(arrival.depth),
            Some(None) => return Err(Error::Loop(self.unfinished_nets())),
            None => self.arrivals.insert(net, None),
        };
        let mut latest = None;
        for input in cell.inputs.iter().filter(|input| cell.primitive.passes(&input.port, &output.port)) {
            latest = latest.max(Some((self.visit(input.net)?, input.net)));
        }
        let starts = self.origin == Origin::Anywhere || cell.primitive.is_block_ram();
        let before = latest.map_or(starts.then_some(0), |(depth, _)| depth);
        let depth = before.map(|depth| depth + cell.primitive.weight(&output.port));
        self.arrivals.insert(net, Some(Arrival { depth, previous: latest.map(|(_, net)| net) }));
        Ok(depth)
    }

    /// The names of the nets being worked out: a loop, and the logic by which it was reached.
    fn unfinished_nets(&self) -> String {
        let nets = self.arrivals.iter().filter(|(_, arrival)| arrival.is_none());
        let mut names: Vec<_> =
            nets.filter_map(|(&net, _)| Some(self.names.of_net(net)?.to_string())).collect();
        names.sort();
        if names.is_empty() { "unnamed logic".to_owned() } else { names.join(", ") }
    }

    fn arrival(&self, net: Net) -> Arrival {
        let input = Arrival { depth: (self.origin == Origin::Anywhere).then_some(0), previous: None };
        self.arrivals.get(&net).copied().flatten().unwrap_or(input)
    }

    fn end_points(&self) -> Vec<(Name<'a>, Net)> {
        let mut ends = Vec::new();
        for cell in self.netlist.cells.iter().filter(|cell| !cell.primitive.is_logic()) {
            let name = self.names.of_state(cell);
            ends.extend(cell.inputs.iter().map(|pin| (name, pin.net)));
        }
        for (base, port) in self.netlist.ports.iter().filter(|(_, port)| port.direction != Direction::Input) {
            for (index, bit) in (0..).zip(&port.bits) {
                let name = Name { base, bit: (port.bits.len() > 1).then_some(index) };
                ends.extend(bit.net().map(|net| (name, net)));
            }
        }
        ends
    }

    fn path(&self, to: Name<'_>, end: Net) -> LogicPath {
        let mut nets: Vec<_> = std::iter::successors(Some(end), |&net| self.arrival(net).previous).collect();
        let start = nets.pop().unwrap_or(end);
        let from = match self.drivers.get(&start) {
            Some((cell, _)) => Some(self.names.of_state(cell)),
            None => self.names.of_net(start),
        };
        let mut through: Vec<_> =
            nets.iter().rev().filter_map(|&net| Some(self.names.of_net(net)?.base)).collect();
        through.dedup();
        LogicPath {
            lut_levels: levels(self.arrival(end).depth.unwrap_or(0)),
            from: from.map_or_else(|| "undriven".to_owned(), |name| name.to_string()),
            to: to.to_string(),
            through: through.into_iter().map(str::to_owned).collect(),
        }
    }
}

fn levels(depth: Quarters) -> f64 {
    f64::from(depth) / f64::from(QUARTERS_PER_LEVEL)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// Builds a netlist from cells such as `LUT2 I0=a I1=b > O=c`, named `c0.0.0`, `c1.0.0` and so
    /// on. The net `in_i` is an input, `out_o` an output, and `0` a constant.
    fn netlist(cells: &[&str]) -> Netlist {
        let mut nets = vec!["in_i", "out_o"];
        let mut json_cells = json!({});
        for (index, text) in cells.iter().enumerate() {
            let mut words = text.split(' ');
            let mut cell = json!({ "type": words.next(), "port_directions": {}, "connections": {} });
            let mut direction = "input";
            for word in words {
                let Some((port, net)) = word.split_once('=') else {
                    direction = "output";
                    continue;
                };
                if !nets.contains(&net) {
                    nets.push(net);
                }
                let bit =
                    if net == "0" { json!("0") } else { json!(nets.iter().position(|&known| known == net)) };
                cell["port_directions"][port] = json!(direction);
                cell["connections"][port] = json!([bit]);
            }
            json_cells[format!("c{index}.0.0")] = cell;
        }
        let wires: Value =
            nets.iter().enumerate().map(|(net, &name)| (name, json!({ "bits": [net] }))).collect();
        let ports = json!({
            "in_i": { "direction": "input", "bits": [0] },
            "out_o": { "direction": "output", "bits": [1] },
        });
        serde_json::from_value(json!({ "ports": ports, "cells": json_cells, "netnames": wires })).unwrap()
    }

    fn path_to(end: &str, cells: &[&str]) -> LogicPath {
        let paths = Depths::new(&netlist(cells), Origin::Anywhere).unwrap().worst_paths();
        paths.into_iter().find(|path| path.to == end).unwrap()
    }

    #[test]
    fn lut_weighs_one_carry_a_quarter_and_wide_multiplexer_and_inverter_nothing() {
        let cells = [
            "LUT1 I0=in_i > O=a",
            "CARRY4 S=a > CO=b",
            "CARRY4 CI=b > O=c",
            "MUXF7 I0=c > O=d",
            "INV I=d > O=out_o",
        ];
        assert_eq!(path_to("out_o", &cells).lut_levels, 1.5);
    }

    #[test]
    fn path_follows_the_heaviest_input_from_register_to_register() {
        let cells = [
            "FDRE D=in_i > Q=from_q",
            "LUT1 I0=from_q > O=a",
            "LUT3 I0=in_i I1=a I2=0 > O=b",
            "FDRE CE=b D=in_i > Q=to_q",
        ];
        let LogicPath { lut_levels, from, through, .. } = path_to("to_q", &cells);
        assert_eq!((lut_levels, from.as_str(), through.join(" ").as_str()), (2.0, "from_q", "a b"));
    }

    #[test]
    fn flip_flops_and_block_rams_cut_paths() {
        for (state, name) in [("FDRE D=a > Q=b", "b"), ("RAMB36E2 ADDRARDADDR=a > DOUTADOUT=b", "c1")] {
            let cells = ["LUT2 I0=in_i I1=b > O=a", state, "LUT1 I0=b > O=out_o"];
            let path = path_to("out_o", &cells);
            assert_eq!((path.lut_levels, path.from.as_str()), (1.0, name));
            assert_eq!(path_to(name, &cells).lut_levels, 1.0);
        }
    }

    #[test]
    fn path_from_a_block_ram_ignores_heavier_ones_from_elsewhere() {
        let netlist = netlist(&[
            "RAMB36E2 ADDRARDADDR=in_i > DOUTADOUT=word",
            "LUT1 I0=in_i > O=a",
            "LUT1 I0=a > O=b",
            "LUT2 I0=b I1=word > O=out_o",
            "FDRE D=b > Q=other_q",
        ]);
        let paths = Depths::new(&netlist, Origin::BlockRam).unwrap().worst_paths();
        let paths: Vec<_> = paths.iter().map(|path| (path.lut_levels, &*path.from, &*path.to)).collect();
        assert_eq!(paths, [(1.0, "c0", "out_o")]);
    }

    #[test]
    fn lut_memory_is_followed_only_from_the_address_of_the_port_that_is_read() {
        for (memory, expected) in [
            ("RAM32M16 ADDRA=late ADDRB=in_i > DOA=out_o", 2.0),
            ("RAM32M16 ADDRA=late ADDRB=in_i DIB=late WE=late > DOB=out_o", 1.0),
            ("RAM64X1D A0=late DPRA0=in_i > SPO=out_o", 2.0),
            ("RAM64X1D A0=late DPRA0=in_i > DPO=out_o", 1.0),
            ("RAM256X1D A=in_i DPRA=late > DPO=out_o", 2.0),
            ("SRL16E A3=late > Q=out_o", 2.0),
            ("SRL16E A3=0 D=late > Q=out_o", 1.0),
            ("SRLC32E A=late > Q31=out_o", 0.0),
        ] {
            let cells = ["LUT1 I0=in_i > O=late", memory];
            assert_eq!(path_to("out_o", &cells).lut_levels, expected, "{memory}");
            assert_eq!(path_to("c1", &cells).lut_levels, 1.0, "every input of {memory} ends a path");
        }
    }

    #[test]
    fn combinational_loop_is_an_error_that_names_its_nets() {
        let netlist = netlist(&["LUT1 I0=b > O=a", "LUT1 I0=a > O=b"]);
        assert_eq!(
            Depths::new(&netlist, Origin::Anywhere).err().unwrap().to_string(),
            "combinational loop through a, b"
        );
    }
}
