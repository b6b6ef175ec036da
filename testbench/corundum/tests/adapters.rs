//! The two DMA adapters alone, with the segments of the boards and with those of Corundum's template.

use std::collections::VecDeque;

use rand::Rng;

use crate::bench::dma::Dma;
use crate::bench::memory::{Memory, PAGE};
use crate::bench::pins::Pins;

const TRANSFERS: usize = 600;

/// A transfer, in two pages of its own.
#[derive(Clone)]
struct Job {
    tag: u8,
    address: u64,
    bytes: Vec<u8>,
    fails: bool,
}

struct Bench {
    pins: Pins,
    memory: Memory,
    dma: Dma,
    jobs: Vec<Job>,
    offered: usize,
    /// No job is offered before this cycle.
    opens: u64,
}

impl Bench {
    /// Runs of short transfers use up the tags, and runs of long ones the ring.
    fn new(design: &str, stall: f64) -> Self {
        let (mut pins, mut memory) = (Pins::new(design, 1, stall), Memory::default());
        let base = memory.allocate(2 * PAGE * TRANSFERS);
        let place = |number: usize| base + (2 * PAGE * number) as u64;
        memory.failing = place(0)..place(TRANSFERS / 10);
        let job = |number: usize| {
            let (offset, len) = match (number / 200, number % 4) {
                (0, _) => (pins.noise.random_range(0..PAGE), pins.noise.random_range(1..=130)),
                (_, 0) => (0, PAGE),
                _ => (pins.noise.random_range(0..PAGE), pins.noise.random_range(1..=PAGE)),
            };
            let address = place(number * 77 % TRANSFERS) + offset as u64;
            let fails = memory.failing.contains(&address);
            Job { tag: number as u8, address, bytes: pins.random_bytes(len), fails }
        };
        let jobs = (0..TRANSFERS).map(job).collect();
        Self { dma: Dma::new(&pins), pins, memory, jobs, offered: 0, opens: 0 }
    }

    /// Begins a cycle, in which the next job may be offered on this port.
    fn settle(&mut self, port: &str) {
        let Self { pins, memory, dma, .. } = self;
        assert!(pins.design.cycle() < 200_000, "it hangs");
        let job = self.jobs.get(self.offered).filter(|_| pins.design.cycle() >= self.opens && pins.allows());
        pins.set([port, "valid"], job.is_some());
        if let Some(job) = job {
            pins.set([port, "address"], job.address);
            pins.set([port, "len"], job.bytes.len() as u64);
            pins.set([port, "tag"], job.tag);
        }
        dma.drive(pins, memory);
        pins.design.settle().unwrap();
        dma.observe(pins, memory);
        self.offered += usize::from(job.is_some() && pins.is_set([port, "ready"]));
    }
}

fn benches() -> impl Iterator<Item = Bench> {
    ["app_dma_256", "app_dma_512"]
        .into_iter()
        .flat_map(|design| [0.0, 0.4].map(|stall| Bench::new(design, stall)))
}

#[test]
fn reads_come_back_whole_and_in_order_and_a_failed_one_is_marked() {
    for mut bench in benches() {
        for job in &bench.jobs {
            bench.memory.at(job.address, job.bytes.len()).copy_from_slice(&job.bytes);
        }
        let (mut due, mut bytes, mut failed) = (VecDeque::from(bench.jobs.clone()), Vec::new(), false);
        while let Some(job) = due.front() {
            bench.settle("read_");
            let pins = &mut bench.pins;
            if pins.is_set(["read_data_", "valid"]) {
                assert_eq!(pins.get(["read_data_", "tag"]), job.tag.into());
                bytes.extend(pins.get_bytes(["read_data_", "row"]));
                failed |= pins.is_set(["read_data_", "error"]);
                assert_eq!(pins.is_set(["read_data_", "last"]), bytes.len() >= job.bytes.len());
                if bytes.len() >= job.bytes.len() {
                    assert!(failed == job.fails && (failed || bytes.starts_with(&job.bytes)));
                    (bytes, failed) = (Vec::new(), false);
                    due.pop_front();
                }
            }
            pins.design.tick().unwrap();
        }
    }
}

#[test]
fn write_is_in_memory_by_its_status_and_statuses_come_in_order() {
    // The data may come long before its descriptors, and fill the ring.
    for mut bench in benches().chain(benches().map(|bench| Bench { opens: 2000, ..bench })) {
        let jobs = bench.jobs.clone();
        let beats = jobs.iter().flat_map(|job| {
            job.bytes
                .chunks(64)
                .enumerate()
                .map(|(number, beat)| (beat, 64 * (number + 1) >= job.bytes.len()))
        });
        let (mut beats, mut due) = (beats.peekable(), jobs.iter().peekable());
        while let Some(&job) = due.peek() {
            let beat = beats.peek().copied().filter(|_| bench.pins.allows());
            bench.pins.set(["write_data_", "valid"], beat.is_some());
            bench.pins.set_bytes(["write_data_", "row"], beat.unwrap_or_default().0);
            bench.pins.set(["write_data_", "last"], beat.unwrap_or_default().1);
            bench.settle("write_");
            let pins = &mut bench.pins;
            beats.next_if(|_| beat.is_some() && pins.is_set(["write_data_", "ready"]));
            if pins.is_set(["write_status_", "valid"]) {
                let status = (pins.get(["write_status_", "tag"]), pins.is_set(["write_status_", "error"]));
                assert_eq!(status, (job.tag.into(), job.fails));
                assert!(job.fails || bench.memory.at(job.address, job.bytes.len()) == job.bytes);
                due.next();
            }
            pins.design.tick().unwrap();
        }
    }
}
