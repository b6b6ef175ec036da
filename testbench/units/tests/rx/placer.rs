use std::collections::VecDeque;
use std::iter::repeat_n;

use rand::Rng;

use crate::harness::{Fields, Lag, Outcome, Unit, Writes, check, cycles, fields, layout, phases};

#[derive(Default)]
struct Bench {
    /// Each with whether its write fails, or `None` if it only frees rows.
    jobs: VecDeque<(Fields, Option<bool>)>,
    /// Each with the same for the write that it follows.
    sequels: VecDeque<(Fields, Option<bool>)>,
    /// Of the writes that have started and whose sequels have not left.
    tags: VecDeque<u64>,
    host: Writes,
}

impl Bench {
    fn placement(&mut self, unit: &mut Unit) -> Fields {
        let [has_rows, placed, immediate, payload_fails, entry_fails] = unit.toss([70, 70, 40, 10, 10]);
        let (address, entry_address, entry) = unit.noise.random::<(u64, u64, [u8; 8])>();
        let payload = if has_rows { unit.noise.random_range(1..=4096usize) } else { 0 };
        let (len, rows) = (if placed { payload } else { 0 }, payload.div_ceil(64) as u64);
        let has_entry = placed && immediate;

        let [head, middle, tail] = [14, 246, 36].map(|width| unit.cargo("sequel", width));
        let sequel = |reply: bool, completed: bool| {
            head.clone()
                .with("reply", 1, reply)
                .and(middle.clone())
                .with("completed", 1, completed)
                .and(tail.clone())
        };
        let [reply, completed] = unit.toss([80, 50]);
        let (payload_write, entry_write) = ((len > 0).then_some(payload_fails), Some(entry_fails));
        if has_rows {
            let job = layout::descriptor(address, len);
            let job = job.with("is_word", 1, false).any("word", 64).with("immediate", 1, immediate);
            self.jobs.push_back((job.with("rows", 7, rows), payload_write));
        }
        if has_entry {
            self.jobs.push_back((layout::word_job(entry_address, entry), entry_write));
            // The first of two writes reports only how it fared.
            self.sequels.extend(has_rows.then(|| (sequel(false, false), payload_write)));
        }
        self.sequels
            .push_back((sequel(reply, completed), if has_entry { entry_write } else { payload_write }));
        fields()
            .with("address", 64, address)
            .with("len", 13, len as u64)
            .with("immediate", 1, immediate)
            .with("rows", 7, rows)
            .with("has_entry", 1, has_entry)
            .with("entry_address", 64, entry_address)
            .with("entry", 64, u64::from_le_bytes(entry))
            .and(sequel(reply, completed))
    }

    fn pop_sequel(&mut self, unit: &mut Unit, active: bool) -> Outcome {
        let popped = if active { unit.take("valid_o", &mut self.sequels)? } else { None };
        unit.set("pop_i", popped.is_some());
        let Some((sequel, write)) = popped else { return Ok(()) };
        let ended = write.is_none() || self.tags.pop_front().is_some_and(|tag| !self.host.is_open(tag));
        unit.require(ended, || "a sequel has left before its write has ended".into())?;
        unit.expect("error_o", write == Some(true))?;
        unit.expect_fields("sequel_o", &sequel)
    }
}

#[test]
fn sequel_leaves_in_order_once_its_writes_have_ended_and_says_if_one_failed() {
    check("placer", 48, phases(), |unit, phases| {
        let (mut bench, mut room) = (Bench::default(), Lag::new(8));
        for chances in cycles(&phases).chain(repeat_n([0, 100, 100, 100], 600)) {
            let [push, job_room, end, pop] = unit.toss(chances);
            unit.set("job_room_i", job_room);
            unit.expect("idle_o", bench.sequels.is_empty())?;
            bench.pop_sequel(unit, pop)?;
            bench.host.serve(unit, end);
            unit.expect_only_if("job_valid_o", job_room)?;
            if let Some((job, write)) = unit.take("job_valid_o", &mut bench.jobs)? {
                unit.expect_fields("job_o", &job)?;
                bench.tags.extend(write.map(|fails| bench.host.open(unit, fails)).transpose()?);
            }
            let placement = (room.pass(unit.is_set("room_o")?) && push).then(|| bench.placement(unit));
            unit.offer("push_i", "placement_i", placement);
            unit.tick()?;
        }
        unit.require(bench.jobs.is_empty(), || "jobs were lost".into())?;
        unit.expect("idle_o", true)
    });
}
