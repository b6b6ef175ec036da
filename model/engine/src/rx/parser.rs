//! Checks each frame, and passes on the packets that are whole and for this NIC.

use plait_transport::Answer;
use plait_wire::host::{Counter, CounterSet};
use plait_wire::{Address, Body, Ecn, FrameError, MAX_FRAME, Packet, QpId, RoceFrame};

use crate::common::{Conveyor, Fifo, RowBuffer};
use crate::host::Registers;
use crate::items::{Cause, Incoming, Now};
use crate::ports::{BEAT_BYTES, Beat};

/// From the input register to the verdict.
const LATENCY: usize = 6;
/// The first beat of a frame is not stored.
const MOST_ROWS: usize = MAX_FRAME / BEAT_BYTES - 1;

#[derive(Debug)]
struct Parsed {
    packet: Packet,
    marked: bool,
    trimmed: bool,
    payload: Vec<u8>,
}

#[derive(Debug)]
pub(crate) struct Parser {
    pub ingress: RowBuffer,
    qps: usize,
    beat: Option<Beat>,
    frame: Vec<u8>,
    /// The NIC's address when the frame began.
    local: Address,
    /// A packet, or the reason that the frame is dropped.
    checking: Conveyor<Result<Parsed, Counter>>,
}

impl Parser {
    pub fn new(qps: usize) -> Self {
        Self {
            // A frame is kept only if there is then still room for the next to be written.
            ingress: RowBuffer::new(512, 2 * MOST_ROWS),
            qps,
            beat: None,
            frame: Vec::new(),
            local: Address::default(),
            checking: Conveyor::new(LATENCY),
        }
    }

    pub fn receive(&mut self, now: Now, beat: Option<&Beat>, registers: &Registers) {
        if let Some(beat) = &self.beat {
            if self.frame.is_empty() {
                self.local = registers.local();
            }
            if self.frame.len() <= MAX_FRAME {
                let len = if beat.last { BEAT_BYTES.min(beat.len.into()) } else { BEAT_BYTES };
                self.frame.extend_from_slice(&beat.data[..len]);
            }
            if beat.last {
                self.checking.put(now.cycle, if beat.bad { Err(Counter::RxMacErrors) } else { self.parse() });
                self.frame.clear();
            }
        }
        self.beat = beat.copied();
    }

    pub fn deliver(
        &mut self,
        now: Now,
        answers: &mut Fifo<(QpId, Cause)>,
        arrivals: &mut Fifo<Incoming>,
        counts: &mut CounterSet,
    ) {
        let Some(result) = self.checking.take(now.cycle) else { return };
        counts.insert(Counter::RxFrames);
        let Parsed { packet, marked, trimmed, payload } = match result {
            Ok(parsed) => parsed,
            Err(reason) => return counts.insert(reason),
        };
        match packet.body {
            Body::Feedback(feedback) if answers.has_room(now.cycle) => {
                let answer = Answer { psn: packet.psn, stamp: packet.stamp, lost: packet.link, feedback };
                answers.push(now.cycle, (packet.qp, Cause::Answer(answer, packet.epoch)));
            }
            Body::Write(_) | Body::Probe
                if arrivals.has_room(now.cycle) && self.ingress.has_room(now.cycle) =>
            {
                let rows = if payload.is_empty() {
                    0
                } else {
                    (packet.header_len() + payload.len() - 1) / BEAT_BYTES
                };
                self.ingress.claim(now.cycle, rows);
                arrivals
                    .push(now.cycle, Incoming { packet, marked, trimmed, since: now.clock, payload, rows });
            }
            _ => counts.insert(Counter::RxOverruns),
        }
    }

    fn parse(&self) -> Result<Parsed, Counter> {
        let parsed = if let Some(packet) = Packet::parse_trimmed(&self.frame, Some(self.local)) {
            Parsed { packet, marked: true, trimmed: true, payload: Vec::new() }
        } else {
            let frame = RoceFrame::check(&self.frame, Some(self.local)).map_err(counter_for)?;
            let (packet, payload) = Packet::parse(&frame).map_err(counter_for)?;
            let marked = frame.envelope().ecn == Ecn::Congested;
            Parsed { packet, marked, trimmed: false, payload: payload.to_vec() }
        };
        if parsed.packet.qp.index() < self.qps { Ok(parsed) } else { Err(Counter::RxNoSuchQp) }
    }
}

fn counter_for(error: FrameError) -> Counter {
    match error {
        FrameError::Truncated => Counter::RxTruncated,
        FrameError::Foreign => Counter::RxForeign,
        FrameError::Oversized => Counter::RxOversized,
        FrameError::Malformed => Counter::RxMalformed,
        FrameError::BadIcrc => Counter::RxBadIcrc,
    }
}
