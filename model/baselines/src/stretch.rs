//! Fits published timers to networks that are slower or longer than their authors' were.

use plait_fabric::sim::{FlowInfo, Setup};
use plait_fabric::{Rate, Time};

/// The slowest links and the longest round trip with which the published timers are left as they are.
const SLOWEST: Rate = Rate::from_gbps(40);
const LONGEST: Time = Time::from_us(25);
/// No timer is stretched past this time and this many round trips more, so that a sender tries many times
/// before the simulator takes it for stuck.
const CEILING: (Time, u64) = (Time::from_us(10_000), 8);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Stretch {
    factor: f64,
    ceiling: Time,
}

impl Stretch {
    pub fn for_flow(flow: &FlowInfo) -> Self {
        Self::new(flow.rate, flow.network_rtt + flow.host_delay)
    }

    /// A topology that has no round trip is one that the simulator refuses.
    pub fn for_network(setup: &Setup) -> Self {
        Self::new(setup.topology.host_rate(), setup.network_rtt().unwrap_or_default())
    }

    fn new(rate: Rate, round_trip: Time) -> Self {
        let factor = (SLOWEST.as_gbps() / rate.as_gbps()).max(round_trip.as_us() / LONGEST.as_us());
        Self { factor: factor.max(1.0), ceiling: CEILING.0 + round_trip * CEILING.1 }
    }

    pub fn ceiling(self) -> Time {
        self.ceiling
    }

    pub fn of(self, published: Time) -> Time {
        Time((published.0 as f64 * self.factor) as u64).min(self.ceiling)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timers_grow_only_on_slower_or_longer_networks_and_not_without_bound() {
        let stretched = |gbps, round_trip| {
            Stretch::new(Rate::from_gbps(gbps), Time::from_us(round_trip)).of(Time::from_us(400)).as_us()
        };
        assert_eq!([stretched(400, 1), stretched(40, 25)], [400.0; 2]);
        assert_eq!([stretched(10, 25), stretched(100, 100)], [1600.0; 2]);
        assert_eq!(stretched(1, 100), 10_800.0);
    }
}
