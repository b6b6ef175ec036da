//! The congestion window. A QP has one, and it answers only to congestion that all its paths share:
//! a run of marked feedback. Marks on some paths are for [`crate::paths`] to steer around.

use plait_wire::Ticks;

use crate::Settings;
use crate::delay::Sample;

/// The window counts 256ths of a full packet.
const PACKET: u32 = 256;
/// The smallest window.
const LEAST: u32 = PACKET / 16;
/// A packet's weight is its size in these parts of a full one.
const FULL_WEIGHT: u32 = 32;
/// The most that one feedback adds.
const STEP: u32 = PACKET / 8;
/// This many marks in a row mean shared congestion.
const RUN: u8 = 5;

#[derive(Clone, Debug, Default)]
pub(crate) struct Window {
    size: u32,
    /// Eight times the average weight of the packets sent.
    typical: u32,
    /// Marks still needed before congestion counts as shared.
    marks_to_go: u8,
}

impl Window {
    /// One mark is enough at first: a QP that joins an incast may hear nothing else.
    pub fn new(settings: &Settings) -> Self {
        Self { size: settings.window * PACKET, typical: 8 * FULL_WEIGHT, marks_to_go: 1 }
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
        let weight = (payload * FULL_WEIGHT / settings.mtu.bytes() + 1).min(FULL_WEIGHT);
        self.typical = self.typical - self.typical / 8 + weight;
    }

    /// Loss that comes with shared congestion takes a quarter off. Returns whether it did.
    pub fn resent(&mut self, settings: &Settings) -> bool {
        let shared = self.is_congested();
        if shared {
            self.resize(settings, self.size - self.size / 4);
        }
        shared
    }

    pub fn is_congested(&self) -> bool {
        self.marks_to_go == 0
    }

    /// For a timeout in shared congestion. It takes a new mark to explain the next timeout that way.
    pub fn collapse(&mut self) {
        (self.size, self.marks_to_go) = (LEAST, 1);
    }

    /// Returns whether shared congestion cut the window.
    pub fn answer(&mut self, settings: &Settings, sample: &Sample) -> bool {
        if sample.marked {
            self.marks_to_go = self.marks_to_go.saturating_sub(1);
        } else if !sample.probe {
            self.marks_to_go = RUN;
        }
        if sample.probe {
            return false;
        }
        let (size, shared) = (self.size, self.is_congested());
        let size = if shared {
            size - (size / 4).min(PACKET / 2)
        } else if sample.marked && size > settings.window * PACKET {
            size.saturating_sub(PACKET / 2)
        } else if !sample.marked && sample.delay < sample.base / 16 {
            size + STEP
        } else {
            // About two packets a round trip.
            size + ((2 * PACKET) >> (size / PACKET).max(1).ilog2()).min(STEP)
        };
        self.resize(settings, size);
        shared
    }

    /// Without marks the window may double, to cover long paths and packets that are lost but not yet missed.
    fn resize(&mut self, settings: &Settings, size: u32) {
        self.size = size.min(2 * settings.window * PACKET).max(LEAST);
    }
}
