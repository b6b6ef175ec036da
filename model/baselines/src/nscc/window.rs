//! NSCC itself: the congestion window, from ECN marks and queueing delay.
//!
//! Windows are in bytes, and delays in picoseconds.

use plait_fabric::Time;
use plait_fabric::sim::FlowInfo;

/// The gains are given for a network of 100 Gb/s with a round trip of 12 µs, and scale from there.
const REFERENCE_RTT: f64 = 12e6;
const REFERENCE_PRODUCT: f64 = 150_000.0;
/// The largest window, in bandwidth-delay products.
const HEADROOM: f64 = 1.5;
/// Below this delay the network counts as idle.
const CALM: f64 = 1e6;
const DECREASE_GAIN: f64 = 0.8;
const AVERAGING: f64 = 0.0125;
/// Increases are applied after this many packets, or after a round trip.
const ADJUSTMENT_PACKETS: f64 = 8.0;
/// Quick adapt needs a trim or this many times the target delay, and this little of the largest window.
const QUICK_DELAY: f64 = 4.0;
const QUICK_GATE: f64 = 1.0 / 8.0;

#[derive(Debug)]
pub(super) struct Window {
    size: f64,
    /// A full packet, which is the least window, and its payload.
    frame: f64,
    payload: f64,
    /// Bytes in a picosecond.
    rate: f64,
    /// The network's bandwidth-delay product over the reference's.
    scale: f64,
    network_rtt: Time,
    base_rtt: Time,
    target: Time,
    average_delay: f64,

    /// The increase that has accrued, times the window, and the bytes that earned it.
    accrued: f64,
    received: f64,
    adjusted_at: Time,
    decreased_at: Time,
    /// Bytes acknowledged since the delay was last above [`CALM`].
    calm_bytes: f64,
    is_fast: bool,

    /// Quick adapt: the end of its period, and the bytes acknowledged in that.
    period_end: Option<Time>,
    achieved: f64,
    was_trimmed: bool,
    /// Marks are stale until this many more bytes are accounted for.
    to_ignore: f64,
}

impl Window {
    pub fn new(flow: &FlowInfo, trims: bool, now: Time) -> Self {
        let (rtt, rate) = (flow.network_rtt + flow.host_delay, flow.rate.0 as f64 / 8e12);
        let mut window = Self {
            size: f64::MAX,
            frame: flow.framing.full().into(),
            payload: flow.framing.mtu.into(),
            rate,
            scale: rate * rtt.0 as f64 / REFERENCE_PRODUCT,
            network_rtt: rtt,
            base_rtt: rtt,
            target: if trims { Time(rtt.0 * 3 / 4) } else { rtt },
            average_delay: 0.0,
            accrued: 0.0,
            received: 0.0,
            adjusted_at: now,
            decreased_at: now,
            calm_bytes: 0.0,
            is_fast: false,
            period_end: None,
            achieved: 0.0,
            was_trimmed: false,
            to_ignore: 0.0,
        };
        window.resize(window.size);
        window
    }

    pub fn size(&self) -> f64 {
        self.size
    }

    pub fn largest(&self) -> f64 {
        HEADROOM * self.rate * self.base_rtt.0 as f64
    }

    pub fn base_rtt(&self) -> Time {
        self.base_rtt
    }

    pub fn target(&self) -> Time {
        self.target
    }

    pub fn average_delay(&self) -> Time {
        Time(self.average_delay as u64)
    }

    /// Takes note of a data packet's round trip.
    pub fn lower_base(&mut self, rtt: Time) {
        self.base_rtt = self.base_rtt.min(rtt);
    }

    /// Averages in a round trip, and returns its queueing delay. A long one without a mark counts little:
    /// it tells of a queue that has drained.
    pub fn sample(&mut self, rtt: Time, is_marked: bool) -> Time {
        let delay = Time(rtt.0.saturating_sub(self.base_rtt.0));
        let counted = if !is_marked && delay > self.target { self.base_rtt.0 / 4 } else { delay.0 };
        self.average_delay += AVERAGING * (counted as f64 - self.average_delay);
        delay
    }

