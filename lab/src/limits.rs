//! What is too large to be simulated.

use plait_fabric::Time;
use plait_fabric::sim::{Setup, Workload};

use crate::{Error, Experiment};

impl Experiment {
    /// The most packets that a run may have to deliver, which takes hours.
    pub const MAX_PACKETS: u64 = 10_000_000_000;
    /// The longest time that a setting may name.
    pub const MAX_TIME: Time = Workload::MAX_START;
    /// The longest DMA read.
    pub const MAX_DMA_LATENCY: Time = Time::from_us(100);

    pub(crate) fn check_times(&self) -> Result<(), Error> {
        let failures = self.fail_link.iter().map(|failure| ("fail-link", failure.at));
        let mut times = failures.chain([("warmup", self.warmup), ("until", self.until.unwrap_or_default())]);
        if let Some((name, _)) = times.find(|&(_, time)| time > Self::MAX_TIME) {
            Err(Error::setting(name, "the limit is 100,000 s"))
        } else if self.dma_latency > Self::MAX_DMA_LATENCY {
            Err(Error::setting("dma-latency", "the limit is 100 us"))
        } else if self.until == Some(Time::ZERO) {
            Err(Error::setting("until", "it must be over 0"))
        } else {
            Ok(())
        }
    }

    /// Refuses traffic of too many packets, unless the time limit keeps the hosts from sending them.
    pub(crate) fn check_packets(&self, setup: &Setup, workload: &Workload) -> Result<(), Error> {
        let Setup { topology, framing, .. } = setup;
        let packets = workload.flows.iter().map(|flow| flow.size.div_ceil(framing.mtu.into()) as f64);
        let packet_time = topology.host_rate().time_for(framing.full() as usize);
        let senders = topology.hosts().min(workload.flows.len());
        let in_time = |until: Time| senders as f64 * until.as_us() / packet_time.as_us();
        let packets = packets.sum::<f64>().min(self.until.map_or(f64::INFINITY, in_time));
        if packets <= Self::MAX_PACKETS as f64 {
            return Ok(());
        }
        let excess = format!("{packets:.1e} packets, and the limit is {:e}", Self::MAX_PACKETS);
        Err(match self.until {
            Some(_) => Error::setting("until", format!("in that time the hosts could send {excess}")),
            None => {
                let reason = format!("the traffic has {excess}; --until TIME stops a run early");
                Error::setting(self.traffic.names()[1], reason)
            }
        })
    }
}
