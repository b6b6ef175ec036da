use std::cell::Cell;
use std::collections::VecDeque;

use plait_transport::Answer;
use plait_wire::host::{Counter, CounterSet};
use plait_wire::{Address, Body, Ecn, Envelope, FrameError, MAX_FRAME, Packet, RoceFrame, icrc, trim};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use rand::Rng;

use crate::harness::packets::{address, packet};
use crate::harness::{Outcome, RowSink, Unit, check, cycles, fields, layout, phases};

const QPS: u32 = 16;
const LATENCY: u64 = 7;
/// A frame is kept while no more than this many rows are held.
const ROWS: usize = 512 - 2 * 65;

#[derive(Clone, Copy, Debug)]
enum Harm {
    None,
    Flagged,
    Flip(Index),
    /// Of a bit in the headers, under a good ICRC.
    Rewrite(usize),
    /// Cut or pad the frame by this many bytes, or to this many.
    Stretch(isize),
    Resize(usize),
    /// To this many bytes, with lengths and an ICRC to match.
    Reshape(usize),
    /// As a switch does, and then to a bit in the headers.
    Trim(Option<usize>),
}

#[derive(Clone, Copy, Debug)]
struct Sent {
    packet: Packet,
    payload: usize,
    ecn: Ecn,
    harm: Harm,
}

struct Frame {
    bytes: Vec<u8>,
    flagged: bool,
}

fn sent(harm: impl Strategy<Value = Harm>) -> impl Strategy<Value = Sent> {
    (packet(QPS), select(&[Ecn::NotCapable, Ecn::Capable, Ecn::Congested]), harm)
        .prop_map(|((packet, payload), ecn, harm)| Sent { packet, payload, ecn, harm })
}

fn harm() -> impl Strategy<Value = Harm> {
    let size = || prop_oneof![4 => 1..130usize, 1 => MAX_FRAME - 8..MAX_FRAME + 8, 1 => 1..9000usize];
    prop_oneof![
        2 => Just(Harm::None),
        1 => Just(Harm::Flagged),
        2 => any::<Index>().prop_map(Harm::Flip),
        8 => (0..8 * 82usize).prop_map(Harm::Rewrite),
        2 => (-8..70isize).prop_map(Harm::Stretch),
        2 => size().prop_map(Harm::Resize),
        3 => proptest::option::of(0..8 * 82usize).prop_map(Harm::Trim),
        4 => size().prop_map(|bytes| Harm::Reshape(bytes.max(58))),
    ]
}

fn frame(unit: &mut Unit, local: Address, Sent { packet, payload, ecn, harm }: Sent) -> Frame {
    let envelope = Envelope { source: Address::default(), destination: local, dscp: 26, ecn };
    let mut bytes = packet.to_frame(&envelope, &unit.random_bytes(payload));
    let length = bytes.len();
    match harm {
        Harm::None | Harm::Flagged => {}
        Harm::Flip(index) => bytes[index.index(length)] ^= 1 << unit.noise.random_range(0..8),
        Harm::Rewrite(bit) => bytes[bit / 8] ^= 1 << (bit % 8),
        Harm::Stretch(more) => bytes.resize(length.saturating_add_signed(more), 0xa5),
        Harm::Resize(length) => bytes.resize(length, 0xa5),
        Harm::Trim(bit) => {
            trim(&mut bytes);
            bit.into_iter().for_each(|bit| bytes[bit / 8] ^= 1 << (bit % 8));
        }
        Harm::Reshape(length) => {
            bytes.resize(length, 0xa5);
            bytes[16..18].copy_from_slice(&(length as u16 - 14).to_be_bytes());
            bytes[38..40].copy_from_slice(&(length as u16 - 34).to_be_bytes());
        }
    }
    if matches!(harm, Harm::Rewrite(_) | Harm::Reshape(_)) {
        bytes.truncate(bytes.len() - icrc::LEN);
        bytes.extend(icrc::compute(&bytes).to_le_bytes());
    }
    Frame { bytes, flagged: matches!(harm, Harm::Flagged) }
}

