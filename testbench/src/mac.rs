//! A 100 Gb/s Ethernet MAC.

use std::collections::VecDeque;

use plait_engine::ports::{BEAT_BYTES, Beat};
use plait_fabric::{Rate, Time};
use plait_wire::{LINE_OVERHEAD, MAX_FRAME};

use crate::Fault;
use crate::failure::require;
use crate::stall::Stall;

/// Ethernet's shortest frame, without its FCS.
pub(crate) const SHORTEST_FRAME: usize = 60;
const BYTE_TIME: Time = Rate::LINE.time_for(1);
/// The transmit FIFO holds four beats.
const FIFO_TIME: Time = Rate::LINE.time_for(4 * BEAT_BYTES);

/// Sends each beat as soon as the line is free, pads a short frame, and charges preamble, gap and FCS.
#[derive(Debug)]
pub(crate) struct Transmitter {
    /// A whole frame, and when its last bit leaves.
    pub sent: Option<(Time, Vec<u8>)>,
    /// No new frame may start.
    pub is_paused: bool,
    /// Cycles in which it refused a beat though its line was idle.
    pub waited: u64,
    frame: Vec<u8>,
    /// When the line will have carried every beat taken so far.
    line_free: Time,
    stall: Stall,
}

impl Transmitter {
    pub fn new(stall: Stall) -> Self {
        Self { sent: None, is_paused: false, waited: 0, frame: Vec::new(), line_free: Time::ZERO, stall }
    }

    pub fn is_in_mid_frame(&self) -> bool {
        !self.frame.is_empty()
    }

    /// Returns `tx_tready_i`.
    #[inline]
    pub fn step(&mut self, now: Time, beat: Option<&Beat>) -> Result<bool, Fault> {
        let is_held = self.is_paused && self.frame.is_empty();
        let ready = !is_held && self.line_free <= now + FIFO_TIME && self.stall.allows();
        match beat {
            Some(beat) if ready => self.take(now, beat)?,
            Some(_) => self.waited += u64::from(self.line_free <= now),
            None => require!(self.frame.is_empty(), Port, "tx_tvalid_o fell inside a frame"),
        }
        Ok(ready)
    }

    #[inline]
    fn take(&mut self, now: Time, beat: &Beat) -> Result<(), Fault> {
        let len = usize::from(beat.len);
        let is_legal = len == BEAT_BYTES || beat.last && (1..BEAT_BYTES).contains(&len);
        require!(is_legal, Port, "a transmitted beat has {len} bytes, and tx_tlast_o is {}", beat.last);
        require!(
            beat.data[len..].iter().all(|&byte| byte == 0),
            Port,
            "tx_tdata_o is not zero past tx_tkeep_o"
        );
        require!(self.frame.len() < MAX_FRAME, Port, "a transmitted frame runs past {MAX_FRAME} bytes");
        self.frame.extend_from_slice(&beat.data[..len]);
        self.line_free = self.line_free.max(now) + BYTE_TIME * len as u64;
        if beat.last {
            let padding = SHORTEST_FRAME.saturating_sub(self.frame.len());
            self.frame.resize(self.frame.len() + padding, 0);
            self.line_free += BYTE_TIME * (padding + LINE_OVERHEAD) as u64;
            self.sent = Some((self.line_free, self.frame.clone()));
            self.frame.clear();
        }
        Ok(())
    }
}

/// Streams whole frames into the engine, and never waits for it.
#[derive(Debug)]
pub(crate) struct Receiver {
    /// Each with whether its FCS was wrong.
    frames: VecDeque<(Vec<u8>, bool)>,
    streamed: usize,
    stall: Stall,
}

impl Receiver {
    pub fn new(stall: Stall) -> Self {
        Self { frames: VecDeque::new(), streamed: 0, stall }
    }

    pub fn push(&mut self, frame: Vec<u8>, bad_fcs: bool) {
        if !frame.is_empty() {
            self.frames.push_back((frame, bad_fcs));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.frames.is_empty()
    }

    pub fn is_in_mid_frame(&self) -> bool {
        self.streamed > 0
    }

    /// Gaps come only while no other frame waits, so they build no queue.
    #[inline]
    pub fn step(&mut self) -> Option<Beat> {
        let (frame, bad_fcs) =
            self.frames.front().filter(|_| self.frames.len() > 1 || self.stall.allows())?;
        let rest = &frame[self.streamed..];
        let (len, last) = (rest.len().min(BEAT_BYTES) as u8, rest.len() <= BEAT_BYTES);
        let beat = Beat { data: self.stall.row(rest), len, last, bad: last && *bad_fcs };
        self.streamed += BEAT_BYTES;
        if last {
            self.frames.pop_front();
            self.streamed = 0;
        }
        Some(beat)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn transmitter() -> Transmitter {
        Transmitter::new(Stall::new(0.0, &mut rand_pcg::Pcg64Mcg::new(1)))
    }

    fn beat(last: bool) -> Beat {
        Beat { data: [1; BEAT_BYTES], len: BEAT_BYTES as u8, last, bad: false }
    }

    #[test]
    fn back_to_back_frames_leave_at_line_rate_with_their_overhead() {
        let (mut mac, mut taken, mut departures) = (transmitter(), 0, Vec::new());
        for cycle in 0..1000 {
            taken += usize::from(mac.step(Time::CYCLE * cycle, Some(&beat(taken % 2 == 1))).unwrap());
            departures.extend(mac.sent.take().map(|(at, _)| at));
        }
        assert_eq!(departures.len(), 330, "4 µs carry 329 frames of 152 byte times, and the FIFO holds more");
        assert!(departures.windows(2).all(|pair| pair[1] - pair[0] == Rate::LINE.time_for(128 + 24)));
    }

    #[test]
    fn short_frame_is_padded_and_takes_as_long_as_the_shortest() {
        let mut mac = transmitter();
        let data = std::array::from_fn(|at| u8::from(at < 58));
        mac.step(Time::ZERO, Some(&Beat { data, len: 58, ..beat(true) })).unwrap();
        assert_eq!(mac.sent, Some((Rate::LINE.time_for(60 + 24), data[..60].to_vec())));
    }

    #[test]
    fn pause_lets_the_frame_end_and_holds_the_next() {
        let mut mac = transmitter();
        mac.step(Time::ZERO, Some(&beat(false))).unwrap();
        mac.is_paused = true;
        assert_eq!(
            [1, 2].map(|cycle| mac.step(Time::CYCLE * cycle, Some(&beat(true))).unwrap()),
            [true, false]
        );
    }

    #[test]
    fn gap_inside_a_frame_is_reported() {
        let mut mac = transmitter();
        mac.step(Time::ZERO, Some(&beat(false))).unwrap();
        assert_eq!(mac.step(Time::CYCLE, None).unwrap_err().to_string(), "tx_tvalid_o fell inside a frame");
    }
}
