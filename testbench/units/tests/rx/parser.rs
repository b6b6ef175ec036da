use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, VecDeque};

use plait_transport::Answer;
use plait_wire::host::{Counter, CounterSet};
use plait_wire::{Headers, MAX_FRAME, Operation, Vlan};
use proptest::collection::vec;
use proptest::prelude::*;

use super::bench::frames::{Frame, Harm, Kept, Sent, Station, frame, harm, judge, opcodes, sent, station};
use super::bench::layout::operands;
use crate::harness::{Outcome, RowSink, Unit, check, cycles, fields, layout, phases};
use crate::transport::bench::layout::{arrival, carried};

const LATENCY: u64 = 7;
/// A frame is kept while no more than this many rows are held.
const ROWS: usize = 1024 - 2 * MAX_FRAME / 64;

struct Bench<'a> {
    local: Station,
    waiting: VecDeque<Frame>,
    /// Bytes sent of the first frame that waits.
    sent: usize,
    /// With the cycle in which each is judged.
    inside: VecDeque<(u64, Frame)>,
    consumer: RowSink,
    counted: CounterSet,
    /// The opcodes that were passed on, and whether they had a tag.
    passed: &'a mut BTreeSet<(u8, bool)>,
}

impl Bench<'_> {
    fn send_beat(&mut self, unit: &mut Unit) {
        let Some(frame) = self.waiting.front() else { return };
        let beat = &frame.bytes[self.sent..frame.bytes.len().min(self.sent + 64)];
        let (keep, last) = (u64::MAX >> (64 - beat.len()), self.sent + beat.len() == frame.bytes.len());
        unit.set("valid_i", true);
        unit.set_fields("beat_i", &layout::row(beat).with("keep", 64, keep).with("last", 1, last));
        unit.set_fields("bad_i", &fields().with("bad", 1, frame.flagged).only_if(last));
        self.sent += 64;
        if last {
            self.sent = 0;
            self.inside.extend(self.waiting.pop_front().map(|frame| (unit.cycle() + LATENCY, frame)));
        }
    }

    fn expect_verdict(&mut self, unit: &mut Unit, answer_room: bool, arrival_room: bool) -> Outcome {
        let is_due = self.inside.front().is_some_and(|&(due, _)| due == unit.cycle());
        let (mut counters, mut answers, mut arrives, mut asks) = (CounterSet::default(), false, false, false);
        if let Some((_, frame)) = is_due.then(|| self.inside.pop_front()).flatten() {
            counters.insert(Counter::RxFrames);
            match judge(&frame, self.local) {
                Err(counter) => counters.insert(counter),
                Ok(kept) => {
                    let opcode = kept.headers.opcode;
                    let is_answer = opcode.operation() == Operation::Feedback;
                    answers = is_answer && answer_room;
                    arrives = !is_answer && arrival_room && self.consumer.held() <= ROWS;
                    asks = arrives && opcode.operation().is_response();
                    counters.insert_if(!answers && !arrives, Counter::RxOverruns);
                    let tagged = self.local.vlan.is_some();
                    self.passed.extend((answers || arrives).then_some((opcode.code(), tagged)));

                    let start = opcode.header_len() + Vlan::len_of(self.local.vlan);
                    let rows = if kept.payload == 0 { &[] } else { &frame.bytes[..start + kept.payload] };
                    expect_item(unit, &kept, start, rows.len().div_ceil(64))?;
                    self.consumer.push(if arrives { rows } else { &[] });
                }
            }
        }
        self.counted |= counters;
        unit.expect_fields("counts_o", &layout::counts(counters))?;
        unit.expect("answer_o", answers)?;
        unit.expect("arrival_o", arrives)?;
        unit.expect("query_o", asks)
    }
}

