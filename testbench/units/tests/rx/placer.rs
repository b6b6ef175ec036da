use std::collections::VecDeque;

use super::bench::placements::{ATOMICS, Due, Read};
use super::bench::regions;
use crate::harness::{Lag, Outcome, Reads, Unit, Writes, check, cycles, phases};

/// In which a placer that is not held up must make some progress.
const PATIENCE: usize = 100;

#[derive(Default)]
struct Bench {
    due: Due,
    jobs_started: usize,

    /// Of the writes that have started and whose sequels have not left.
    tags: VecDeque<u64>,
    reads: Reads,
    writes: Writes,
}

impl Bench {
    fn pop_sequel(&mut self, unit: &mut Unit, active: bool) -> Outcome {
        let popped = if active { unit.take("valid_o", &mut self.due.sequels)? } else { None };
        unit.set("pop_i", popped.is_some());
        let Some((sequel, write)) = popped else { return Ok(()) };
        let ended = write.is_none() || self.tags.pop_front().is_some_and(|tag| !self.writes.is_open(tag));
        unit.require(ended, || "a sequel has left before its write has ended".into())?;
        unit.expect("error_o", write == Some(true))?;
        unit.expect_fields("sequel_o", &sequel)
    }

    fn take_reads(&mut self, unit: &mut Unit, active: bool) -> Outcome {
        let taken = if active { unit.get("short_valid_o")? } else { 0 };
        unit.set("short_pop_i", taken);
        let descriptors = unit.get_fields("short_o", [64, 13, 8, 64, 13, 8, 64, 13, 8])?;
        for (port, found) in descriptors.rchunks(3).enumerate().filter(|(port, _)| taken >> port & 1 != 0) {
            let read = self.due.reads[port].pop_front();
            let due = read.as_ref().map(|read| [read.address, read.data.len() as u64]);
            unit.require(due == Some([found[0], found[1]]), || format!("read {found:x?}, not {due:x?}"))?;
            let Some(Read { data, fails, after, .. }) = read else { continue };
            let is_alone = self.jobs_started == after && self.writes.is_empty();
            unit.require(port != ATOMICS || is_alone, || "an atomic reads beside a write".into())?;
            self.reads.open_tag(unit, found[2], data, fails)?;
        }
        Ok(())
    }

    fn take_job(&mut self, unit: &mut Unit, room: bool) -> Outcome {
        unit.expect_only_if("job_valid_o", room)?;
        if let Some((job, write)) = unit.take("job_valid_o", &mut self.due.jobs)? {
            unit.expect_fields("job_o", &job)?;
            self.tags.extend(write.map(|fails| self.writes.open(unit, fails)).transpose()?);
            self.jobs_started += 1;
        }
        Ok(())
    }

    fn cycle(&mut self, unit: &mut Unit, room: &mut Lag, chances: [u32; 6]) -> Outcome {
        let [push, job_room, end, pop, ask, answer] = unit.toss(chances);
        unit.set("job_room_i", job_room);
        unit.expect("idle_o", self.due.sequels.is_empty())?;
        self.pop_sequel(unit, pop)?;
        self.reads.serve(unit, "read_beat_i", answer);
        self.take_reads(unit, ask)?;
        self.writes.serve(unit, end);
        self.take_job(unit, job_room)?;
        if let Some(has_read) = unit.take("atomic_left_o", &mut self.due.atomics)? {
            unit.expect("atomic_read_o", has_read)?;
        }
        let pushed = (room.pass(unit.is_set("room_o")?) && push).then(|| self.due.place(unit));
        let (placement, extent) = pushed.map(|[placement, extent]| (placement, extent)).unzip();
        unit.offer("push_i", "placement_i", placement);
        unit.offer("push_i", "extent_i", extent);
        unit.tick()
    }
}

#[test]
fn each_piece_entry_and_atomic_is_written_and_its_sequel_leaves_in_order_once_that_has_ended() {
    check("placer", 96, phases(), |unit, phases| {
        let (mut bench, mut room) = (Bench::default(), Lag::new(8));
        regions::load(unit);
        unit.set("region_granted_i", true);
        cycles(&phases).try_for_each(|chances| bench.cycle(unit, &mut room, chances))?;
        let mut stalled = 0;
        while let left @ 1.. = bench.due.sequels.len() {
            bench.cycle(unit, &mut room, [0, 100, 100, 100, 100, 100])?;
            stalled = if bench.due.sequels.len() == left { stalled + 1 } else { 0 };
            unit.require(stalled < PATIENCE, || format!("{left} sequels were lost"))?;
        }
        unit.require(bench.due.jobs.is_empty(), || "jobs were lost".into())?;
        unit.require(bench.due.reads.iter().all(VecDeque::is_empty), || "reads were left out".into())?;
        unit.require(bench.due.atomics.is_empty(), || "atomics left unannounced".into())?;
        unit.expect("idle_o", true)
    });
}
