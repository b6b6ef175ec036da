//! Placements of every kind, and the reads, writes and sequels that each should lead to.

use std::collections::VecDeque;

use plait_transport::Reply;
use plait_wire::host::{ATOMIC_LOG_BYTES, ATOMIC_RESULTS, Action, ReceiveEntry, Rights, SEGMENTS, Segment};
use plait_wire::{Opcode, Operation, Write as Message};
use rand::Rng;

use super::layout::{Extent, Mishap, Sequel, extra, record};
use super::regions::{self, DOMAIN};
use crate::harness::{Fields, Unit, fields, layout};

/// The placer's ports for reads.
const PAGES: usize = 0;
const LISTS: usize = 1;
pub const ATOMICS: usize = 2;

pub struct Read {
    pub address: u64,
    pub data: Vec<u8>,
    pub fails: bool,
    /// The jobs of earlier placements.
    pub after: usize,
}

/// What the placer has yet to do. A write says whether it fails, and is `None` where nothing is written.
#[derive(Default)]
pub struct Due {
    pub reads: [VecDeque<Read>; 3],
    pub jobs: VecDeque<(Fields, Option<bool>)>,
    pub sequels: VecDeque<(Fields, Option<bool>)>,
    jobs_ever: usize,
    /// For each atomic, whether it reads memory.
    pub atomics: VecDeque<bool>,
    /// Of each QP that has connected: whether an RC request has had a mishap since.
    spoilt: [Option<bool>; 16],
}

/// Bytes that lie together on the bus, or that fail together.
struct Piece {
    address: u64,
    len: usize,
    mishap: Mishap,
}

