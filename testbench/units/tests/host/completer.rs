use std::collections::{HashMap, VecDeque};
use std::iter::repeat_n;

use plait_wire::host::{CompletionEntry, Queue};
use plait_wire::{QpId, Status};
use proptest::prelude::*;
use rand::Rng;

use crate::harness::{Fields, Lag, Outcome, Unit, Writes, check, cycles, fields, layout, phases};

/// The first `SET_UP` are set up. The last two are past the table, and share their low bits with those.
const CQS: [u16; 6] = [0, 1, 1023, 2, 1024, 0x8001];
const SET_UP: usize = 3;
const LOAD_CYCLES: u64 = 6;
/// A job can leave this many cycles after a doorbell, and still know nothing of it.
const DOORBELL_CYCLES: u64 = 2;

struct Ring {
    base: u64,
    entries: u64,
    written: u64,
    guarded: bool,
    overrun: bool,
    /// What each doorbell said had been read, and its cycle.
    doorbells: Vec<(u64, u64)>,
}

impl Ring {
    fn next_address(&self) -> u64 {
        self.base.wrapping_add(CompletionEntry::SIZE as u64 * (self.written % self.entries))
    }

    /// Whether a guarded ring has only one place left, by the doorbells before this cycle.
    fn is_full(&self, cycle: u64) -> bool {
        let read = self.doorbells.iter().rfind(|&&(_, rung)| rung < cycle).map_or(0, |&(read, _)| read);
        self.guarded && self.written - read + 1 >= self.entries
    }
}

#[derive(Default)]
struct Bench {
    rings: HashMap<u16, Ring>,
    /// The queue that was loaded last, and the cycle by which that is done.
    loading: (u16, u64),
    /// For each `Queue`: the entries that may still be inside, with their completion queues.
    due: [VecDeque<(u16, CompletionEntry)>; 2],
    writes: Writes,
}

impl Bench {
    fn new(unit: &mut Unit, guarded: bool) -> Outcome<Self> {
        let mut bench = Self::default();
        unit.wipe(1024)?;
        for &cq in &CQS[..SET_UP] {
            bench.load(unit, cq, guarded);
            (0..LOAD_CYCLES).try_for_each(|_| Self::tick(unit))?;
        }
        Ok(bench)
    }

    fn tick(unit: &mut Unit) -> Outcome {
        unit.tick()?;
        unit.set("load_i", false);
        unit.set("doorbell_i", false);
        Ok(())
    }

    fn load(&mut self, unit: &mut Unit, cq: u16, guarded: bool) {
        let log_size = unit.pick(&[0, 1, 3, 5, if guarded { 15 } else { 31 }]);
        self.load_sized(unit, cq, guarded, log_size);
    }

    fn load_sized(&mut self, unit: &mut Unit, cq: u16, guarded: bool, log_size: u8) {
        let base = unit.noise.random();
        unit.set("load_i", true);
        unit.set("load_index_i", cq);
        let ring = fields().with("base", 64, base).with("log_size", 5, log_size);
        unit.set_fields("load_cq_i", &ring.with("guarded", 1, guarded));
        let (entries, doorbells) = (1 << log_size, Vec::new());
        self.rings.insert(cq, Ring { base, entries, written: 0, guarded, overrun: false, doorbells });
        self.loading = (cq, unit.cycle() + LOAD_CYCLES);
    }

    /// Software reads all that has been written, and says so.
    fn ring_doorbell(&mut self, unit: &mut Unit, cq: u16) {
        let mut read = unit.noise.random();
        if let Some(ring) = self.rings.get_mut(&cq) {
            ring.doorbells.push((ring.written, unit.cycle()));
            read = ring.written as u16;
        }
        unit.set("doorbell_i", true);
        unit.set_fields("doorbell_word_i", &fields().with("cq", 16, cq).with("read", 16, read));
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
        if unit.is_set("overrun_o")? {
            return self.accept_overrun(unit).map(|()| None);
        }
        if !unit.is_set("job_valid_o")? {
            return Ok(None);
        }
        let [word, _] = unit.get_fields("job_o", [64, 20])?;
        let queue = CompletionEntry::from_bytes(&word.to_le_bytes()).map_or(Queue::Send, |entry| entry.queue);
        let due = &mut self.due[queue as usize];
        due.drain(..due.iter().take_while(|(cq, _)| self.rings[cq].overrun).count());
        let Some((cq, entry)) = unit.take("job_valid_o", due)? else { return Ok(None) };
        unit.require(!self.rings[&cq].is_full(unit.cycle()), || format!("queue {cq} loses its last place"))?;
        self.write(unit, cq, |phase| CompletionEntry { phase, ..entry }.to_bytes())?;
        Ok(Some(queue))
    }

