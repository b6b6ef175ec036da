//! The frames and switches of other simulators, so that results can be set beside theirs.

use super::Setup;
use crate::{Error, Framing, Queues, Switches};

/// A simulator whose frame sizes, buffers and ECN settings are taken. PFC and trimming are left off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Preset {
    /// The Ultra Ethernet Consortium's htsim. Each port holds one bandwidth-delay product of the whole
    /// network, as it does there with trimming, and marks from a fifth to four fifths of that.
    Htsim,
    /// ConWeave's ns-3. Each switch shares 9 MiB, and marks from 100 to 400 KB at every rate.
    Conweave,
}

impl Preset {
    /// Its frames.
    pub const fn framing(self) -> Framing {
        match self {
            Self::Htsim => Framing { mtu: 4096, header: 64, feedback: 64 },
            Self::Conweave => Framing { mtu: 1000, header: 48, feedback: 60 },
        }
    }
}

impl Setup {
    /// Takes a preset's frames and switches. Apply it before degrading links: its buffers follow from the
    /// topology as built.
    pub fn with_preset(self, preset: Preset) -> Result<Self, Error> {
        Self { framing: preset.framing(), ..self }.with_switches_of(Some(preset))
    }

    /// Takes a preset's switches, sized for the present frames. With none, the default queues are scaled
    /// to the rate of the hosts' links.
    pub fn with_switches_of(mut self, preset: Option<Preset>) -> Result<Self, Error> {
        let (rate, queues, switches) = (self.topology.host_rate(), self.topology.queues, Switches::default());
        let switches = Switches { full_rate: Some(rate), mark_on_departure: preset.is_some(), ..switches };
        (self.topology.queues, self.switches) = match preset {
            None => (Queues::default().scaled((rate.as_gbps() / 100.0).max(0.25)), switches),
            Some(Preset::Htsim) => {
                let frame = self.framing.full() as usize;
                let product = self.network_rtt()?.0.div_ceil(rate.time_for(frame).0).max(4) as usize;
                let [capacity, mark_from, mark_all] =
                    [5, 1, 4].map(|fifths| (product * fifths).div_ceil(5) * frame);
                (Queues { capacity, mark_from, mark_all }, Switches { evict: true, ..switches })
            }
            Some(Preset::Conweave) => (
                Queues { mark_from: 100_000, mark_all: 400_000, ..queues },
                Switches { full_rate: None, shared_buffer: Some(9 << 20), mark_ramp: 0.2, ..switches },
            ),
        };
        Ok(self)
    }
}
