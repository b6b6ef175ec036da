//! What is too large to be simulated.

use plait_fabric::Time;
use plait_fabric::sim::{Setup, Start, Workload};

use crate::{Error, Experiment, Traffic};

impl Experiment {
    /// The most packets that a run may have to deliver, which takes hours.
    pub const MAX_PACKETS: u64 = 10_000_000_000;
    /// The most flows that may start with the first. Each takes over a kilobyte while it runs.
    pub const MAX_AT_ONCE: usize = 5_000_000;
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

    /// Refuses Poisson traffic from its mean, as drawing millions of flows would take seconds.
    pub(crate) fn check_load(&self, setup: &Setup) -> Result<(), Error> {
        let Traffic::Poisson { load: load @ ..=1.0, duration, .. } = self.traffic else { return Ok(()) };
        let Setup { topology, framing, .. } = setup;
        let bytes = load * topology.capacity_gbps() * duration.as_us() * 1e3 / 8.0;
        self.check_packets(setup, bytes / f64::from(framing.mtu), topology.hosts())
    }

    pub(crate) fn check_flows(&self, setup: &Setup, workload: &Workload) -> Result<(), Error> {
        let (flows, first) = (&workload.flows, Start::At(workload.first_start()));
        let at_once = flows.iter().filter(|flow| flow.start == first).count();
        if at_once > Self::MAX_AT_ONCE {
            let reason = format!("{at_once} flows start at once, over the limit of {}", Self::MAX_AT_ONCE);
            return Err(Error::setting(self.traffic.names()[0], reason));
        }
        let packets = flows.iter().map(|flow| flow.size.div_ceil(setup.framing.mtu.into()) as f64).sum();
        self.check_packets(setup, packets, setup.topology.hosts().min(flows.len()))
    }

    /// Refuses too many packets, unless the time limit keeps their senders from sending them.
    fn check_packets(&self, setup: &Setup, packets: f64, senders: usize) -> Result<(), Error> {
        let packet_time = setup.topology.host_rate().time_for(setup.framing.full() as usize);
        let in_time = |until: Time| senders as f64 * until.as_us() / packet_time.as_us();
        let packets = packets.min(self.until.map_or(f64::INFINITY, in_time));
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