    fn accept_overrun(&mut self, unit: &mut Unit) -> Outcome {
        unit.expect("job_valid_o", true)?;
        let ([address], known) = (unit.get_first_fields("job_o", [64])?, unit.cycle() - DOORBELL_CYCLES);
        let mut next = self.due.iter().filter_map(|due| due.iter().find(|(cq, _)| !self.rings[cq].overrun));
        let full =
            next.find(|(cq, _)| self.rings[cq].is_full(known) && self.rings[cq].next_address() == address);
        let Some(&(cq, _)) = full else { return unit.require(false, || "an overrun has no cause".into()) };
        self.rings.entry(cq).and_modify(|ring| ring.overrun = true);
        self.write(unit, cq, CompletionEntry::overrun)
    }

    fn write(&mut self, unit: &mut Unit, cq: u16, entry: impl Fn(bool) -> [u8; 8]) -> Outcome {
        let ring = self.rings.get_mut(&cq).expect("only rings are written to");
        let phase = (ring.written / ring.entries).is_multiple_of(2);
        unit.expect_fields("job_o", &layout::word_job(ring.next_address(), entry(phase)))?;
        ring.written += 1;
        let [fails] = unit.toss([10]);
        self.writes.open(unit, fails).map(|_| ())
    }
}

/// Each queue that is set up is guarded with this chance, in percent.
fn rings_fill_in_order(guarded: u32) {
    check("completer", 48, phases(), |unit, phases| {
        let (mut bench, mut send_room, mut job_room) =
            (Bench::new(unit, guarded > 0)?, Lag::new(8), Lag::new(2));
        for chances in cycles(&phases).chain(repeat_n([0, 0, 0, 100, 100, 0], 300)) {
            let [send, receive, load, room, end, doorbell] = unit.toss(chances);
            unit.set("job_room_i", room);
            unit.expect_only_if("job_valid_o", job_room.pass(room))?;
            unit.expect_only_if("idle_o", bench.writes.is_empty())?;
            bench.writes.serve(unit, end);
            bench.accept_job(unit)?;
            if unit.is_set("idle_o")? {
                bench.due.iter_mut().for_each(|due| due.retain(|(cq, _)| !bench.rings[cq].overrun));
            }

            let cq = CQS[unit.noise.random_range(0..SET_UP)];
            let unused = bench.due.iter().flatten().all(|&(due, _)| due != cq);
            // The bus takes no write while a command runs or a doorbell waits.
            let may_write = bench.loading.1 <= unit.cycle() && unit.is_set("doorbell_room_o")?;
            if may_write && load && unused {
                let [guarded] = unit.toss([guarded]);
                bench.load(unit, cq, guarded);
            } else if may_write && doorbell && unit.toss([30]) == [true] {
                let cq = unit.pick(&CQS);
                bench.ring_doorbell(unit, cq);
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
fn completions_fill_their_rings_in_order_and_those_for_no_ring_are_dropped() {
    rings_fill_in_order(0);
}

#[test]
fn last_free_place_of_a_guarded_ring_gets_an_overrun_and_later_completions_are_dropped() {
    rings_fill_in_order(80);
}

#[test]
fn largest_guarded_ring_overruns_at_its_last_place_after_its_count_has_wrapped() {
    const READ: u64 = 40_000;
    check("completer", 1, Just(()), |unit, ()| {
        let mut bench = Bench::new(unit, true)?;
        bench.load_sized(unit, CQS[0], true, 15);
        unit.set("job_room_i", true);
        while !bench.rings[&CQS[0]].overrun {
            unit.require(unit.cycle() < 300_000, || "the ring has not overrun".into())?;
            bench.writes.serve(unit, true);
            if bench.accept_job(unit)?.is_some() && [READ / 2, READ].contains(&bench.rings[&CQS[0]].written) {
                bench.ring_doorbell(unit, CQS[0]);
            }
            let item = unit.is_set("send_room_o")?.then(|| bench.complete(unit, Queue::Send, CQS[0]));
            unit.offer("send_i", "send_item_i", item);
            Bench::tick(unit)?;
        }
        prop_assert_eq!(bench.rings[&CQS[0]].written, READ + (1 << 15));
        Ok(())
    });
}

#[test]
fn sends_and_receives_take_turns_at_one_completion_in_three_cycles() {
    check("completer", 4, 1..=8usize, |unit, pairs| {
        let (mut bench, mut served) = (Bench::new(unit, false)?, Vec::new());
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
