use std::collections::VecDeque;

use proptest::collection::vec;
use proptest::prelude::*;
use rand::Rng;

use crate::harness::packets::payload_length;
use crate::harness::{Outcome, RowSource, Unit, check, cycles, fields, phases};

/// The two queues. A write's tag is the index of its queue.
const QUEUES: [&str; 2] = ["completion", "placement"];
const COMPLETION: usize = 0;
const PLACEMENT: usize = 1;

#[derive(Clone, Copy, Debug)]
enum Job {
    Word,
    Payload {
        length: usize,
        immediate: bool,
    },
    /// Only frees the rows of this many bytes.
    Discard(usize),
}

/// An address, and the bytes to write there.
type Write = (u64, Vec<u8>);

#[derive(Default)]
struct Bench {
    ingress: RowSource,
    expected: [VecDeque<Write>; 2],
    /// The address, the length and the tag of each write so far, and apart from that its data.
    descriptors: Vec<[u64; 3]>,
    transfers: Vec<Vec<u8>>,
    beats: Vec<u8>,
}

impl Bench {
    fn push(&mut self, unit: &mut Unit, queue: usize, job: Job) {
        let (address, word) = unit.noise.random::<(u64, u64)>();
        let (data, immediate, rows) = match job {
            Job::Word => (word.to_le_bytes().to_vec(), None, 0),
            Job::Discard(bytes) => (Vec::new(), None, self.ingress.push(&unit.random_bytes(bytes))),
            Job::Payload { length, immediate } => {
                let header = if immediate { 90 } else { 82 };
                let frame = unit.random_bytes(header + length);
                (frame[header..].to_vec(), Some(immediate), self.ingress.push(&frame[64..]))
            }
        };
        let is_word = matches!(job, Job::Word);
        let job = fields()
            .with("address", 64, address)
            .with("len", 13, data.len() as u64)
            .with("tag", 8, queue as u8)
            .with("is_word", 1, is_word)
            .maybe("word", 64, is_word.then_some(word))
            .maybe("immediate", 1, immediate)
            .with("rows", 7, rows as u64);
        unit.set(&format!("{}_i", QUEUES[queue]), true);
        unit.set_fields(&format!("{}_job_i", QUEUES[queue]), &job);
        self.expected[queue].extend((!data.is_empty()).then_some((address, data)));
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
        (0..500).try_for_each(|_| self.tick(unit, true, true))?;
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
    let payload = (payload_length(), any::<bool>());
    prop_oneof![
        4 => payload.prop_map(|(length, immediate)| Job::Payload { length: length.max(1), immediate }),
        1 => Just(Job::Word),
        1 => payload_length().prop_map(Job::Discard),
    ]
}

#[test]
fn payload_moves_to_the_start_of_a_beat_and_its_rows_are_freed_under_any_stalls() {
    check("dma_writer", 48, (vec(placement(), 1..40), phases()), |unit, (placements, phases)| {
        let (mut bench, mut placements) = (Bench::default(), placements.into_iter().cycle());
        for chances in cycles(&phases) {
            let [complete, place, take_descriptor, take_data] = unit.toss(chances);
            if complete && unit.get("completion_room_o")? == 1 {
                bench.push(unit, COMPLETION, Job::Word);
            }
            if place && unit.get("placement_room_o")? == 1 {
                bench.push(unit, PLACEMENT, placements.next().unwrap_or(Job::Word));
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
            bench.push(unit, COMPLETION, Job::Word);
            bench.push(unit, PLACEMENT, placement);
            bench.tick(unit, true, true)?;
        }
        bench.finish(unit)?;
        prop_assert!(bench.descriptors.is_sorted_by_key(|&[_, _, queue]| queue));
        Ok(())
    });
}
