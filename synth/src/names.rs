//! Names from the RTL for the nets and state of a netlist.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fmt;

use crate::netlist::{Cell, Net, Netlist};
use crate::primitive::Primitive;

/// A register, port or memory, and for a vector one of its bits.
#[derive(Clone, Copy)]
pub(crate) struct Name<'a> {
    pub base: &'a str,
    pub bit: Option<i64>,
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.base)?;
        self.bit.map_or(Ok(()), |bit| write!(f, "[{bit}]"))
    }
}

/// The most telling of each net's names.
pub(crate) struct Names<'a>(HashMap<Net, Name<'a>>);

impl<'a> Names<'a> {
    pub(crate) fn new(netlist: &'a Netlist) -> Self {
        // A net has a name in each module that it passes. Later ones win: a register, else the
        // innermost output, else the shortest that is not an input.
        let mut wires: Vec<_> = netlist.wires.iter().filter(|(name, _)| !name.starts_with('$')).collect();
        wires.sort_by_key(|(name, _)| {
            let output_depth = name.ends_with("_o").then(|| name.matches('.').count());
            (name.ends_with("_q"), output_depth, !name.ends_with("_i"), Reverse(name.len()))
        });

        let mut names = HashMap::new();
        for (base, wire) in wires {
            for (index, bit) in (wire.offset..).zip(&wire.bits) {
                let name = Name { base, bit: (wire.bits.len() > 1).then_some(index) };
                names.extend(bit.net().map(|net| (net, name)));
            }
        }
        Self(names)
    }

    pub(crate) fn of_net(&self, net: Net) -> Option<Name<'a>> {
        self.0.get(&net).copied()
    }

    /// The register or memory that a cell is part of.
    pub(crate) fn of_state(&self, cell: &'a Cell) -> Name<'a> {
        let output = || cell.outputs.iter().find_map(|pin| self.of_net(pin.net));
        let is_register = matches!(cell.primitive, Primitive::FlipFlop | Primitive::Latch);
        // The cells of memory `mem` are `mem.0.0`, `mem.0.1` and so on; Yosys's own have a `$`.
        let mut base = cell.path.as_str();
        while let Some((memory, _)) = base.rsplit_once('.').filter(|(_, last)| last.parse::<u32>().is_ok()) {
            base = memory;
        }
        let own = Name { base, bit: None };
        if is_register || base.contains('$') { output().unwrap_or(own) } else { own }
    }
}