impl Due {
    /// Makes up a placement and its extent.
    pub fn place(&mut self, unit: &mut Unit) -> [Fields; 2] {
        use Operation::*;
        let operations =
            [Write, Write, Send, Send, ReadResponse, AtomicResponse, Read, CompareSwap, FetchAdd];
        let (qp, [reconnect]) = (unit.pick(&[0u16, 1, 8, 15]), unit.toss([10]));
        let connect = reconnect || self.spoilt[usize::from(qp)].is_none();
        let operation = if connect { Probe } else { unit.pick(&operations) };
        let [has_rows, accept, replay, immediate, ends, matches] = unit.toss([85, 75, 60, 40, 50, 50]);
        let accept = accept && !connect;
        let opcode = Opcode::multipath(operation, immediate).or(Opcode::multipath(operation, false)).unwrap();
        let (entry_address, value, operand, compare) = unit.noise.random::<(u64, u32, u64, u64)>();
        let (start, next_record) = (unit.noise.random_range(54..=102), unit.noise.random_range(0..16u8));
        let longest = unit.pick(&[64, 4096]);
        let payload =
            if has_rows && operation.has_payload() { unit.noise.random_range(1..=longest) } else { 0 };
        let rows = if payload == 0 { 0 } else { (start + payload as usize).div_ceil(64) };

        let mut sequel = Sequel { qp, connect, ..Sequel::any(unit, operation) };
        let reads_before = self.reads[ATOMICS].len();
        let pulls = operation == Read || operation.is_atomic();
        (sequel.ruling.accept, sequel.ruling.replay) = (accept, pulls && !accept && replay);
        sequel.ruling.reply = if pulls { Reply::Response } else { Reply::Feedback };
        let fills_entry = accept && (opcode.has_immediate() || (operation == Send && ends));
        let placement = fields()
            .with("start", 7, start as u64)
            .with("rows", 7, rows as u64)
            .with("immediate", 1, opcode.has_immediate())
            .with("fills_entry", 1, fills_entry)
            .with("entry_address", 64, entry_address)
            .with("next_record", 4, next_record)
            .and(extra(opcode, value, operand))
            .with("compare", 64, compare)
            .and(sequel.fields());

        let (extent, mut pieces) = match operation {
            Write if accept => self.single(unit, Rights::REMOTE_WRITE, payload),
            CompareSwap | FetchAdd if accept => self.single(unit, Rights::REMOTE_ATOMIC, 8),
            Send if accept && payload > 0 => self.listed(unit, payload, false),
            ReadResponse if accept => self.listed(unit, payload, ends || payload == 0),
            AtomicResponse if accept => self.listed(unit, 8, true),
            _ => (Extent::default(), vec![Piece { address: 0, len: 0, mishap: Mishap::None }]),
        };

        let is_rc_request = sequel.rc && accept && !operation.is_response();
        let was_spoilt = !connect && self.spoilt[usize::from(qp)] == Some(true);
        pieces
            .iter_mut()
            .filter(|_| is_rc_request && was_spoilt)
            .for_each(|piece| piece.mishap = Mishap::Access);

        // What is written in place of a payload, and what is written after it.
        let (mut word, mut epilogue) = ((operation == AtomicResponse).then_some(compare), None);
        let mut has_result = false;
        if operation.is_atomic() && accept {
            let original = if matches { compare } else { unit.noise.random() };
            let piece = &mut pieces[0];
            if piece.mishap == Mishap::None
                && self.read(unit, ATOMICS, piece.address, &original.to_le_bytes())
            {
                piece.mishap = Mishap::Dma;
            }
            has_result = piece.mishap == Mishap::None;
            word = Some(if operation == FetchAdd { original.wrapping_add(operand) } else { operand });
            piece.len = if operation == FetchAdd || matches { 8 } else { 0 };
            sequel.message.address = original;
            epilogue = Some((16, has_result.then(|| record(sequel.psn.get(), original).to_vec())));
        } else if operation.is_atomic() && sequel.ruling.replay {
            let (mut log, original) = (vec![0; ATOMIC_LOG_BYTES], unit.noise.random());
            let place = &mut log[64 * unit.noise.random_range(0..ATOMIC_RESULTS)..][..16];
            place.copy_from_slice(&record((sequel.psn + u32::from(!matches)).get(), original));
            has_result = !self.read(unit, ATOMICS, entry_address, &log) && matches;
            sequel.message.address = original;
            sequel.ruling.reply = if has_result { Reply::Response } else { Reply::None };
        } else if fills_entry {
            let immediate = if opcode.has_immediate() { value } else { 0 };
            let mut entry = ReceiveEntry { length: sequel.message.length, immediate }.to_bytes().to_vec();
            let action = if opcode.has_immediate() { Action::SendImmediate } else { Action::Send };
            entry.extend((action as u32).to_le_bytes().into_iter().filter(|_| operation == Send));
            epilogue = Some((entry.len(), Some(entry)));
        }

        self.atomics.extend(operation.is_atomic().then(|| self.reads[ATOMICS].len() > reads_before));
        let has_mishap = pieces.iter().any(|piece| piece.mishap != Mishap::None);
        self.spoilt[usize::from(qp)] = Some(was_spoilt || (is_rc_request && has_mishap));

        let sequel = |closing, mishap| {
            let fields = Sequel { closing, mishap, ..sequel }.fields();
            if operation.is_atomic() && !has_result { fields.ignoring("address") } else { fields }
        };
        let mut done = 0;
        for (index, &Piece { address, len, mishap }) in pieces.iter().enumerate() {
            let (last, written) = (index + 1 == pieces.len(), if mishap == Mishap::None { len } else { 0 });
            let bytes = word.map(|word| word.to_le_bytes()[done.min(8)..][..written].to_vec());
            let source = source(word.is_some(), bytes, start + done).only_if(written > 0);
            let sequel = sequel(last && epilogue.is_none(), mishap);
            self.write(unit, (address, written), source, if last { rows } else { 0 }, sequel);
            done += len;
        }
        if let Some((len, bytes)) = epilogue {
            self.write(unit, (entry_address, len), source(true, bytes, 0), 0, sequel(true, Mishap::None));
        }
        [placement, extent.fields()]
    }

    /// Part of a message that lies in one segment.
    fn single(&mut self, unit: &mut Unit, right: Rights, len: u32) -> (Extent, Vec<Piece>) {
        let ([good], atomic) = (unit.toss([90]), right == Rights::REMOTE_ATOMIC);
        let (offset, more) = if atomic { (0, 0) } else { (offset(unit), unit.noise.random_range(0..300)) };
        let segment @ Segment { address, length, key } =
            regions::segment(unit, right, offset + len + more, good);
        let message = Message { offset, address, key, length, immediate: None };
        let extent = Extent { listed: false, message, len, exact: false, right, domain: DOMAIN };
        (extent, self.pieces(unit, segment, good, offset, len))
    }

