//! Makes frames of packets, feedback before data, no faster than line rate. A packet that cannot be sent
//! is reported to its sender instead.

use plait_wire::host::{Counter, CounterSet, Register};
use plait_wire::{Body, DATA_OVERHEAD, Ecn, Envelope, LINE_OVERHEAD, Packet, QpId, Status, Timestamp};

use super::Requester;
use crate::common::{Conveyor, Fifo, Pacer};
use crate::host::{DmaReader, Peer, Registers};
use crate::items::{Cause, Now, Outgoing};
use crate::ports::{BEAT_BYTES, Beat, row_of};

/// From the choice of a beat to the output queue.
const LATENCY: usize = 7;

#[derive(Debug)]
pub(crate) struct Framer {
    pub feedback: Fifo<Outgoing>,
    pub out: Fifo<Beat>,
    peers: Vec<Peer>,
    shaper: Pacer,
    /// The packet chosen in the last cycle, whose headers are built in this one.
    chosen: Option<(Packet, Peer, Timestamp, Vec<u8>)>,
    frame: Vec<u8>,
    /// The bytes of `frame` that are on their way, and the rows that its end frees.
    sent: usize,
    rows: usize,
    /// The first beat, once the headers are built.
    sealing_first: Conveyor<Beat>,
    sealing: Conveyor<Beat>,
}

impl Framer {
    pub fn new(qps: usize) -> Self {
        Self {
            feedback: Fifo::new(32),
            out: Fifo::with_slack(32, LATENCY),
            peers: vec![Peer::default(); qps],
            shaper: Pacer::new(192),
            chosen: None,
            frame: Vec::new(),
            sent: 0,
            rows: 0,
            sealing_first: Conveyor::new(LATENCY - 1),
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
        data: &mut DmaReader<Outgoing>,
        requester: &mut Requester,
        counts: &mut CounterSet,
    ) {
        if let Some(beat) = self.sealing.take(now.cycle).or_else(|| self.sealing_first.take(now.cycle)) {
            self.out.push(now.cycle, beat);
        }
        if self.chosen.is_some() {
            self.build(now.clock, registers);
            let beat = self.next_beat();
            self.sealing_first.put(now.cycle, beat);
        }
        if self.sent >= self.frame.len() {
            self.choose(now, data, requester, counts);
        } else if self.out.has_room(now.cycle) {
            let beat = self.next_beat();
            self.sealing.put(now.cycle, beat);
            if beat.last {
                data.rows.free(now.cycle, self.rows);
            }
        }
        self.shaper.tick(registers.get(Register::LineRate));
    }

    fn choose(
        &mut self,
        now: Now,
        data: &mut DmaReader<Outgoing>,
        requester: &mut Requester,
        counts: &mut CounterSet,
    ) {
        let now = now.cycle;
        let may_start = self.shaper.is_open() && self.out.has_room(now);
        if let Some(feedback) = self.feedback.pop_if(now, |_| may_start) {
            self.start(&feedback, Vec::new());
            requester.pacer.charge(DATA_OVERHEAD);
            counts.insert(Counter::TxFeedback);
        }

        let Some((read, unreadable)) = data.reads.head(now) else { return };
        let Outgoing { qp, psn, status, .. } = read.item;
        let (status, faults) =
            (if unreadable { Status::LocalDma } else { status }, &mut requester.scheduler.faults);
        if status != Status::Ok && faults.has_room(now) {
            faults.push(now, (qp, Cause::Fault(psn, status)));
            counts.insert(Counter::TxFaults);
            data.rows.free(now, read.bytes.len().div_ceil(BEAT_BYTES));
            data.reads.pop(now);
        } else if status == Status::Ok
            && may_start
            && self.chosen.is_none()
            && let Some((read, _)) = data.reads.pop(now)
        {
            self.start(&read.item, read.bytes);
        }
    }

    fn start(&mut self, outgoing: &Outgoing, payload: Vec<u8>) {
        let Outgoing { qp, psn, stamp, link, body, since, .. } = *outgoing;
        let peer = self.peers[qp.index()];
        let packet = Packet { qp: peer.qp, epoch: peer.epoch, psn, stamp, link, body };
        self.shaper.charge(packet.frame_len(payload.len()) + LINE_OVERHEAD);
        self.rows = payload.len().div_ceil(BEAT_BYTES);
        self.chosen = Some((packet, peer, since, payload));
    }

    fn build(&mut self, clock: Timestamp, registers: &Registers) {
        let Some((mut packet, peer, since, payload)) = self.chosen.take() else { return };
        packet.stamp.hold(clock.since(since));
        let (dscp, ecn) = match packet.body {
            Body::Feedback(_) => (Register::FeedbackDscp, Ecn::NotCapable),
            _ => (Register::DataDscp, Ecn::Capable),
        };
        let envelope = Envelope {
            source: registers.local(),
            destination: peer.address,
            dscp: registers.get(dscp) as u8,
            ecn,
        };
        (self.frame, self.sent) = (packet.to_frame(&envelope, &payload), 0);
    }

    fn next_beat(&mut self) -> Beat {
        let rest = &self.frame[self.sent..];
        self.sent += BEAT_BYTES;
        Beat {
            data: row_of(rest),
            len: rest.len().min(BEAT_BYTES) as u8,
            last: rest.len() <= BEAT_BYTES,
            bad: false,
        }
    }
}
