use std::collections::{BTreeSet, VecDeque};
use std::iter::repeat_n;

use plait_wire::host::{Counter, CounterSet};
use plait_wire::{LINE_OVERHEAD, Status, Timestamp, Vlan};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use rand::Rng;

use super::outgoing::{Nic, Outgoing, nic, outgoing};
use crate::harness::{Fields, Outcome, RowSource, Unit, check, cycles, fields, layout, phases};

/// The clock stands still, so that a frame does not depend on when it starts.
const NOW: Timestamp = Timestamp::new(1000);
/// Bytes that the shaper saves up.
const BURST: usize = 192;
/// 100 Gb/s, in 256ths of a byte a cycle.
const FULL_RATE: u16 = 12800;
/// Four segments, each of which crosses a page.
const MOST_PIECES: usize = 8;
/// How much feedback may pass a packet that waits.
const PRECEDENCE: usize = 32;

struct Bench {
    nic: Nic,
    feedback: VecDeque<Outgoing>,
    /// Feedback inside the unit, with the cycle from which it can start.
    queued: VecDeque<(Outgoing, u64)>,
    /// With the pieces of their payloads.
    data: VecDeque<(Outgoing, Vec<Vec<u8>>)>,
    /// The feedback that has started since the next of those was offered.
    passed: usize,
    runs: VecDeque<Fields>,
    rows: RowSource,
    /// Frames that have started, and how many bytes of the first have come out.
    frames: VecDeque<Vec<u8>>,
    received: usize,
    /// The cycle in which each frame started, its length, and the cycles that the unit may take over it.
    starts: Vec<(u64, usize, usize)>,
}

/// Its payload in pieces, which are often a byte over whole rows. A packet that will not carry them, as
/// when a response has become a refusal, may have any.
fn pieces(unit: &mut Unit, packet: Outgoing) -> Vec<Vec<u8>> {
    let count = unit.pick(&[1, 1, 1, 2, 3, MOST_PIECES]);
    if packet.status != Status::Ok || packet.payload == 0 {
        let lengths = Vec::from_iter((0..count).map(|_| unit.pick(&[0, 0, 1, 200])));
        return lengths.into_iter().map(|length| unit.random_bytes(length)).collect();
    }
    let (payload, [ragged]) = (unit.random_bytes(packet.payload), unit.toss([40]));
    let (first, step) = (64 * unit.noise.random_range(0..16), unit.pick(&[1, 65]));
    let cuts = (1..count)
        .map(|at| if ragged { first + at * step } else { unit.noise.random_range(0..payload.len()) });
    let edges = Vec::from_iter(BTreeSet::from_iter(
        cuts.filter(|&cut| cut < payload.len()).chain([0, payload.len()]),
    ));
    edges.windows(2).map(|pair| payload[pair[0]..pair[1]].to_vec()).collect()
}

impl Bench {
    fn new(unit: &mut Unit, nic: Nic, packets: &[Outgoing]) -> Self {
        // A refusal is feedback that comes with the data.
        let is_feedback = |packet: &Outgoing| packet.is_urgent() && unit.toss([80]) == [true];
        let (feedback, data): (VecDeque<_>, _) = packets.iter().copied().partition(is_feedback);
        let data: VecDeque<_> = data.into_iter().map(|packet| (packet, pieces(unit, packet))).collect();
        let (mut rows, mut runs) = (RowSource::default(), VecDeque::new());
        for (_, pieces) in &data {
            runs.extend(pieces.iter().zip(1..).map(|(piece, number)| {
                let tail = piece.chunks(64).last().map(|row| row.len() as u64);
                let run = fields().with("rows", 7, rows.push(piece) as u64).maybe("tail", 7, tail);
                run.with("last", 1, number == pieces.len())
            }));
        }
        unit.set("now_i", NOW.get());
        Self {
            nic,
            feedback,
            queued: VecDeque::new(),
            data,
            passed: 0,
            runs,
            rows,
            frames: VecDeque::new(),
            received: 0,
            starts: Vec::new(),
        }
    }

    fn is_done(&self) -> bool {
        let given = self.feedback.is_empty() && self.data.is_empty() && self.runs.is_empty();
        given && self.queued.is_empty() && self.frames.is_empty()
    }

    fn tick(&mut self, unit: &mut Unit, [feedback, data, fault_room, ready]: [bool; 4]) -> Outcome {
        unit.expect("feedback_idle_o", self.queued.is_empty())?;
        self.offer(unit, feedback, data)?;
        unit.set("fault_room_i", fault_room);
        unit.set("tx_ready_i", ready);
        self.watch_starts(unit, data, fault_room)?;
        self.watch_wire(unit, ready)?;
        unit.take("run_pop_o", &mut self.runs)?;
        self.rows.tick(unit)
    }

    fn offer(&mut self, unit: &mut Unit, feedback: bool, data: bool) -> Outcome {
        let feedback =
            (feedback && unit.get("feedback_room_o")? == 1).then(|| self.feedback.pop_front()).flatten();
        unit.set("feedback_i", feedback.is_some());
        if let Some(feedback) = feedback {
            unit.set_fields("feedback_packet_i", &feedback.fields(NOW));
            self.queued.push_back((feedback, unit.cycle() + 2));
        }
        unit.set("data_valid_i", data && !self.data.is_empty());
        self.data
            .iter()
            .take(1)
            .for_each(|(packet, _)| unit.set_fields("data_packet_i", &packet.fields(NOW)));
        self.runs.iter().take(1).for_each(|run| unit.set_fields("run_i", run));
        Ok(())
    }

