//! Packet sequence numbers.

use std::fmt;
use std::ops::{Add, Sub};

/// A 24-bit packet sequence number. Arithmetic wraps, so PSNs have distances but no order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Psn(u32);

impl Psn {
    /// How many PSNs there are.
    pub const SPACE: u32 = 1 << 24;

    /// The PSN with the low 24 bits of `value`.
    pub const fn new(value: u32) -> Self {
        Self(value % Self::SPACE)
    }

    /// The number, below [`Psn::SPACE`].
    pub const fn get(self) -> u32 {
        self.0
    }

    /// Steps forward from `base` to this PSN. A PSN just behind `base` is almost a whole lap ahead.
    pub const fn ahead_of(self, base: Self) -> u32 {
        self.0.wrapping_sub(base.0) % Self::SPACE
    }

    /// Whether this PSN lies in the half of the space that precedes `other`.
    pub const fn is_before(self, other: Self) -> bool {
        self.ahead_of(other) >= Self::SPACE / 2
    }
}

impl Add<u32> for Psn {
    type Output = Self;

    fn add(self, steps: u32) -> Self {
        Self::new(self.0.wrapping_add(steps))
    }
}

impl Sub<u32> for Psn {
    type Output = Self;

    fn sub(self, steps: u32) -> Self {
        Self::new(self.0.wrapping_sub(steps))
    }
}

impl fmt::Display for Psn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#08x}", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distance_and_order_hold_across_the_wrap() {
        let (last, first) = (Psn::new(0xff_ffff), Psn::new(0));
        assert_eq!(last + 1, first);
        assert_eq!(first - 1, last);
        assert_eq!((first + 2).ahead_of(last), 3);
        assert!(last.is_before(first));
        assert!(!first.is_before(last));
        assert!(!first.is_before(first));
    }
}
