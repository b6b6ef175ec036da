//! The sender's timers. Each counts down, so none is upset when the clock wraps under an idle QP.

use plait_wire::Ticks;

use crate::{RNR_FOREVER, Settings};

/// A probe waits at most 2 to this power times its usual time.
const MAX_BACKOFF: u32 = 4;
/// As far ahead as an alarm can be set. A longer wait takes several.
const LONGEST_ALARM: Ticks = (1 << 23) - 1;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Timers {
    /// Until no data may be sent: pacing below one packet a round trip, or a receiver that is not ready.
    pause: Ticks,
    /// The pause is for the receiver.
    not_ready: bool,
    probe: Ticks,
    backoff: u32,
    timeout: Ticks,
    retries: u8,
    rnr_retries: u8,
}

impl Timers {
    pub fn elapse(&mut self, ticks: Ticks) {
        self.pause = self.pause.saturating_sub(ticks);
        self.probe = self.probe.saturating_sub(ticks);
        if !self.not_ready {
            self.timeout = self.timeout.saturating_sub(ticks);
        }
        self.not_ready &= self.pause > 0;
    }

    pub fn paused(&self) -> bool {
        self.pause > 0
    }

    pub fn waiting_for_receiver(&self) -> bool {
        self.not_ready
    }

    pub fn pause(&mut self, ticks: Ticks) {
        self.pause = ticks;
    }

    /// Data was sent: probe if it goes unanswered for half as long again as usual.
    pub fn restart_probe(&mut self, smoothed: Ticks) {
        (self.probe, self.backoff) = (smoothed + smoothed / 2, 0);
    }

    /// Unmarked feedback has arrived, so probes need not back off.
    pub fn heard(&mut self) {
        self.backoff = 0;
    }

    /// The cumulative PSN has moved, or a QP with nothing outstanding has sent.
    pub fn progress(&mut self, settings: &Settings) {
        (self.timeout, self.retries, self.rnr_retries) = (settings.timeout, 0, 0);
    }

    /// The receiver was not ready for a packet; `oldest` if it is the one at the cumulative PSN.
    /// Returns whether the QP survives.
    pub fn refused(&mut self, settings: &Settings, delay: Ticks, oldest: bool) -> bool {
        let survives = !oldest || settings.rnr_limit == RNR_FOREVER || self.rnr_retries < settings.rnr_limit;
        (self.pause, self.not_ready) = (delay, true);
        if oldest {
            (self.timeout, self.retries) = (settings.timeout, 0);
            self.rnr_retries = (self.rnr_retries + 1).min(RNR_FOREVER);
        }
        survives
    }

    /// Whether it is time to probe. If so, the next wait is longer.
    pub fn take_probe(&mut self, smoothed: Ticks) -> bool {
        let due = self.probe == 0;
        if due {
            self.backoff = (self.backoff + 1).min(MAX_BACKOFF);
            self.probe = smoothed << self.backoff;
        }
        due
    }

    /// If the timeout has expired: whether the QP survives it. One in congestion is not counted.
    pub fn take_timeout(&mut self, settings: &Settings, congested: bool) -> Option<bool> {
        (self.timeout == 0).then(|| {
            self.timeout = settings.timeout;
            self.retries += u8::from(!congested);
            self.retries <= settings.retry_limit
        })
    }

    /// How long until something expires, for a QP with packets `outstanding`, of which some are `flying`.
    pub fn next(&self, outstanding: bool, flying: bool) -> Option<Ticks> {
        let running = [
            (self.paused(), self.pause),
            (flying, self.probe),
            (outstanding && !self.not_ready, self.timeout),
        ];
        running.into_iter().filter_map(|(runs, ticks)| runs.then_some(ticks.min(LONGEST_ALARM))).min()
    }
}
