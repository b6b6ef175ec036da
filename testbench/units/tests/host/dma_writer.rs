use std::collections::{BTreeSet, VecDeque};

use proptest::collection::vec;
use proptest::prelude::*;
use rand::Rng;

use crate::harness::packets::payload_length;
use crate::harness::{Fields, Outcome, RowSource, Unit, check, cycles, fields, layout, phases};

/// The two queues. A write's tag is the index of its queue.
const QUEUES: [&str; 2] = ["completion", "placement"];
const COMPLETION: usize = 0;
const PLACEMENT: usize = 1;

#[derive(Clone, Copy, Debug)]
enum Job {
    /// Of this many bytes.
    Word(usize),
    /// It starts this far into its frame, and is written in so many pieces at most.
    Payload { start: usize, length: usize, pieces: usize },
    /// Only frees the rows of this many bytes.
    Discard(usize),
}

/// An address, and the bytes to write there.
type Write = (u64, Vec<u8>);

#[derive(Default)]
struct Bench {
    ingress: RowSource,
    /// For each queue: the jobs that it has yet to be given, and the writes that are due.
    waiting: [VecDeque<Fields>; 2],
    expected: [VecDeque<Write>; 2],
    /// The address, the length and the tag of each write so far, and apart from that its data.
    descriptors: Vec<[u64; 3]>,
    transfers: Vec<Vec<u8>>,
    beats: Vec<u8>,
}

impl Bench {
    fn add(&mut self, unit: &mut Unit, queue: usize, job: Job) {
        match job {
            Job::Word(length) => {
                let word = unit.random_bytes(length);
                self.add_write(unit, queue, &word, None, 0);
            }
            Job::Discard(bytes) => {
                let (rows, start) =
                    (self.ingress.push(&unit.random_bytes(bytes)), unit.noise.random_range(0..1 << 13));
                self.add_write(unit, queue, &[], Some(start), rows);
            }
            Job::Payload { start, length, pieces } => {
                let frame = unit.random_bytes(start + length);
                let rows = self.ingress.push(&frame);
                let cuts = (1..pieces).map(|_| unit.noise.random_range(start..frame.len()));
                let edges = Vec::from_iter(BTreeSet::from_iter(cuts.chain([start, frame.len()])));
                for (&from, &to) in edges.iter().zip(&edges[1..]) {
                    self.add_write(
                        unit,
                        queue,
                        &frame[from..to],
                        Some(from),
                        if to == frame.len() { rows } else { 0 },
                    );
                }
            }
        }
    }

    /// The data is a word, unless it has a `start` in the frame.
    fn add_write(&mut self, unit: &mut Unit, queue: usize, data: &[u8], start: Option<usize>, rows: usize) {
        let address = unit.noise.random::<u64>();
        let job = fields()
            .with("address", 64, address)
            .with("len", 13, data.len() as u64)
            .with("tag", 8, queue as u8)
            .with("is_word", 1, start.is_none())
            .and(layout::bytes(if start.is_none() { data } else { &[] }, 16))
            .maybe("start", 13, start.map(|start| start as u64))
            .with("rows", 7, rows as u64);
        self.waiting[queue].push_back(job);
        self.expected[queue].extend((!data.is_empty()).then(|| (address, data.to_vec())));
    }

    /// Gives a queue its next job, if it has room.
    fn push(&mut self, unit: &mut Unit, queue: usize) -> Outcome {
        let name = QUEUES[queue];
        let job = unit.is_set(&format!("{name}_room_o"))?.then(|| self.waiting[queue].pop_front()).flatten();
        unit.offer(&format!("{name}_i"), &format!("{name}_job_i"), job);
        Ok(())
    }

