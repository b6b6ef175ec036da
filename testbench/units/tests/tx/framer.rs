use std::collections::VecDeque;
use std::iter::repeat_n;

use plait_wire::host::{Counter, CounterSet};
use plait_wire::{Body, LINE_OVERHEAD, Status, Timestamp};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::outgoing::{Nic, Outgoing, nic, outgoing};
use crate::harness::{Outcome, RowSource, Unit, check, cycles, fields, layout, phases};

/// The clock stands still, so that a frame does not depend on when it starts.
const NOW: Timestamp = Timestamp::new(1000);
/// Bytes that the shaper saves up.
const BURST: usize = 192;
/// 100 Gb/s, in 256ths of a byte a cycle.
const FULL_RATE: u16 = 12800;

struct Bench {
    nic: Nic,
    feedback: VecDeque<Outgoing>,
    /// Feedback inside the unit, with the cycle from which it can start.
    queued: VecDeque<(Outgoing, u64)>,
    /// With their payloads. The status of a payload that could not be read is `LocalDma`.
    data: VecDeque<(Outgoing, Vec<u8>)>,
    rows: RowSource,
    /// Frames that have started, and how many bytes of the first have come out.
    frames: VecDeque<Vec<u8>>,
    received: usize,
    /// The cycle in which each frame started, and its length.
    starts: Vec<(u64, usize)>,
}

impl Bench {
    fn new(unit: &mut Unit, nic: Nic, packets: &[Outgoing]) -> Self {
        let is_feedback = |outgoing: &Outgoing| matches!(outgoing.packet.body, Body::Feedback(_));
        let (feedback, data): (VecDeque<_>, _) = packets.iter().copied().partition(is_feedback);
        let data: VecDeque<_> =
            data.into_iter().map(|packet| (packet, unit.random_bytes(packet.payload))).collect();
        let mut rows = RowSource::default();
        data.iter().for_each(|(_, payload)| _ = rows.push(payload));
        unit.set("now_i", NOW.get());
        Self {
            nic,
            feedback,
            queued: VecDeque::new(),
            data,
            rows,
            frames: VecDeque::new(),
            received: 0,
            starts: Vec::new(),
        }
    }

    fn is_done(&self) -> bool {
        self.feedback.is_empty() && self.queued.is_empty() && self.data.is_empty() && self.frames.is_empty()
    }

    fn tick(&mut self, unit: &mut Unit, [feedback, data, fault_room, ready]: [bool; 4]) -> Outcome {
        unit.expect("feedback_idle_o", self.queued.is_empty())?;
        self.offer(unit, feedback, data)?;
        unit.set("fault_room_i", fault_room);
        unit.set("tx_ready_i", ready);
        self.watch_starts(unit, data, fault_room)?;
        self.watch_wire(unit, ready)?;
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
        if let Some(&(packet, _)) = self.data.front() {
            let unreadable = packet.status == Status::LocalDma;
            let status = if unreadable { Status::Ok } else { packet.status };
            unit.set_fields("data_packet_i", &Outgoing { status, ..packet }.fields(NOW));
            unit.set("data_unreadable_i", unreadable);
        }
        Ok(())
    }

    fn watch_starts(&mut self, unit: &mut Unit, data_offered: bool, fault_room: bool) -> Outcome {
        let feedback_waits = self.queued.front().is_some_and(|&(_, ready)| ready <= unit.cycle());
        let mut counters = CounterSet::default();
        if unit.get("feedback_sent_o")? == 1 {
            let sent = self.queued.pop_front().filter(|_| feedback_waits);
            let (feedback, _) = sent.ok_or_else(|| TestCaseError::fail("a start with no feedback"))?;
            self.start(unit, feedback, &[]);
            counters.insert(Counter::TxFeedback);
        }
        if unit.get("data_pop_o")? == 1 {
            let popped = self.data.pop_front().filter(|_| data_offered);
            let (data, payload) = popped.ok_or_else(|| TestCaseError::fail("a pop with no data"))?;
            if data.status == Status::Ok {
                prop_assert!(!feedback_waits, "data goes before feedback");
                self.start(unit, data, &payload);
            } else {
                prop_assert!(fault_room, "a fault with no room");
                let fault = fields().with("qp", 13, data.packet.qp.0).with("psn", 24, data.packet.psn.get());
                unit.expect_fields("fault_item_o", &fault.with("status", 4, data.status as u8))?;
                counters.insert(Counter::TxFaults);
            }
        }
        unit.expect("fault_o", counters.contains(Counter::TxFaults))?;
        unit.expect_fields("counts_o", &layout::counts(counters))
    }

    fn start(&mut self, unit: &Unit, outgoing: Outgoing, payload: &[u8]) {
        let frame = self.nic.frame(outgoing, payload);
        self.starts.push((unit.cycle(), frame.len()));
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
            if matches!(outgoing.packet.body, Body::Write(_)) {
                Outgoing { status, ..outgoing }
            } else {
                outgoing
            }
        });
    check("framer", 64, (nic(), vec(packet, 0..100), phases()), |unit, (nic, packets, phases)| {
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
fn frames_leave_at_line_rate() {
    let rate = prop_oneof![2000..=FULL_RATE, Just(FULL_RATE)];
    check("framer", 16, (nic(), vec(outgoing(), 1..80), rate), |unit, (nic, packets, rate)| {
        nic.install(unit, rate)?;
        let mut bench = Bench::new(unit, nic, &packets);
        (0..40_000).try_for_each(|_| if bench.is_done() { Ok(()) } else { bench.tick(unit, [true; 4]) })?;
        prop_assert_eq!(bench.starts.len(), packets.len());

        let (first, mut bytes_before) = (bench.starts[0].0, 0);
        let cycles_for = |bytes: usize| 256 * bytes as u64 / u64::from(rate);
        for (start, length) in bench.starts {
            prop_assert!(start - first >= cycles_for(usize::saturating_sub(bytes_before, BURST)), "too fast");
            prop_assert!(start - first <= cycles_for(bytes_before) + 2, "too slow");
            bytes_before += length + LINE_OVERHEAD;
        }
        Ok(())
    });
}
