//! Settings that are one of a few names.

use std::fmt;

use plait_transport::Mechanism;
use serde::{Deserialize, Serialize};

/// A setting whose values have names, which are the same in flags and in files.
pub trait Choice: Copy + 'static {
    /// Every value.
    const ALL: &[Self];

    /// Its name.
    fn name(self) -> &'static str;

    /// Every name.
    fn names() -> impl Iterator<Item = &'static str> {
        Self::ALL.iter().map(|choice| choice.name())
    }

    /// The value of this name.
    fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|choice| choice.name() == name)
    }
}

macro_rules! choices {
    ($($(#[$doc:meta])* $choice:ident { $($value:ident = $name:literal),+ $(,)? })+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum $choice {
            $(#[doc = concat!("`", $name, "`")] #[serde(rename = $name)] $value,)+
        }

        impl Choice for $choice {
            const ALL: &[Self] = &[$(Self::$value),+];

            fn name(self) -> &'static str {
                match self { $(Self::$value => $name,)+ }
            }
        }

        impl fmt::Display for $choice {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }
    )+};
}

choices! {
    /// What the hosts run.
    Transport { Plait = "plait", Dcqcn = "dcqcn", Irn = "irn", MpRdma = "mprdma", Nscc = "nscc", Ib = "ib" }

    /// How the switches choose ports.
    Routing {
        Ecmp = "ecmp", Spray = "spray", LetFlow = "letflow", Conga = "conga", Drill = "drill",
        ConWeave = "conweave", Minimal = "minimal", Valiant = "valiant", Mixed = "mixed", Ugal = "ugal",
        Reroute = "reroute",
    }

    /// Where the flows of a workload go: to any other host, or to a Dragonfly's next group.
    Destinations { Uniform = "uniform", NextGroup = "next-group" }

    /// A simulator whose frames and switches are taken.
    Preset { Htsim = "htsim", Conweave = "conweave" }

    /// Whose sizes of headers and acknowledgements every transport has.
    Headers { Plait = "plait", Htsim = "htsim", Conweave = "conweave" }

    /// How NSCC chooses paths.
    PathChoice { Mixed = "mixed", Reps = "reps" }

    /// The unit of the start times in a connection matrix.
    StartUnit { Microseconds = "us", Picoseconds = "ps" }

    /// The unit of the sizes in a distribution's file. A packet is 1,460 bytes.
    SizeUnit { Bytes = "bytes", Packets = "packets" }
}

/// The size of a receiver's bitmap. It is serialised as a number, or as `"bdp"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Bitmap {
    /// Enough for the network's bandwidth-delay product.
    #[serde(rename = "bdp")]
    Bdp,
    /// This many packets.
    #[serde(untagged)]
    Packets(u32),
}

impl fmt::Display for Bitmap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bdp => f.pad("bdp"),
            Self::Packets(packets) => packets.fmt(f),
        }
    }
}

/// The names of plait's mechanisms that can be switched off.
pub fn mechanisms() -> impl Iterator<Item = &'static str> {
    Mechanism::ALL.iter().map(|&(_, name)| name)
}