    fn tick(&mut self, unit: &mut Unit, take_descriptor: bool, take_data: bool) -> Outcome {
        unit.set("write_ready_i", take_descriptor);
        unit.set("data_ready_i", take_data);
        if take_descriptor && unit.get("write_valid_o")? == 1 {
            self.descriptors.push(unit.get_fields("write_o", [64, 13, 8])?);
        }
        if take_data && unit.get("data_valid_o")? == 1 {
            self.beats.extend(unit.get_row("data_o")?);
            if unit.get_fields("data_o", [1])? == [1] {
                self.transfers.push(std::mem::take(&mut self.beats));
            }
        }
        self.ingress.tick(unit)?;
        QUEUES.iter().for_each(|queue| unit.set(&format!("{queue}_i"), false));
        Ok(())
    }

    /// Lets the writer finish, and checks all that it wrote.
    fn finish(&mut self, unit: &mut Unit) -> Outcome {
        for _ in 0..600 {
            self.push(unit, COMPLETION)?;
            self.push(unit, PLACEMENT)?;
            self.tick(unit, true, true)?;
        }
        prop_assert_eq!(self.descriptors.len(), self.transfers.len());
        for (&[address, length, tag], beats) in self.descriptors.iter().zip(&self.transfers) {
            let (expected_address, mut data) = self.expected[tag as usize].pop_front().unwrap_or_default();
            prop_assert_eq!((address, length), (expected_address, data.len() as u64));
            data.resize(data.len().next_multiple_of(64), 0);
            prop_assert_eq!(beats, &data);
        }
        prop_assert!(self.expected.iter().all(VecDeque::is_empty), "a write is missing");
        prop_assert!(self.ingress.is_empty(), "rows are not freed");
        Ok(())
    }
}

fn placement() -> impl Strategy<Value = Job> {
    let payload =
        (0..128usize, payload_length().prop_map(|length| length.max(1)), prop_oneof![Just(1), 1..=8usize]);
    prop_oneof![
        4 => payload.prop_map(|(start, length, pieces)| Job::Payload { start, length, pieces }),
        1 => (1..=16usize).prop_map(Job::Word),
        1 => payload_length().prop_map(Job::Discard),
    ]
}

#[test]
fn payload_moves_from_any_byte_to_the_start_of_a_beat_and_its_rows_are_freed_under_any_stalls() {
    check("dma_writer", 48, (vec(placement(), 1..40), phases()), |unit, (placements, phases)| {
        let (mut bench, mut placements) = (Bench::default(), placements.into_iter().cycle());
        for chances in cycles(&phases) {
            let [complete, place, take_descriptor, take_data] = unit.toss(chances);
            let jobs = [
                (COMPLETION, complete, Job::Word(8)),
                (PLACEMENT, place, placements.next().unwrap_or(Job::Word(8))),
            ];
            for (queue, _, job) in jobs.into_iter().filter(|&(_, active, _)| active) {
                if bench.waiting[queue].is_empty() {
                    bench.add(unit, queue, job);
                }
                bench.push(unit, queue)?;
            }
            bench.tick(unit, take_descriptor, take_data)?;
        }
        bench.finish(unit)
    });
}

#[test]
fn completions_go_before_placements_that_came_with_them() {
    check("dma_writer", 8, vec(placement(), 1..=4), |unit, placements| {
        let mut bench = Bench::default();
        for &placement in &placements {
            bench.add(unit, COMPLETION, Job::Word(8));
            bench.add(unit, PLACEMENT, placement);
        }
        bench.finish(unit)?;
        prop_assert!(bench.descriptors.is_sorted_by_key(|&[_, _, queue]| queue));
        Ok(())
    });
}

#[test]
fn placement_waits_for_32_completions_at_most() {
    check("dma_writer", 2, 1..=3usize, |unit, placements| {
        let mut bench = Bench::default();
        (0..100).for_each(|_| bench.add(unit, COMPLETION, Job::Word(8)));
        (0..placements).for_each(|_| bench.add(unit, PLACEMENT, Job::Word(8)));
        bench.finish(unit)?;
        let places = (1..).zip(&bench.descriptors).filter(|(_, [_, _, queue])| *queue == PLACEMENT as u64);
        prop_assert_eq!(Vec::from_iter(places.map(|(place, _)| place)), &[33, 66, 99][..placements]);
        Ok(())
    });
}
