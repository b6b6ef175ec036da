//! The UltraScale+ cells that Yosys emits: what each costs, and how signals pass through it.

/// Logic depth in quarters of a LUT level.
pub(crate) type Quarters = u32;

pub(crate) const QUARTERS_PER_LEVEL: Quarters = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Primitive {
    Lut,
    Carry,
    /// A multiplexer between LUTs, or an inverter.
    Free,
    /// Distributed RAM or a shift register, made of this many LUTs.
    LutMemory(u64),
    FlipFlop,
    Latch,
    Bram18,
    Bram36,
    Uram,
    Other,
}

impl Primitive {
    pub(crate) fn of(cell_type: &str) -> Self {
        let is = |prefix| cell_type.starts_with(prefix);
        match cell_type {
            "CARRY4" => Self::Carry,
            "INV" => Self::Free,
            "RAM32X1S" | "RAM64X1S" => Self::LutMemory(1),
            "RAM32X1D" | "RAM64X1D" | "RAM128X1S" => Self::LutMemory(2),
            "RAM32M" | "RAM64M" | "RAM128X1D" | "RAM256X1S" => Self::LutMemory(4),
            "RAM32M16" | "RAM32X16DR8" | "RAM64M8" | "RAM64X8SW" | "RAM256X1D" | "RAM512X1S" => {
                Self::LutMemory(8)
            }
            _ if is("SRL") => Self::LutMemory(1),
            _ if is("LUT") => Self::Lut,
            _ if is("MUXF") => Self::Free,
            _ if is("FD") => Self::FlipFlop,
            _ if is("LD") => Self::Latch,
            _ if is("RAMB18") => Self::Bram18,
            _ if is("RAMB36") => Self::Bram36,
            _ if is("URAM") => Self::Uram,
            _ => Self::Other,
        }
    }

    /// Whether the cell holds no state. Paths end at the inputs of every other cell.
    pub(crate) fn is_logic(self) -> bool {
        matches!(self, Self::Lut | Self::Carry | Self::Free)
    }

    pub(crate) fn is_block_ram(self) -> bool {
        matches!(self, Self::Bram18 | Self::Bram36 | Self::Uram)
    }

    /// The depth added on the way to `output`.
    pub(crate) fn weight(self, output: &str) -> Quarters {
        match self {
            Self::Lut => QUARTERS_PER_LEVEL,
            Self::LutMemory(_) if read_address(output).is_some() => QUARTERS_PER_LEVEL,
            Self::Carry => 1,
            _ => 0,
        }
    }

    /// Whether `input` reaches `output` without a clock edge.
    pub(crate) fn passes(self, input: &str, output: &str) -> bool {
        match self {
            Self::LutMemory(_) => {
                // An address is one vector or numbered pins: `A`, or `A0` to `A5`.
                let input = input.trim_end_matches(|c: char| c.is_ascii_digit());
                read_address(output).is_some_and(|(stem, port)| input.strip_prefix(stem) == Some(port))
            }
            _ => self.is_logic(),
        }
    }
}

/// The address that selects this output of a LUT memory, as a stem and the letter of a port.
fn read_address(output: &str) -> Option<(&str, &str)> {
    match output {
        "O" | "SPO" | "Q" => Some(("A", "")),
        "DPO" => Some(("DPRA", "")),
        _ => Some(("ADDR", output.strip_prefix("DO")?)),
    }
}
