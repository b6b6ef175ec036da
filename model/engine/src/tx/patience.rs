//! Bounds the wait under a fixed priority.
//!
//! A source is overdue once it has been passed over in [`LIMIT`] cycles in which it was able to go. Whenever it
//! is able again, only overdue sources may go. Nobody else becomes overdue meanwhile, so the last of them goes too.

use crate::Cycle;

const LIMIT: u8 = 63;

/// A bit for each source.
pub(super) type Sources = u16;

#[derive(Debug, Default)]
pub(super) struct Patience {
    passed: [u8; Sources::BITS as usize],
    /// With the cycle in which they have the right of way.
    overdue: (Cycle, Sources),
}

impl Patience {
    /// Takes the sources that wait and are able to go, and returns those that may. It need not be called in a
    /// cycle that has none.
    #[inline]
    pub fn judge(&mut self, now: Cycle, able: Sources) -> Sources {
        let overdue = if self.overdue.0 == now { self.overdue.1 } else { 0 };
        self.overdue = (now + 1, 0);
        for source in each(able) {
            if self.passed[source] == LIMIT {
                self.overdue.1 |= 1 << source;
            } else if overdue == 0 {
                self.passed[source] += 1;
            }
        }
        if overdue == 0 { able } else { able & overdue }
    }

    pub fn has_gone(&mut self, source: usize) {
        self.passed[source] = 0;
    }
}

/// From the lowest.
pub(super) fn each(mut sources: Sources) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (sources != 0).then(|| sources.trailing_zeros() as usize);
        sources &= sources.wrapping_sub(1);
        lowest
    })
}
