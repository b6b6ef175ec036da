//! The congestion window. A QP has one, and it answers only to congestion that all its paths share:
//! a run of marked or delayed feedback. Trouble on some paths is for [`crate::paths`] to steer around.

use plait_wire::Ticks;

use crate::Settings;
use crate::delay::Sample;

/// The window counts 256ths of a full packet.
const PACKET: u32 = 256;
/// The smallest window.
const LEAST: u32 = PACKET / 16;
/// A window below this sees too few paths in a round trip to tell them apart, so every mark counts.
const SMALL: u32 = 16 * PACKET;
/// A packet's weight is its size in these parts of a full one.
const FULL_WEIGHT: u32 = 32;
/// How long a run means shared congestion: as a rule, and for a wary QP.
const RUN: u8 = 15;
const WARY_RUN: u8 = 8;
/// This many resends make a QP wary.
const WARY: u8 = 3;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Window {
    size: u32,
    /// Eight times the average weight of the packets sent.
    typical: u32,
    /// What the run still lacks before congestion counts as shared.
    run_to_go: u8,
    /// Resends since the paths were last calm, up to [`WARY`].
    trouble: u8,
    /// A deep cut has not brought the delay down, so it is taken for distance and only marks count.
    doubts_delay: bool,
}

impl Window {
    /// One mark is enough at first: a QP that joins an incast may hear nothing else.
    pub fn new(settings: &Settings) -> Self {
        Self { size: settings.window * PACKET, typical: 8 * FULL_WEIGHT, run_to_go: 1, ..Self::default() }
    }

    /// Whether another packet may join those `flying`.
    pub fn admits(&self, flying: u32) -> bool {
        flying == 0 || (flying + 1) * (self.typical / 8) <= self.size / (PACKET / FULL_WEIGHT)
    }

    /// How long to wait after each packet, which is how a window below one packet is kept.
    pub fn pause(&self, smoothed: Ticks) -> Ticks {
        if self.size >= PACKET {
            0
        } else {
            smoothed << ((PACKET / 2).ilog2() - self.size.max(LEAST).ilog2())
        }
    }

    pub fn sent(&mut self, settings: &Settings, payload: u32) {
        let weight = (((payload * FULL_WEIGHT) >> settings.mtu.bytes().ilog2()) + 1).min(FULL_WEIGHT);
        self.typical = self.typical - self.typical / 8 + weight;
    }

    /// Loss that comes with shared congestion takes a quarter off, up to four packets. Returns whether it did.
    pub fn resent(&mut self, settings: &Settings) -> bool {
        let shared = self.is_congested();
        if shared {
            self.resize(settings, self.size - (self.size / 4).min(4 * PACKET));
        }
        self.trouble = (self.trouble + 1).min(WARY);
        shared
    }

    pub fn is_congested(&self) -> bool {
        self.run_to_go == 0
    }

    /// For a timeout in shared congestion. It takes a new mark to explain the next timeout that way.
    pub fn collapse(&mut self) {
        (self.size, self.run_to_go) = (LEAST, 1);
    }

    /// Returns whether shared congestion cut the window.
    #[inline]
    pub fn answer(&mut self, settings: &Settings, sample: &Sample) -> bool {
        let Sample { delay, mean, base, marked, probe, .. } = *sample;
        let (size, start, wary) = (self.size, settings.window * PACKET, self.trouble == WARY);
        let run = match size {
            ..SMALL => 1,
            _ if wary => WARY_RUN,
            _ => RUN,
        };
        if marked || (delay > base && !self.doubts_delay) {
            self.run_to_go = self.run_to_go.min(run).saturating_sub(1);
        } else if !probe {
            self.run_to_go = run;
        }
        if probe {
            return false;
        }
        let (shared, calm, settled) = (self.is_congested(), !marked && delay < base / 16, mean < base / 4);
        self.doubts_delay = size <= start / 8 * 3 || (self.doubts_delay && !settled);
        if shared && marked {
            self.trouble = WARY;
        } else if calm && settled {
            self.trouble = 0;
        }
        let each_round_trip = |gain: u32| (gain >> (size / PACKET).max(1).ilog2()).min(PACKET / 4);
        let size = if shared {
            size - (size / 8).min(PACKET)
        } else if marked && size > if wary { start / 4 * 3 } else { start } {
            size.saturating_sub(PACKET / 2)
        } else if calm {
            size + PACKET / 8
        } else {
            // Many small windows at one bottleneck grow fairly only if they grow slowly.
            size + each_round_trip(if wary && size < SMALL { PACKET / 4 } else { 2 * PACKET })
        };
        self.resize(settings, size);
        shared
    }

    /// Without marks the window may grow by half, to cover long paths and losses that are not yet missed.
    fn resize(&mut self, settings: &Settings, size: u32) {
        self.size = size.min(settings.window * PACKET / 2 * 3).max(LEAST);
    }
}
