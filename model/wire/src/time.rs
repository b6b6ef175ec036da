//! The engine's clock.

use std::ops::Add;

/// A duration on the engine's clock.
pub type Ticks = u32;

/// The length of a tick in nanoseconds, when the clock steps once a cycle at 250 MHz.
pub const TICK_NS: u32 = 4;

/// A reading of the engine's 24-bit clock, which wraps every 67 ms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Timestamp(u32);

impl Timestamp {
    /// Ticks from one wrap to the next.
    pub const PERIOD: Ticks = 1 << 24;

    /// The reading with the low 24 bits of `ticks`.
    pub const fn new(ticks: u32) -> Self {
        Self(ticks % Self::PERIOD)
    }

    /// The reading, below [`Timestamp::PERIOD`].
    pub const fn get(self) -> u32 {
        self.0
    }

    /// Ticks from `earlier` to this reading.
    pub const fn since(self, earlier: Self) -> Ticks {
        self.0.wrapping_sub(earlier.0) % Self::PERIOD
    }

    /// Whether this reading is `mark`, or up to half a period after it.
    pub const fn reached(self, mark: Self) -> bool {
        self.since(mark) < Self::PERIOD / 2
    }
}

impl Add<Ticks> for Timestamp {
    type Output = Self;

    fn add(self, ticks: Ticks) -> Self {
        Self::new(self.0.wrapping_add(ticks))
    }
}
