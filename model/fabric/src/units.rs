//! Simulated time and link rates.

use std::ops::{Add, AddAssign, Mul, Sub};

use plait_wire::{TICK_NS, Ticks, Timestamp};

/// A simulated instant or duration, in picoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub u64);

impl Time {
    /// The start of a simulation.
    pub const ZERO: Self = Self(0);
    /// Later than any event.
    pub const NEVER: Self = Self(u64::MAX);
    /// One clock cycle at 250 MHz, which is also one tick of the engine's clock.
    pub const CYCLE: Self = Self::from_ns(TICK_NS as u64);

    /// This many nanoseconds.
    pub const fn from_ns(ns: u64) -> Self {
        Self(ns * 1000)
    }

    /// This many microseconds.
    pub const fn from_us(us: u64) -> Self {
        Self::from_ns(us * 1000)
    }

    /// In microseconds.
    pub fn as_us(self) -> f64 {
        self.0 as f64 / 1e6
    }

    /// In clock cycles, rounded down.
    pub const fn cycles(self) -> u64 {
        self.0 / Self::CYCLE.0
    }

    /// Rounded up to a whole number of cycles. A simulation can be stopped at such times with no effect on
    /// the order of its events.
    pub const fn next_edge(self) -> Self {
        Self(self.0.next_multiple_of(Self::CYCLE.0))
    }

    /// As a duration on the engine's clock, rounded up.
    pub fn ticks(self) -> Ticks {
        Ticks::try_from(self.0.div_ceil(Self::CYCLE.0)).unwrap_or(Ticks::MAX)
    }

    /// What an engine's clock that started at zero reads at this instant.
    pub const fn timestamp(self) -> Timestamp {
        Timestamp::new(self.cycles() as u32)
    }
}

impl Add for Time {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl AddAssign for Time {
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

impl Sub for Time {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl Mul<u64> for Time {
    type Output = Self;

    fn mul(self, factor: u64) -> Self {
        Self(self.0 * factor)
    }
}

/// The rate of a link, in bits per second. It must not be zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Rate(pub u64);

impl Rate {
    /// The rate of a host's link, 100 Gb/s.
    pub const LINE: Self = Self::from_gbps(100);

    /// This many gigabits per second.
    pub const fn from_gbps(gbps: u64) -> Self {
        Self(gbps * 1_000_000_000)
    }

    /// In gigabits per second.
    pub fn as_gbps(self) -> f64 {
        self.0 as f64 / 1e9
    }

    /// How long a frame takes that occupies `bytes` byte times, at most two million.
    pub const fn time_for(self, bytes: usize) -> Time {
        Time((bytes as u64 * 8_000_000_000_000).div_ceil(self.0))
    }
}

/// A rate, kept so that the usual ones need no division.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Pace {
    /// Each byte takes this many whole picoseconds.
    Even(u64),
    Odd(Rate),
}

impl Pace {
    pub fn new(rate: Rate) -> Self {
        let Time(byte) = rate.time_for(1);
        if byte * rate.0 == 8_000_000_000_000 { Self::Even(byte) } else { Self::Odd(rate) }
    }

    /// As [`Rate::time_for`], for any number of bytes.
    #[inline]
    pub fn time_for(self, bytes: u32) -> Time {
        Time(match self {
            Self::Even(byte) => byte * u64::from(bytes),
            Self::Odd(rate) => (u128::from(bytes) * 8_000_000_000_000).div_ceil(rate.0.into()) as u64,
        })
    }
}
