//! What feedback says about time: the base round trip, and the queueing delay on top of it.

use plait_wire::{SizeClass, Stamp, Ticks, Timestamp};

use crate::{MAX_RTT, Settings};

/// Fraction bits of the averages.
const FRACTION: u32 = 5;

/// One feedback's measurements, beside the QP's averages from before it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sample {
    /// From the decision to send until now, with the time inside the NICs.
    pub age: Ticks,
    /// The round trip on the path, less the base.
    pub delay: Ticks,
    /// The QP's average of `delay`.
    pub mean: Ticks,
    pub base: Ticks,
    pub marked: bool,
    pub probe: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Delay {
    base: Ticks,
    /// The average age, with weight 1/8.
    smoothed: u32,
    /// The average delay, with weight 1/32.
    mean: u32,
}

impl Delay {
    pub fn new(settings: &Settings) -> Self {
        let base = settings.base_rtt;
        Self { base, smoothed: (base + base / 4).min(MAX_RTT) << FRACTION, mean: 0 }
    }

    /// How long feedback usually takes.
    pub fn smoothed(&self) -> Ticks {
        self.smoothed >> FRACTION
    }

    pub fn measure(
        &mut self,
        settings: &Settings,
        now: Timestamp,
        stamp: &Stamp,
        size: SizeClass,
        marked: bool,
    ) -> Sample {
        let age = now.since(stamp.sent).min(MAX_RTT);
        let rtt = age.saturating_sub(stamp.held.into());
        // Each store-and-forward hop passes a short packet sooner than a full one. Three hops are assumed.
        let head_start = match size {
            SizeClass::Full => 0,
            SizeClass::Long => settings.packet_time,
            SizeClass::Short | SizeClass::Probe => 3 * settings.packet_time,
        };
        let delay = (rtt + head_start).saturating_sub(self.base).min(MAX_RTT);
        let probe = size == SizeClass::Probe;
        let sample = Sample { age, delay, mean: self.mean >> FRACTION, base: self.base, marked, probe };
        if !probe {
            // One very slow path must not drag the mean up to where it looks ordinary.
            self.mean = self.mean - sample.mean + delay.min(sample.mean + 2 * self.base);
            self.smoothed = self.smoothed - self.smoothed / 8 + (age << (FRACTION - 3));
        }
        if size == SizeClass::Full {
            self.base = self.base.min(rtt);
        }
        sample
    }
}