    /// An acknowledgement has reported this many new bytes.
    pub fn ack(&mut self, now: Time, bytes: f64, is_marked: bool, delay: Time, in_flight: f64) {
        self.achieved += bytes;
        self.received += bytes;
        self.to_ignore -= bytes;
        let (delay, target) = (delay.0 as f64, self.target.0 as f64);
        if self.adapts_quickly(now, is_marked, delay > QUICK_DELAY * target, in_flight) {
            return;
        }
        match (is_marked, delay < target) {
            (false, false) => self.accrued += 5.0 * self.payload * self.scale * bytes,
            (false, true) => self.increase(bytes, delay),
            (true, false) => self.decrease(now),
            (true, true) => {}
        }
        self.resize(self.size);
        let elapsed = now - self.adjusted_at;
        if self.received > ADJUSTMENT_PACKETS * self.frame || elapsed > self.network_rtt {
            let mut step = self.accrued / self.size;
            if elapsed >= self.network_rtt {
                step += 0.15 * self.payload * self.scale;
                self.adjusted_at = now;
            }
            self.resize(self.size + step);
            (self.accrued, self.received) = (0.0, 0.0);
        }
    }

    /// A packet of this size was trimmed, so it met a queue about one round trip long.
    pub fn trim(&mut self, now: Time, bytes: f64, in_flight: f64) {
        self.to_ignore -= bytes;
        self.sample(self.base_rtt + self.network_rtt, true);
        self.was_trimmed = true;
        if !self.adapts_quickly(now, true, true, in_flight) {
            self.lose(bytes);
        }
    }

    pub fn lose(&mut self, bytes: f64) {
        self.resize(self.size - bytes);
    }

    /// Under heavy congestion, sets the window to what got through in the last period. Returns whether it
    /// did, or is still waiting for that to take effect.
    fn adapts_quickly(&mut self, now: Time, is_marked: bool, is_severe: bool, in_flight: f64) -> bool {
        let mut adapts = is_marked && self.to_ignore > 0.0;
        if !adapts && self.period_end.is_none_or(|end| now > end) {
            adapts = self.period_end.is_some()
                && (self.was_trimmed || is_severe)
                && self.achieved < QUICK_GATE * self.largest();
            if adapts {
                self.resize(self.achieved);
                (self.to_ignore, self.was_trimmed) = (in_flight, false);
            }
            (self.achieved, self.period_end) = (0.0, Some(now + self.base_rtt + self.target));
        }
        if adapts {
            (self.accrued, self.received) = (0.0, 0.0);
        }
        adapts
    }

    /// In proportion to the distance from the target, or fast after a whole window of calm.
    fn increase(&mut self, bytes: f64, delay: f64) {
        self.calm_bytes = if delay < CALM { self.calm_bytes + bytes } else { 0.0 };
        self.is_fast = delay < CALM && (self.is_fast || self.calm_bytes > self.size);
        if self.is_fast {
            self.size += 0.25 * self.scale * bytes;
        } else {
            self.accrued +=
                4.0 * self.payload * self.scale * bytes * (self.target.0 as f64 - delay) / REFERENCE_RTT;
        }
    }

    fn decrease(&mut self, now: Time) {
        (self.is_fast, self.calm_bytes) = (false, 0.0);
        let excess = self.average_delay - self.target.0 as f64;
        if excess > 0.0 && now - self.decreased_at > self.base_rtt {
            self.size *= (1.0 - DECREASE_GAIN * excess / self.average_delay).max(0.5);
            self.decreased_at = now;
        }
    }

    fn resize(&mut self, size: f64) {
        self.size = size.min(self.largest()).max(self.frame);
    }
}
