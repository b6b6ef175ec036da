//! Makes frames of packets, feedback before data up to a point, no faster than line rate. A packet that cannot be sent
//! is reported to its sender instead.

use plait_wire::host::{Counter, CounterSet, Register};
use plait_wire::{LINE_OVERHEAD, QpId, Status, Vlan};

use super::header::Header;
use super::outlet::Outlet;
use super::{Gatherer, Requester, overhead};
use crate::Cycle;
use crate::common::{Conveyor, Fifo, Pacer, Precedence};
use crate::host::{Peer, Registers};
use crate::items::{Cause, Now, Outgoing};
use crate::ports::{BEAT_BYTES, Beat, row_of};

/// From the choice of a beat to the output queue.
const LATENCY: usize = 7;

/// How far a frame has come. Each cycle takes one row of its headers or of a piece, and a beat leaves
/// whenever there is a whole one, or nothing more to take.
#[derive(Debug, Default)]
struct Packing {
    frame: Vec<u8>,
    /// The bytes of the headers, and whether a payload is yet to be taken.
    headers: usize,
    carries: bool,
    taken: usize,
    /// The bytes taken of the current piece.
    of_run: usize,
    sent: usize,
}

#[derive(Debug)]
pub(crate) struct Framer {
    pub feedback: Fifo<Outgoing>,
    pub outlet: Outlet,
    peers: Vec<Peer>,
    shaper: Pacer,
    precedence: Precedence,
    /// The packet chosen in the last cycle, whose headers are built in this one.
    chosen: Option<(Header, Vec<u8>)>,
    packing: Packing,
    /// The pieces of a packet that does not carry them are dropped after it, one a cycle.
    discarding: bool,
    sealing: Conveyor<Beat>,
}

impl Framer {
    pub fn new(qps: usize) -> Self {
        Self {
            feedback: Fifo::new(32),
            outlet: Outlet::new(LATENCY),
            peers: vec![Peer::default(); qps],
            shaper: Pacer::new(192),
            precedence: Precedence::default(),
            chosen: None,
            packing: Packing::default(),
            discarding: false,
            sealing: Conveyor::new(LATENCY),
        }
    }

    pub fn connect(&mut self, qp: QpId, peer: Peer) {
        self.peers[qp.index()] = peer;
    }

    pub fn tick(
        &mut self,
        now: Now,
        registers: &Registers,
        data: &mut Gatherer,
        requester: &mut Requester,
        counts: &mut CounterSet,
    ) {
        if let Some(beat) = self.sealing.take(now.cycle) {
            self.outlet.push(now.cycle, beat);
        }
        if let Some((header, payload)) = self.chosen.take() {
            let (frame, carries) = (header.build(now.clock, registers, &payload), !payload.is_empty());
            self.packing = Packing { frame, headers: header.len(), carries, ..Packing::default() };
        }
        let was_discarding = self.discarding;
        if let Some(run) = data.runs.pop_if(now.cycle, |_| was_discarding) {
            data.reader.rows.free(now.cycle, run.len.div_ceil(BEAT_BYTES));
            self.discarding = !run.last;
        }
        // The next packet can be chosen during a last step that takes no payload.
        let left = self.packing.frame.len().saturating_sub(self.packing.sent);
        let chooses = left <= BEAT_BYTES && !self.packing.carries;
        if left > 0
            && self.outlet.has_room(now.cycle)
            && let Some(beat) = self.packing.step(now.cycle, data)
        {
            self.sealing.put(now.cycle, beat);
        }
        if chooses {
            self.choose(now.cycle, registers, (!was_discarding).then_some(data), requester, counts);
        }
        self.shaper.tick(registers.get(Register::LineRate));
    }

    fn choose(
        &mut self,
        now: Cycle,
        registers: &Registers,
        data: Option<&mut Gatherer>,
        requester: &mut Requester,
        counts: &mut CounterSet,
    ) {
        let may_start = self.shaper.is_open() && self.outlet.has_room(now);
        if let Some(feedback) = self.feedback.pop_if(now, |_| may_start && !self.precedence.yields()) {
            let next = data.as_ref().and_then(|data| data.gathered.head(now));
            self.precedence.first_goes(next.is_some_and(|(packet, _)| packet.status == Status::Ok));
            self.start(feedback, Vec::new(), registers);
            requester.pacer.charge(overhead(false, registers));
            counts.insert(if feedback.headers.opcode.is_rc() {
                Counter::TxCnps
            } else {
                Counter::TxFeedback
            });
        }

        let (faults, may_start) = (&mut requester.scheduler.faults, may_start && self.chosen.is_none());
        let may_leave = |(packet, _): &(Outgoing, _)| {
            if packet.status == Status::Ok { may_start } else { faults.has_room(now) }
        };
        let Some((packet, payload)) = data.and_then(|data| data.gathered.pop_if(now, may_leave)) else {
            return;
        };
        self.discarding = payload.is_empty();
        if packet.status == Status::Ok {
            self.precedence.second_goes();
            self.start(packet, payload, registers);
        } else {
            faults.push(now, (packet.qp, Cause::Fault(packet.headers.psn, packet.status)));
            counts.insert(Counter::TxFaults);
        }
    }

    fn start(&mut self, packet: Outgoing, payload: Vec<u8>, registers: &Registers) {
        let vlan = registers.vlan();
        self.shaper
            .charge(packet.headers.opcode.frame_len(payload.len()) + Vlan::len_of(vlan) + LINE_OVERHEAD);
        self.chosen = Some((Header { packet, peer: self.peers[packet.qp.index()], vlan }, payload));
    }
}

impl Packing {
    #[inline]
    fn step(&mut self, now: Cycle, data: &mut Gatherer) -> Option<Beat> {
        if self.taken < self.headers {
            self.taken = self.headers.min(self.taken + BEAT_BYTES);
        } else if let Some(&run) = data.runs.head(now).filter(|_| self.carries) {
            let count = BEAT_BYTES.min(run.len - self.of_run);
            data.reader.rows.free(now, 1);
            (self.taken, self.of_run) = (self.taken + count, self.of_run + count);
            if self.of_run == run.len {
                data.runs.pop(now);
                (self.of_run, self.carries) = (0, !run.last);
            }
        }
        if self.taken < self.sent + BEAT_BYTES && (self.taken < self.headers || self.carries) {
            return None;
        }
        let rest = &self.frame[self.sent..];
        self.sent += BEAT_BYTES;
        let (len, last) = (rest.len().min(BEAT_BYTES) as u8, rest.len() <= BEAT_BYTES);
        Some(Beat { data: row_of(rest), len, last, bad: false })
    }
}
