//! How far past the cumulative PSN the sender may go.
//!
//! Up to the receiver's bitmap nothing can overflow it. Beyond, the sender bets that its paths stay close
//! together: it stops betting when they drift apart, and takes it up again slowly.

use crate::Settings;

/// The reach counts 16ths of a PSN, and gains one with each feedback.
const PARTS: u32 = 16;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Reach(u32);

impl Reach {
    pub fn new(settings: &Settings) -> Self {
        Self(settings.span * PARTS)
    }

    /// Whether the PSN this far past the cumulative one may be sent.
    pub fn covers(&self, at: u32) -> bool {
        at < self.0 / PARTS
    }

    /// The bitmap was `strained` if the packet overflowed it, or was late.
    pub fn answer(&mut self, settings: &Settings, strained: bool) {
        self.0 = if strained { settings.bitmap * PARTS } else { self.0 + 1 }.min(settings.span * PARTS);
    }
}
