//! The two ends of a stream of interface 0.

use std::collections::VecDeque;

use super::pins::Pins;
use super::pop_if;

const BEAT: usize = 64;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frame {
    pub bytes: Vec<u8>,
    /// `tid`, `tdest` and `tuser`.
    pub sidebands: [u128; 3],
}

const SIDEBANDS: [&str; 3] = ["tid", "tdest", "tuser"];
pub const TX_SIDEBAND_BITS: [usize; 3] = [13, 4, 17];
pub const RX_SIDEBAND_BITS: [usize; 3] = [1, 9, 97];

pub struct Source {
    port: &'static str,
    pub frames: VecDeque<Frame>,
    /// The bytes of the oldest frame that have been taken, and whether its next beat is being offered.
    sent: usize,
    is_offered: bool,
}

impl Source {
    pub fn new(port: &'static str) -> Self {
        Self { port, frames: VecDeque::new(), sent: 0, is_offered: false }
    }

    pub fn bytes_waiting(&self) -> usize {
        self.frames.iter().map(|frame| frame.bytes.len()).sum()
    }

    pub fn drive(&mut self, pins: &mut Pins) {
        if self.is_offered {
            return;
        }
        let frame = self.frames.front().filter(|_| pins.allows());
        self.is_offered = frame.is_some();
        pins.set([self.port, "tvalid"], self.is_offered);
        let Some(frame) = frame else { return };
        let (rest, mut data) = (&frame.bytes[self.sent..], pins.random_bytes(BEAT));
        let len = rest.len().min(BEAT);
        data[..len].copy_from_slice(&rest[..len]);
        pins.set_bytes([self.port, "tdata"], &data);
        pins.set([self.port, "tkeep"], u64::MAX >> (BEAT - len));
        pins.set([self.port, "tlast"], rest.len() == len);
        for (name, value) in SIDEBANDS.into_iter().zip(frame.sidebands) {
            pins.set_bytes([self.port, name], &value.to_le_bytes());
        }
    }

    pub fn observe(&mut self, pins: &Pins) {
        if self.is_offered && pins.is_set([self.port, "tready"]) {
            (self.is_offered, self.sent) = (false, self.sent + BEAT);
            if pop_if(&mut self.frames, |frame| frame.bytes.len() <= self.sent).is_some() {
                self.sent = 0;
            }
        }
    }
}

pub struct Sink {
    port: &'static str,
    sideband_bits: [usize; 3],
    frame: Frame,
    /// A beat that the block must still be offering.
    waiting: Option<(Frame, bool)>,
}

impl Sink {
    pub fn new(port: &'static str, sideband_bits: [usize; 3]) -> Self {
        Self { port, sideband_bits, frame: Frame::default(), waiting: None }
    }

    pub fn drive(&self, pins: &mut Pins, has_room: bool) {
        let ready = has_room && pins.allows();
        pins.set([self.port, "tready"], ready);
    }

    /// Returns the frame that ends in this cycle.
    pub fn observe(&mut self, pins: &Pins) -> Option<Frame> {
        let beat = pins.is_set([self.port, "tvalid"]).then(|| self.beat(pins));
        assert!(
            self.waiting.is_none() || self.waiting == beat,
            "a beat on {} changed while it waited",
            self.port
        );
        self.waiting = beat;
        let (beat, last) = self.waiting.take_if(|_| pins.is_set([self.port, "tready"]))?;
        assert!(
            self.frame.bytes.is_empty() || self.frame.sidebands == beat.sidebands,
            "two frames are mixed"
        );
        self.frame.sidebands = beat.sidebands;
        self.frame.bytes.extend(beat.bytes);
        last.then(|| std::mem::take(&mut self.frame))
    }

    fn beat(&self, pins: &Pins) -> (Frame, bool) {
        let (keep, last) = (pins.get([self.port, "tkeep"]), pins.is_set([self.port, "tlast"]));
        assert!(keep == u64::MAX || (last && (keep + 1).is_power_of_two()), "tkeep is {keep:#x}");
        let mut bytes = pins.get_bytes([self.port, "tdata"]);
        bytes.truncate(keep.count_ones() as usize);
        let sidebands = [0, 1, 2].map(|at| pins.get_low([self.port, SIDEBANDS[at]], self.sideband_bits[at]));
        (Frame { bytes, sidebands }, last)
    }
}
