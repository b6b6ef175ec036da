//! When evidence of loss is believed: the rounds of the sweep, and trust in back-links.

use plait_wire::{Ticks, Timestamp};

use crate::delay::Sample;
use crate::{MAX_RTT, Settings};

/// What a needless resend adds to the doubt. A round takes one away, and two steps end the trust.
const DOUBT_STEP: u32 = 16;
const MAX_DOUBT: u32 = 255;

/// What one feedback allows.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Evidence {
    /// The packet answered was sent in this round, so what it reports holds for young PSNs too.
    pub current: bool,
    /// The paths keep order, so a back-link report means loss.
    pub links_trusted: bool,
    /// The packet was sent a margin after the round began: whatever was sent before has had its time.
    pub round_over: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Loss {
    round_start: Timestamp,
    /// The least and the greatest age of feedback in this round.
    fastest: Ticks,
    slowest: Ticks,
    /// The spread of earlier rounds, decaying.
    reordering: Ticks,
    /// Rises with needless resends and falls with rounds.
    doubt: u32,
}

impl Loss {
    pub fn new(settings: &Settings, now: Timestamp) -> Self {
        let (fastest, slowest) = (settings.base_rtt, settings.base_rtt);
        Self { round_start: now, fastest, slowest, ..Self::default() }
    }

    /// For the report of a trimmed packet. Those behind it on its path will report the same loss, and
    /// must not be believed about the resend; so the round begins again, with no sweep.
    pub fn restart_round(&mut self, now: Timestamp) {
        self.round_start = now;
    }

    /// `needless` says that the packet answered was a resend of a PSN that had arrived.
    pub fn weigh(
        &mut self,
        settings: &Settings,
        now: Timestamp,
        sample: &Sample,
        smoothed: Ticks,
        needless: bool,
    ) -> Evidence {
        let spread = self.slowest - self.fastest;
        // Past this limit, resending is cheaper than stalling on a full span.
        let limit = smoothed.max(settings.packet_time << (settings.span.max(4).ilog2() - 2));
        let margin = self.reordering.max(spread + sample.base / 4).min(limit);
        let round_age = now.since(self.round_start);
        let evidence = Evidence {
            current: round_age >= sample.age,
            links_trusted: self.doubt < 2 * DOUBT_STEP,
            round_over: round_age >= sample.age + margin,
        };
        let widest = self.reordering.max(spread);
        if evidence.round_over {
            (self.round_start, self.fastest, self.slowest) = (now, sample.age, sample.age);
            self.reordering = widest - widest / 4;
        } else if !sample.probe {
            self.fastest = self.fastest.min(sample.age);
            self.slowest = self.slowest.max(sample.age);
        }
        if needless {
            self.reordering = (widest + widest / 4).min(MAX_RTT);
            self.doubt = (self.doubt + DOUBT_STEP).min(MAX_DOUBT);
        } else if evidence.round_over {
            self.doubt = self.doubt.saturating_sub(1);
        }
        evidence
    }
}
