use std::collections::{HashMap, VecDeque};
use std::iter::repeat_n;

use plait_wire::host::{CompletionEntry, Queue};
use plait_wire::{QpId, Status};
use rand::Rng;

use crate::harness::{Fields, Lag, Outcome, Unit, Writes, check, cycles, fields, layout, phases};

/// The first `SET_UP` are set up. The last two are past the table, and share their low bits with those.
const CQS: [u16; 6] = [0, 1, 1023, 2, 1024, 0x8001];
const SET_UP: usize = 3;
const LOAD_CYCLES: u64 = 6;

struct Ring {
    base: u64,
    entries: u64,
    written: u64,
}

#[derive(Default)]
struct Bench {
    rings: HashMap<u16, Ring>,
    /// The queue that was loaded last, and the cycle by which that is done.
    loading: (u16, u64),
    /// For each `Queue`: the entries to be written, with their completion queues.
    due: [VecDeque<(u16, CompletionEntry)>; 2],
    writes: Writes,
}

impl Bench {
    fn new(unit: &mut Unit) -> Outcome<Self> {
        let mut bench = Self::default();
        unit.wipe(1024)?;
        for &cq in &CQS[..SET_UP] {
            bench.load(unit, cq);
            (0..LOAD_CYCLES).try_for_each(|_| Self::tick(unit))?;
        }
        Ok(bench)
    }

    fn tick(unit: &mut Unit) -> Outcome {
        unit.tick()?;
        unit.set("load_i", false);
        Ok(())
    }

    fn load(&mut self, unit: &mut Unit, cq: u16) {
        let (base, log_size) = (unit.noise.random(), [0u8, 1, 3, 5, 31][unit.noise.random_range(0..5)]);
        unit.set("load_i", true);
        unit.set("load_index_i", cq);
        unit.set_fields("load_cq_i", &fields().with("base", 64, base).with("log_size", 5, log_size));
        self.rings.insert(cq, Ring { base, entries: 1 << log_size, written: 0 });
        self.loading = (cq, unit.cycle() + LOAD_CYCLES);
    }

    fn complete(&mut self, unit: &mut Unit, queue: Queue, cq: u16) -> Fields {
        let (qp, end) = (QpId(unit.noise.random_range(0..1 << 13)), unit.noise.random());
        let status = Status::ALL[unit.noise.random_range(0..Status::ALL.len())];
        let entry = CompletionEntry { qp, queue, end, status, phase: false };
        self.due[queue as usize].extend(self.rings.contains_key(&cq).then_some((cq, entry)));
        fields().with("qp", 13, qp.0).with("cq", 16, cq).with("end", 16, end).with("status", 4, status as u8)
    }

    /// Checks the job, if there is one, and says which queue it serves.
    fn accept_job(&mut self, unit: &mut Unit) -> Outcome<Option<Queue>> {
        let [word, _] = unit.get_fields("job_o", [64, 8])?;
        let queue = CompletionEntry::from_bytes(&word.to_le_bytes()).map_or(Queue::Send, |entry| entry.queue);
        let Some((cq, entry)) = unit.take("job_valid_o", &mut self.due[queue as usize])? else {
            return Ok(None);
        };
        let Ring { base, entries, written } = self.rings.get_mut(&cq).expect("only rings are written to");
        let entry = CompletionEntry { phase: *written / *entries % 2 == 0, ..entry };
        let address = base.wrapping_add(CompletionEntry::SIZE as u64 * (*written % *entries));
        *written += 1;
        unit.expect_fields("job_o", &layout::word_job(address, entry.to_bytes()))?;
        let [fails] = unit.toss([10]);
        self.writes.open(unit, fails)?;
        Ok(Some(queue))
    }
}

#[test]
fn completions_fill_their_rings_in_order_and_those_for_no_ring_are_dropped() {
    check("completer", 48, phases(), |unit, phases| {
        let (mut bench, mut send_room, mut job_room) = (Bench::new(unit)?, Lag::new(8), Lag::new(2));
        for chances in cycles(&phases).chain(repeat_n([0, 0, 0, 100, 100], 300)) {
            let [send, receive, load, room, end] = unit.toss(chances);
            unit.set("job_room_i", room);
            unit.expect_only_if("job_valid_o", job_room.pass(room))?;
            unit.expect_only_if("idle_o", bench.writes.is_empty())?;
            bench.writes.serve(unit, end);
            bench.accept_job(unit)?;

            let cq = CQS[unit.noise.random_range(0..SET_UP)];
            let unused = bench.due.iter().flatten().all(|&(due, _)| due != cq);
            if load && unused && bench.loading.1 <= unit.cycle() {
                bench.load(unit, cq);
            }
            let send = send_room.pass(unit.is_set("send_room_o")?) && send;
            let receive = unit.is_set("receive_room_o")? && receive;
            for (queue, valid, port, push) in [
                (Queue::Send, "send_i", "send_item_i", send),
                (Queue::Receive, "receive_i", "receive_item_i", receive),
            ] {
                let cq = CQS[unit.noise.random_range(0..CQS.len())];
                let loaded = bench.loading.0 != cq || bench.loading.1 <= unit.cycle();
                let item = (push && loaded).then(|| bench.complete(unit, queue, cq));
                unit.offer(valid, port, item);
            }
            Bench::tick(unit)?;
        }
        unit.require(bench.due.iter().all(VecDeque::is_empty), || "completions were lost".into())?;
        unit.expect("idle_o", true)
    });
}

#[test]
fn sends_and_receives_take_turns_at_one_completion_in_three_cycles() {
    check("completer", 4, 1..=8usize, |unit, pairs| {
        let (mut bench, mut served) = (Bench::new(unit)?, Vec::new());
        for cycle in 0..4 + 6 * pairs {
            let [send, receive] = [Queue::Send, Queue::Receive]
                .map(|queue| (cycle < pairs).then(|| bench.complete(unit, queue, CQS[0])));
            unit.offer("send_i", "send_item_i", send);
            unit.offer("receive_i", "receive_item_i", receive);
            unit.set("job_room_i", true);
            served.extend(bench.accept_job(unit)?);
            unit.tick()?;
        }
        let fair = served.len() == 2 * pairs && served.windows(2).all(|pair| pair[0] != pair[1]);
        unit.require(fair, || format!("it has served {served:?}"))
    });
}
