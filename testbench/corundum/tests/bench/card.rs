//! One block, with everything that is wired to it.

use rand::Rng;

use super::axil::{Access, Master, WHOLE};
use super::dma::Dma;
use super::line::{Line, Receipt};
use super::memory::Memory;
use super::pins::Pins;
use super::stream::{Frame, RX_SIDEBAND_BITS, Sink, Source, TX_SIDEBAND_BITS};

pub const U50: &str = "corundum_u50";
/// It has the small engine.
pub const U200: &str = "corundum_u200";

/// Corundum's receive FIFO. It would drop a frame that does not fit.
const RX_FIFO_BYTES: usize = 128 << 10;
/// In `tuser`: the top bit of the tag, which Corundum sets on the host's frames.
const HOSTS: u128 = 1 << 16;
const COMPLETIONS: &str = "m_axis_if_tx_cpl_";

pub struct Card {
    pub pins: Pins,
    pub memory: Memory,
    pub bar: Master,
    pub line: Line,
    /// What the host has been given: frames, and receipts for its own.
    pub received: Vec<Frame>,
    pub receipts: Vec<Receipt>,
    pub takes_receipts: bool,
    /// The host's frames that have reached the line, with the receipts that the MAC gives for them.
    pub sent: Vec<(Frame, Receipt)>,
    dma: Dma,
    from_host: Source,
    to_line: Sink,
    from_line: Source,
    to_host: Sink,
}

impl Card {
    pub fn new(board: &str, seed: u64, stall: f64) -> Self {
        let pins = Pins::new(board, seed, stall);
        Self {
            memory: Memory::default(),
            bar: Master::default(),
            line: Line::default(),
            received: Vec::new(),
            receipts: Vec::new(),
            takes_receipts: true,
            sent: Vec::new(),
            dma: Dma::new(&pins),
            from_host: Source::new("s_axis_if_tx_"),
            to_line: Sink::new("m_axis_if_tx_", TX_SIDEBAND_BITS),
            from_line: Source::new("s_axis_if_rx_"),
            to_host: Sink::new("m_axis_if_rx_", RX_SIDEBAND_BITS),
            pins,
        }
    }

    pub fn cycle(&self) -> u64 {
        self.pins.design.cycle()
    }

    /// Has the host send a frame. Returns it with its sidebands.
    pub fn send(&mut self, bytes: Vec<u8>) -> Frame {
        let mut frame = self.with_sidebands(bytes, TX_SIDEBAND_BITS);
        frame.sidebands[2] |= HOSTS;
        self.from_host.frames.push_back(frame.clone());
        frame
    }

    /// Takes a frame from the line. Returns it with its sidebands.
    pub fn receive(&mut self, bytes: Vec<u8>, is_damaged: bool) -> Frame {
        assert!(self.from_line.bytes_waiting() + bytes.len() <= RX_FIFO_BYTES, "the receive FIFO overflows");
        let mut frame = self.with_sidebands(bytes, RX_SIDEBAND_BITS);
        frame.sidebands[2] |= u128::from(is_damaged);
        self.from_line.frames.push_back(frame.clone());
        frame
    }

    pub fn write(&mut self, address: impl Into<u32>, value: u32) {
        self.bar.queue.push_back(Access::Write { address: address.into(), value, strobes: WHOLE });
    }

    /// Runs this card alone until the answer comes.
    pub fn read(&mut self, address: impl Into<u32>) -> u32 {
        self.bar.queue.push_back(Access::Read { address: address.into() });
        (0..1_000_000).find_map(|_| self.step()).expect("a read has no answer")
    }

    pub fn run_for(&mut self, cycles: u64) {
        assert!((0..cycles).all(|_| self.step().is_none()), "nobody waits for a read");
    }

    /// Runs one cycle. Returns the answer to a register read, if one has come.
    pub fn step(&mut self) -> Option<u32> {
        let (now, pins) = (self.cycle(), &mut self.pins);
        self.bar.drive(pins);
        self.dma.drive(pins, &mut self.memory);
        self.line.drive(pins);
        self.from_host.drive(pins);
        self.from_line.drive(pins);
        self.to_line.drive(pins, self.line.has_room(now));
        self.to_host.drive(pins, true);
        let takes_receipt = pins.allows() && self.takes_receipts;
        pins.set([COMPLETIONS, "ready"], takes_receipt);

        pins.design.settle().unwrap();
        self.bar.observe(pins);
        self.dma.observe(pins, &self.memory);
        self.line.observe(pins);
        self.from_host.observe(pins);
        self.from_line.observe(pins);
        self.received.extend(self.to_host.observe(pins));
        if let Some(frame) = self.to_line.observe(pins) {
            let is_hosts = frame.sidebands[2] & HOSTS != 0;
            assert!(is_hosts || frame.sidebands == [0; 3], "a frame of the engine has sidebands");
            let receipt = self.line.send(now, frame.clone());
            self.sent.extend(is_hosts.then_some((frame, receipt)));
        }
        if takes_receipt && pins.is_set([COMPLETIONS, "valid"]) {
            let (tag, time) = (pins.get([COMPLETIONS, "tag"]) as u16, pins.get_low([COMPLETIONS, "ts"], 96));
            self.receipts.push(Receipt { tag, time });
        }
        pins.design.tick().unwrap();
        self.bar.read_data.pop_front()
    }

    /// Bit 0 of `tuser`, which marks a damaged frame, is clear.
    fn with_sidebands(&mut self, bytes: Vec<u8>, widths: [usize; 3]) -> Frame {
        let mut sidebands = widths.map(|width| self.pins.noise.random::<u128>() >> (128 - width));
        sidebands[2] &= !1;
        Frame { bytes, sidebands }
    }
}
