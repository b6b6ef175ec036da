//! SLEEK: finding losses without trimming, from the count of packets out of order and with probes.

use plait_fabric::Time;

use super::scoreboard::Scoreboard;
use super::window::Window;

/// Recovery starts when this many windows are out of order, and at least this many packets.
const DISORDER: (f64, f64) = (1.5, 5.0);
/// Base round trips of silence before the first probe, and between later ones.
const FIRST_PROBE: u64 = 3;
const NEXT_PROBE: u64 = 5;

#[derive(Debug, Default)]
pub(super) struct Sleek {
    /// Recovery lasts until every packet before this has arrived.
    recovery_end: Option<u64>,
    /// It has dealt with the packets before this.
    cursor: u64,
    pub probe_due: Option<Time>,
    /// The last probe's number, and when it left.
    probe: (u64, Time),
}

impl Sleek {
    pub fn is_recovering(&self) -> bool {
        self.recovery_end.is_some()
    }

    /// Starts the wait for the next probe afresh.
    pub fn postpone(&mut self, now: Time, window: &Window, has_more: bool) {
        let base = window.base_rtt();
        self.probe_due = Some(now + if has_more { base * FIRST_PROBE } else { base + window.target() });
    }

    /// A probe leaves. Returns its number.
    pub fn probe(&mut self, now: Time, window: &Window) -> u64 {
        self.probe = (self.probe.0 + 1, now);
        self.probe_due = Some(now + window.base_rtt() * NEXT_PROBE);
        self.probe.0
    }

    /// When a probe left, if it is the last.
    pub fn probed_at(&self, number: u64) -> Option<Time> {
        (self.probe.0 == number).then_some(self.probe.1)
    }

    /// A probe met no queue, so whatever is still missing is lost.
    pub fn restart(&mut self, scoreboard: &Scoreboard) {
        (self.recovery_end, self.cursor) = (Some(scoreboard.next()), scoreboard.oldest());
    }

    /// In recovery, gives up once on each packet within a window of the first missing one.
    pub fn detect(&mut self, out_of_order: u64, payload: f64, window: &Window, scoreboard: &mut Scoreboard) {
        self.recovery_end.take_if(|end| scoreboard.oldest() >= *end);
        let threshold = ((DISORDER.0 * window.size()).min(window.largest()) / payload).max(DISORDER.1);
        if !self.is_recovering() && out_of_order >= threshold as u64 && scoreboard.first_lost().is_none() {
            self.recovery_end = Some(scoreboard.next());
        }
        let Some(end) = self.recovery_end else { return };
        let end = end.min(scoreboard.oldest() + (window.size() / payload) as u64);
        (self.cursor.max(scoreboard.oldest())..end).for_each(|psn| scoreboard.lose(psn));
        self.cursor = self.cursor.max(end);
    }
}
