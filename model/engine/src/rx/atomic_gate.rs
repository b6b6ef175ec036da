//! Keeps atomics from crowding out other packets.
//!
//! An atomic holds up everything behind it for a DMA read, so they are let in one at a time. While packets
//! pile up, only one is carried out after each rest, and the others are told that the receiver is not ready.

use super::ARRIVALS;
use crate::Cycle;

/// A quarter of each queue; and long enough to clear what one atomic leaves behind at line rate.
const MANY_PACKETS: usize = ARRIVALS / 4;
const MANY_ROWS: usize = 256;
const REST: Cycle = 2048;

/// What to do with an atomic that is next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Welcome {
    #[default]
    Enter,
    Hold,
    Refuse,
}

#[derive(Debug, Default)]
pub(crate) struct AtomicGate {
    pub welcome: Welcome,
    /// Atomics between the receiver's entry and the placer's exit.
    inside: usize,
    rested_at: Cycle,
}

impl AtomicGate {
    /// Ends a cycle that began with this many packets waiting and rows claimed. An atomic may have `entered`
    /// the receiver in it, and one may have `left` the placer, having read memory or not.
    #[inline]
    pub fn tick(&mut self, now: Cycle, [packets, rows]: [usize; 2], entered: bool, left: Option<bool>) {
        let refuses = (packets > MANY_PACKETS || rows > MANY_ROWS) && now < self.rested_at;
        if left == Some(true) {
            self.rested_at = now + 1 + REST;
        }
        self.inside += usize::from(entered);
        self.welcome = match (refuses, self.inside) {
            (true, _) => Welcome::Refuse,
            (false, 0) => Welcome::Enter,
            (false, _) => Welcome::Hold,
        };
        self.inside -= usize::from(left.is_some());
    }
}
