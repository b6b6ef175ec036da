//! What lies behind the transmit tap: Corundum's frame FIFO, a 100 Gb/s MAC and a cable.

use std::collections::VecDeque;

use plait_wire::LINE_OVERHEAD;

use super::pins::Pins;
use super::pop_if;
use super::stream::Frame;

const FIFO_BYTES: u64 = 32 << 10;
/// 100 Gb/s at 250 MHz.
const BYTES_PER_CYCLE: u64 = 50;
pub const CABLE_CYCLES: u64 = 250;
const SHORTEST_FRAME: usize = 60;
const COMPLETIONS: &str = "s_axis_if_tx_cpl_";

/// The MAC's word that a frame has left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Receipt {
    pub tag: u16,
    pub time: u128,
}

#[derive(Default)]
pub struct Line {
    /// When the line will have carried every whole frame that it has been given, in byte times.
    free_at: u64,
    /// Each with the cycle in which it has arrived, or in which its frame has left.
    frames: VecDeque<(u64, Vec<u8>)>,
    receipts: VecDeque<(u64, Receipt)>,
    is_offering: bool,
}

impl Line {
    pub fn has_room(&self, now: u64) -> bool {
        self.free_at < now * BYTES_PER_CYCLE + FIFO_BYTES
    }

    /// Takes a whole frame. Returns the receipt that it will give for it.
    pub fn send(&mut self, now: u64, Frame { mut bytes, sidebands: [.., user] }: Frame) -> Receipt {
        bytes.resize(bytes.len().max(SHORTEST_FRAME), 0);
        self.free_at = self.free_at.max(now * BYTES_PER_CYCLE) + (bytes.len() + LINE_OVERHEAD) as u64;
        let left = self.free_at.div_ceil(BYTES_PER_CYCLE);
        let receipt = Receipt { tag: (user >> 1) as u16, time: u128::from(left) << 64 | u128::from(!left) };
        self.frames.push_back((left + CABLE_CYCLES, bytes));
        self.receipts.push_back((left, receipt));
        receipt
    }

    pub fn arrival(&mut self, now: u64) -> Option<Vec<u8>> {
        pop_if(&mut self.frames, |(at, _)| *at <= now).map(|(_, bytes)| bytes)
    }

    pub fn drive(&mut self, pins: &mut Pins) {
        let now = pins.design.cycle();
        let receipt =
            self.receipts.front().filter(|(at, _)| self.is_offering || (*at <= now && pins.allows()));
        self.is_offering = receipt.is_some();
        pins.set([COMPLETIONS, "valid"], self.is_offering);
        if let Some((_, Receipt { tag, time })) = receipt {
            pins.set([COMPLETIONS, "tag"], *tag);
            pins.set_bytes([COMPLETIONS, "ts"], &time.to_le_bytes());
        }
    }

    pub fn observe(&mut self, pins: &Pins) {
        if self.is_offering && pins.is_set([COMPLETIONS, "ready"]) {
            self.is_offering = false;
            self.receipts.pop_front();
        }
    }
}