/// The packet, its mark unless it was trimmed, and the length of its payload; or why it is dropped.
fn judge(frame: &Frame, local: Address) -> Result<(Packet, Option<bool>, usize), Counter> {
    let counter = |error| match error {
        FrameError::Truncated => Counter::RxTruncated,
        FrameError::Foreign => Counter::RxForeign,
        FrameError::Oversized => Counter::RxOversized,
        FrameError::Malformed => Counter::RxMalformed,
        FrameError::BadIcrc => Counter::RxBadIcrc,
    };
    if frame.flagged {
        return Err(Counter::RxMacErrors);
    }
    if let Some(packet) = Packet::parse_trimmed(&frame.bytes, Some(local)) {
        return (packet.qp.0 < QPS).then_some((packet, None, 0)).ok_or(Counter::RxNoSuchQp);
    }
    let checked = RoceFrame::check(&frame.bytes, Some(local)).map_err(counter)?;
    let (packet, payload) = Packet::parse(&checked).map_err(counter)?;
    let marked = checked.envelope().ecn == Ecn::Congested;
    (packet.qp.0 < QPS).then_some((packet, Some(marked), payload.len())).ok_or(Counter::RxNoSuchQp)
}

struct Bench {
    local: Address,
    waiting: VecDeque<Frame>,
    /// Bytes sent of the first frame that waits.
    sent: usize,
    /// With the cycle in which each is judged.
    inside: VecDeque<(u64, Frame)>,
    consumer: RowSink,
    counted: CounterSet,
}

impl Bench {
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
        let (mut counters, mut kept) = (CounterSet::default(), (false, false));
        if let Some((_, frame)) = is_due.then(|| self.inside.pop_front()).flatten() {
            counters.insert(Counter::RxFrames);
            match judge(&frame, self.local) {
                Err(counter) => counters.insert(counter),
                Ok((packet, marked, payload)) => {
                    let is_answer = matches!(packet.body, Body::Feedback(_));
                    kept = (
                        is_answer && answer_room,
                        !is_answer && arrival_room && self.consumer.held() <= ROWS,
                    );
                    counters.insert_if(kept == (false, false), Counter::RxOverruns);
                    let rows =
                        if payload == 0 { &[] } else { &frame.bytes[64..packet.header_len() + payload] };
                    expect_item(unit, packet, marked, payload, rows.len().div_ceil(64))?;
                    self.consumer.push(if kept.1 { rows } else { &[] });
                }
            }
        }
        self.counted |= counters;
        unit.expect_fields("counts_o", &layout::counts(counters))?;
        unit.expect("answer_o", kept.0)?;
        unit.expect("arrival_o", kept.1)
    }
}

fn expect_item(
    unit: &mut Unit,
    packet: Packet,
    marked: Option<bool>,
    payload: usize,
    rows: usize,
) -> Outcome {
    let Packet { qp, epoch, psn, stamp, link, body } = packet;
    let (item, now) = (fields().with("qp", 13, qp.0), unit.cycle());
    let write = match body {
        Body::Feedback(feedback) => {
            let answer = layout::answer(epoch, Answer { psn, stamp, lost: link, feedback });
            return unit.expect_fields("answer_item_o", &item.and(answer).ignoring("reserved"));
        }
        Body::Write(write) => Some(write),
        Body::Probe => None,
    };
    let arrival = match marked {
        Some(marked) => {
            layout::arrival(epoch, layout::label(psn, stamp, link), marked, write, payload as u32)
        }
        None => layout::trimmed(epoch, psn, stamp),
    };
    let item = item.and(arrival).with("since", 24, now).with("rows", 7, rows as u64);
    unit.expect_fields("arrival_item_o", &item.ignoring("reserved"))
}

/// Holds the parser to `plait_wire` on streams of frames, which must be dropped for each of `reasons`.
fn agrees(cases: u32, sent: impl Strategy<Value = Sent>, reasons: &[Counter]) {
    let counted = Cell::new(CounterSet::default());
    check("parser", cases, (address(), vec(sent, 0..100), phases()), |unit, (local, sent, phases)| {
        let waiting = sent.into_iter().map(|sent| frame(unit, local, sent)).collect();
        let (inside, consumer) = Default::default();
        let mut bench = Bench { local, waiting, sent: 0, inside, consumer, counted: counted.get() };
        unit.set_fields("local_i", &layout::address(local));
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
}

#[test]
fn bad_frame_is_dropped_for_the_reason_that_the_wire_format_gives() {
    use Counter::*;
    let reasons = [RxMacErrors, RxTruncated, RxForeign, RxOversized, RxMalformed, RxBadIcrc, RxNoSuchQp];
    agrees(200, sent(harm()), &reasons);
}

#[test]
fn full_ingress_buffer_drops_new_frames_and_keeps_the_old_ones_whole() {
    let long = (sent(Just(Harm::None)), 1000..4100usize).prop_map(|(sent, payload)| match sent.packet.body {
        Body::Write(_) => Sent { payload, ..sent },
        _ => Sent { harm: Harm::Resize(MAX_FRAME + payload), ..sent },
    });
    agrees(24, long, &[Counter::RxOverruns, Counter::RxOversized]);
}