    fn watch_starts(&mut self, unit: &mut Unit, data_offered: bool, fault_room: bool) -> Outcome {
        let feedback_waits = self.queued.front().is_some_and(|&(_, ready)| ready <= unit.cycle());
        let mut counters = CounterSet::default();
        if unit.get("feedback_sent_o")? == 1 {
            let sent = self.queued.pop_front().filter(|_| feedback_waits);
            let (feedback, _) = sent.ok_or_else(|| TestCaseError::fail("a start with no feedback"))?;
            self.start(unit, feedback, &[]);
            self.passed += 1;
            counters.insert(if feedback.headers.opcode.is_rc() {
                Counter::TxCnps
            } else {
                Counter::TxFeedback
            });
        }
        if unit.get("data_pop_o")? == 1 {
            let popped = self.data.pop_front().filter(|_| data_offered);
            let (data, pieces) = popped.ok_or_else(|| TestCaseError::fail("a pop with no data"))?;
            if data.status == Status::Ok {
                prop_assert!(!feedback_waits || self.passed >= PRECEDENCE, "data goes before feedback");
                self.start(unit, data, &pieces);
            } else {
                prop_assert!(fault_room, "a fault with no room");
                let fault =
                    fields().with("qp", 13, data.headers.qp.0).with("psn", 24, data.headers.psn.get());
                unit.expect_fields("fault_item_o", &fault.with("status", 4, data.status as u8))?;
                counters.insert(Counter::TxFaults);
            }
        }
        let is_sound = self.data.front().is_some_and(|(data, _)| data.status == Status::Ok);
        if !(data_offered && is_sound) || unit.is_set("data_pop_o")? {
            self.passed = 0;
        }
        unit.expect("fault_o", counters.contains(Counter::TxFaults))?;
        unit.expect_fields("counts_o", &layout::counts(counters))
    }

    fn start(&mut self, unit: &Unit, outgoing: Outgoing, pieces: &[Vec<u8>]) {
        let mut frame = self.nic.frame(outgoing, &pieces.concat()[..outgoing.payload]);
        self.nic.vlan.iter().for_each(|vlan| vlan.insert(&mut frame));
        let headers = outgoing.headers.opcode.header_len() + Vlan::len_of(self.nic.vlan);
        let rows = headers.div_ceil(64) + pieces.iter().map(|piece| piece.len().div_ceil(64)).sum::<usize>();
        // Pieces that are not carried are dropped meanwhile, one a cycle.
        let cycles =
            if outgoing.payload > 0 { rows + 1 } else { frame.len().div_ceil(64).max(1 + pieces.len()) };
        self.starts.push((unit.cycle(), frame.len(), cycles));
        self.frames.push_back(frame);
    }

    fn watch_wire(&mut self, unit: &mut Unit, ready: bool) -> Outcome {
        let Some(frame) = self.frames.front() else { return unit.expect("tx_valid_o", false) };
        if unit.get("tx_valid_o")? == 0 {
            return unit.require(self.received == 0, || "a frame has a gap".to_owned());
        }
        let beat = &frame[self.received..frame.len().min(self.received + 64)];
        let (keep, last) = (u64::MAX >> (64 - beat.len()), self.received + beat.len() == frame.len());
        unit.expect_fields("tx_o", &layout::row(beat).with("keep", 64, keep).with("last", 1, last))?;
        if ready {
            self.received = if last { 0 } else { self.received + 64 };
            self.frames.drain(..usize::from(last));
        }
        Ok(())
    }
}

#[test]
fn frames_are_those_of_the_wire_format_with_no_gaps_and_faulty_packets_are_reported() {
    let fault = select(&[Status::LocalAccess, Status::LocalRequest, Status::LocalDma]);
    let packet =
        (outgoing(), prop_oneof![6 => Just(Status::Ok), 1 => fault]).prop_map(|(outgoing, status)| {
            if outgoing.is_urgent() { outgoing } else { Outgoing { status, ..outgoing } }
        });
    check("framer", 128, (nic(), vec(packet, 0..100), phases()), |unit, (nic, packets, phases)| {
        nic.install(unit, u16::MAX)?;
        let mut bench = Bench::new(unit, nic, &packets);
        for chances in cycles(&phases).chain(repeat_n([100; 4], 8000)) {
            if bench.is_done() {
                break;
            }
            let happenings = unit.toss(chances);
            bench.tick(unit, happenings)?;
        }
        prop_assert!(bench.is_done() && bench.rows.is_empty(), "packets or rows are left over");
        Ok(())
    });
}

#[test]
fn frames_leave_at_line_rate_unless_they_have_more_rows_than_the_link_takes_cycles() {
    let rate = prop_oneof![2000..=FULL_RATE, Just(FULL_RATE)];
    check("framer", 32, (nic(), vec(outgoing(), 1..80), rate), |unit, (nic, packets, rate)| {
        nic.install(unit, rate)?;
        let mut bench = Bench::new(unit, nic, &packets);
        (0..40_000).try_for_each(|_| if bench.is_done() { Ok(()) } else { bench.tick(unit, [true; 4]) })?;
        prop_assert_eq!(bench.starts.len(), packets.len());

        let (first, mut bytes_before, mut allowed) = (bench.starts[0].0, 0, 0);
        // Times are in cycles, multiplied by the rate.
        let (rate, time_for) = (u64::from(rate), |bytes: usize| 256 * bytes as u64);
        for (start, length, cycles) in bench.starts {
            prop_assert!(
                start - first >= time_for(usize::saturating_sub(bytes_before, BURST)) / rate,
                "too fast"
            );
            prop_assert!(start - first <= allowed / rate + 2, "too slow");
            bytes_before += length + LINE_OVERHEAD;
            allowed += time_for(length + LINE_OVERHEAD).max(cycles as u64 * rate);
        }
        Ok(())
    });
}