fn expect_item(unit: &mut Unit, kept: &Kept, start: usize, rows: usize) -> Outcome {
    let Headers { opcode, qp, epoch, psn, stamp, link, feedback, .. } = kept.headers;
    let (item, now) = (fields().with("qp", 13, qp.0), unit.cycle());
    if opcode.operation() == Operation::Feedback {
        let answer = layout::answer(epoch, Answer { psn, stamp, lost: link, feedback });
        return unit.expect_fields("answer_item_o", &item.and(answer).ignoring("reserved"));
    }
    if opcode.operation().is_response() {
        let query = item.clone().with("epoch", 8, epoch).with("rc", 1, opcode.is_rc());
        unit.expect_fields("query_item_o", &query.with("psn", 24, psn.get()))?;
    }
    let item = item
        .and(arrival(&kept.headers, carried(&kept.headers), [kept.marked, kept.trimmed], kept.payload as u32))
        .and(operands(&kept.headers))
        .with("since", 24, now)
        .maybe("start", 7, (rows > 0).then_some(start as u64))
        .with("rows", 7, rows as u64);
    unit.expect_fields("arrival_item_o", &item)
}

/// Holds the parser to `plait_wire` on streams of frames, which must be dropped for each of `reasons`.
/// Returns the opcodes that it passed on.
fn agrees(cases: u32, sent: impl Strategy<Value = Sent>, reasons: &[Counter]) -> BTreeSet<(u8, bool)> {
    let (counted, passed) = (Cell::new(CounterSet::default()), RefCell::default());
    check("parser", cases, (station(), vec(sent, 0..100), phases()), |unit, (local, sent, phases)| {
        let waiting = sent.into_iter().map(|sent| frame(unit, local, sent)).collect();
        let ((inside, consumer), passed) = (Default::default(), &mut *passed.borrow_mut());
        let mut bench = Bench { local, waiting, sent: 0, inside, consumer, counted: counted.get(), passed };
        unit.set_fields("local_i", &layout::address(local.address));
        unit.set_fields("vlan_i", &layout::vlan(local.vlan));
        for chances in cycles(&phases).chain([[100; 4]]).cycle() {
            if bench.waiting.is_empty() && bench.inside.is_empty() && bench.consumer.held() == 0 {
                break;
            }
            let ([send, answer_room, arrival_room, read], was_held) =
                (unit.toss(chances), bench.consumer.held() > 0);
            unit.set("valid_i", false);
            if send {
                bench.send_beat(unit);
            }
            unit.set("now_i", unit.cycle());
            unit.set("answer_room_i", answer_room);
            unit.set("arrival_room_i", arrival_room);
            bench.expect_verdict(unit, answer_room, arrival_room)?;
            bench.consumer.tick(unit, read && was_held)?;
        }
        counted.set(bench.counted);
        Ok(())
    });
    assert!(reasons.iter().all(|&reason| counted.get().contains(reason)), "not all of {reasons:?} came up");
    passed.into_inner()
}

#[test]
fn every_opcode_of_both_modes_is_read_with_a_vlan_tag_or_without() {
    let all = opcodes().into_iter().flat_map(|opcode| [(opcode.code(), false), (opcode.code(), true)]);
    assert_eq!(agrees(200, sent(Just(Harm::None)), &[]), all.collect());
}

#[test]
fn bad_frame_is_dropped_for_the_reason_that_the_wire_format_gives() {
    use Counter::*;
    let reasons = [RxMacErrors, RxTruncated, RxForeign, RxOversized, RxMalformed, RxBadIcrc, RxNoSuchQp];
    agrees(400, sent(harm()), &reasons);
}

#[test]
fn full_ingress_buffer_drops_new_frames_and_keeps_the_old_ones_whole() {
    let long = (sent(Just(Harm::None)), 2000..4100usize).prop_map(|(sent, payload)| {
        match sent.headers.opcode.operation().has_payload() {
            true => Sent { payload, ..sent },
            false => Sent { harm: Harm::Resize(MAX_FRAME + payload), ..sent },
        }
    });
    agrees(32, long, &[Counter::RxOverruns, Counter::RxOversized]);
}