    /// Part of a message that lies in the segments of a list.
    fn listed(&mut self, unit: &mut Unit, len: u32, exact: bool) -> (Extent, Vec<Piece>) {
        let (right, offset, [short, long]) = (Rights::LOCAL_WRITE, offset(unit), unit.toss([10, 20]));
        let (end, slip) = (offset + len, unit.pick(&[1, 1, 9, 300]));
        let total = if short { end.saturating_sub(slip) } else { end + if long { slip } else { 0 } };
        let cuts = [0, offset.min(total), end.min(total), total];
        let mut ends = [total; SEGMENTS];
        for place in &mut ends[1..] {
            let within = unit.noise.random_range(cuts[1]..=total);
            *place = if unit.noise.random() { within } else { unit.pick(&cuts) };
        }
        ends.sort();
        let starts = [0, ends[0], ends[1], ends[2]];
        let good = unit.toss([95; SEGMENTS]);
        let list: [_; SEGMENTS] =
            std::array::from_fn(|at| regions::segment(unit, right, ends[at] - starts[at], good[at]));

        let message = Message { offset, address: unit.noise.random(), ..Message::default() };
        let extent = Extent { listed: true, message, len, exact, right, domain: DOMAIN };
        if self.read(unit, LISTS, message.address, &Segment::list_to_bytes(&list)) {
            return (extent, vec![Piece { address: 0, len: 0, mishap: Mishap::Dma }]);
        }
        // A misfit shows in the segment where the extent ends, or else in the last.
        let last = ends.iter().position(|&segment_end| segment_end >= end).unwrap_or(SEGMENTS - 1);
        let mut pieces = Vec::new();
        for at in 0..=last {
            let (from, to) = (offset.max(starts[at]), end.min(ends[at]));
            if at == last && (total < end || (exact && total > end)) {
                pieces.push(Piece { address: 0, len: 0, mishap: Mishap::Length });
            } else if at == last || from < to {
                pieces.extend(self.pieces(unit, list[at], good[at], from - starts[at], to - from));
            }
        }
        (extent, pieces)
    }

    fn pieces(&mut self, unit: &mut Unit, segment: Segment, good: bool, skip: u32, len: u32) -> Vec<Piece> {
        if len == 0 || !good {
            let mishap = if len == 0 { Mishap::None } else { Mishap::Access };
            return vec![Piece { address: 0, len: len as usize, mishap }];
        }
        let entry = |&address: &u64| regions::page_entry(segment.key, address);
        let bytes: Vec<_> = (segment.address + u64::from(skip)..).take(len as usize).collect();
        let piece = |run: &[u64]| {
            let mut read = |entry| self.read(unit, PAGES, entry, &regions::page(entry).to_le_bytes());
            let mishap = if entry(&run[0]).is_some_and(&mut read) { Mishap::Dma } else { Mishap::None };
            Piece { address: regions::bus_address(segment.key, run[0]), len: run.len(), mishap }
        };
        bytes.chunk_by(|one, other| entry(one) == entry(other)).map(piece).collect()
    }

    /// Returns whether the read fails.
    fn read(&mut self, unit: &mut Unit, port: usize, address: u64, data: &[u8]) -> bool {
        let [fails] = unit.toss([5]);
        self.reads[port].push_back(Read { address, data: data.to_vec(), fails, after: self.jobs_ever });
        fails
    }

    fn write(&mut self, unit: &mut Unit, to: (u64, usize), source: Fields, rows: usize, sequel: Fields) {
        let ((address, len), [fails]) = (to, unit.toss([10]));
        let write = (len > 0).then_some(fails);
        if len > 0 || rows > 0 {
            let job = layout::descriptor(address, len).and(source).with("rows", 7, rows as u64);
            self.jobs.push_back((if len > 0 { job } else { job.ignoring("address") }, write));
            self.jobs_ever += 1;
        }
        self.sequels.push_back((sequel, write));
    }
}

fn offset(unit: &mut Unit) -> u32 {
    let most = unit.pick(&[0, 3, 1 << 22]);
    256 * unit.noise.random_range(0..=most)
}

/// The part of a `write_job_t` that says where its bytes come from.
fn source(is_word: bool, bytes: Option<Vec<u8>>, start: usize) -> Fields {
    let word = fields().with("is_word", 1, is_word).and(layout::bytes(&bytes.unwrap_or_default(), 16));
    word.maybe("start", 13, (!is_word).then_some(start as u64))
}
