//! Checks each frame, and passes on the packets that are whole and for this NIC.

use plait_transport::Answer;
use plait_wire::host::{Counter, CounterSet};
use plait_wire::{Address, Ecn, FrameError, Headers, MAX_FRAME, Operation, RoceFrame, Timestamp, Vlan};

use crate::common::{Conveyor, Fifo, RowBuffer};
use crate::host::Registers;
use crate::items::{Cause, Incoming, Now};
use crate::ports::{BEAT_BYTES, Beat};
use crate::tx::{Named, Scheduler};

/// From the input register to the verdict.
const LATENCY: usize = 6;
const MOST_ROWS: usize = MAX_FRAME / BEAT_BYTES;

#[derive(Debug)]
pub(crate) struct Parser {
    pub ingress: RowBuffer,
    qps: usize,
    /// The beat that came in the last cycle, and the NIC's VLAN then.
    beat: Option<(Beat, Option<Vlan>)>,
    frame: Vec<u8>,
    /// The NIC's address and VLAN when the frame began.
    local: (Address, Option<Vlan>),
    /// A packet, or the reason that the frame is dropped.
    checking: Conveyor<Result<Incoming, Counter>>,
}

impl Parser {
    pub fn new(qps: usize) -> Self {
        Self {
            // A frame is kept only if there is then still room for the next to be written.
            ingress: RowBuffer::new(1024, 2 * MOST_ROWS),
            qps,
            beat: None,
            frame: Vec::new(),
            local: Default::default(),
            checking: Conveyor::new(LATENCY),
        }
    }

    pub fn receive(&mut self, now: Now, beat: Option<&Beat>, registers: &Registers) {
        if let Some((beat, vlan)) = &self.beat {
            if self.frame.is_empty() {
                self.local = (registers.local(), *vlan);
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
        self.beat = beat.map(|&beat| (beat, registers.vlan()));
    }

    /// Passes on the packet whose checks have ended, or returns it if it is feedback.
    #[inline]
    pub fn deliver(
        &mut self,
        now: Now,
        scheduler: &mut Scheduler,
        arrivals: &mut Fifo<Incoming>,
        counts: &mut CounterSet,
    ) -> Option<Named> {
        let result = self.checking.take(now.cycle)?;
        counts.insert(Counter::RxFrames);
        let incoming = result.map_err(|reason| counts.insert(reason)).ok()?;
        let (qp, Headers { opcode, psn, epoch, stamp, link, feedback, .. }) = (incoming.qp, incoming.headers);
        let is_feedback = opcode.operation() == Operation::Feedback;
        if is_feedback && scheduler.answers.has_room(now.cycle) {
            return Some((qp, epoch, Answer { psn, stamp, lost: link, feedback }));
        } else if !is_feedback && arrivals.has_room(now.cycle) && self.ingress.has_room(now.cycle) {
            if incoming.is_response() {
                scheduler.queries.push(now.cycle, (qp, Cause::Query { psn, epoch, rc: opcode.is_rc() }));
            }
            self.ingress.claim(now.cycle, incoming.rows);
            arrivals.push(now.cycle, Incoming { since: now.clock, ..incoming });
        } else {
            counts.insert(Counter::RxOverruns);
        }
        None
    }

    fn parse(&self) -> Result<Incoming, Counter> {
        let (local, vlan) = self.local;
        let trimmed = Headers::parse_trimmed(&self.frame, Some(local), vlan);
        let (mut headers, payload, marked) = if let Some(headers) = trimmed {
            (headers, [].as_slice(), true)
        } else {
            let frame = RoceFrame::check_on(&self.frame, Some(local), vlan).map_err(counter_for)?;
            let (headers, payload) = Headers::parse(&frame).map_err(counter_for)?;
            (headers, payload, frame.envelope().ecn == Ecn::Congested)
        };
        if headers.opcode.is_rc() {
            (headers.qp, headers.epoch) = headers.qp.from_rc_wire().ok_or(Counter::RxNoSuchQp)?;
        }
        if headers.opcode.operation().is_atomic() {
            (headers.offset, headers.length) = (0, 8);
        }
        let end = Vlan::len_of(vlan) + headers.opcode.header_len() + payload.len();
        let rows = if payload.is_empty() { 0 } else { end.div_ceil(BEAT_BYTES) };
        let (qp, trimmed, since, payload) =
            (headers.qp, trimmed.is_some(), Timestamp::default(), payload.to_vec());
        let incoming = Incoming { qp, headers, marked, trimmed, since, payload, rows };
        if qp.index() < self.qps { Ok(incoming) } else { Err(Counter::RxNoSuchQp) }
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
