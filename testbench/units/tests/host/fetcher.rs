use std::collections::VecDeque;
use std::iter::repeat_n;

use plait_wire::host::WorkEntry;
use plait_wire::{MAX_MESSAGE, Status};
use rand::Rng;

use crate::harness::{Fields, Lag, Outcome, Reads, Unit, check, cycles, fields, layout, memory, phases};

struct Entry {
    request: Fields,
    /// `None` if it is for a resend.
    shelf: Option<Fields>,
    /// Of the last entry that a fetch shelves.
    announcement: Option<Fields>,
}

#[derive(Default)]
struct Bench {
    /// Reads to be started: the address, the data and whether they fail.
    reads: VecDeque<(u64, Vec<u8>, bool)>,
    entries: VecDeque<Entry>,
    host: Reads,
}

/// Now and then with any opcode, with a length at or past the largest, or with a wrong one for an atomic.
fn entry_bytes(unit: &mut Unit) -> [u8; WorkEntry::SIZE] {
    let lengths = [0, MAX_MESSAGE, MAX_MESSAGE + 1, unit.noise.random(), unit.noise.random_range(0..10_000)];
    let length = unit.pick(&lengths);
    let mut bytes = memory::work_entry(unit, length).to_bytes();
    // The bytes of the opcode and of the length.
    for (place, percent) in [(0..1, 20), (4..8, 10)] {
        if unit.toss([percent]) == [true] {
            bytes[unit.noise.random_range(place)] ^= 1 << unit.noise.random_range(0..8);
        }
    }
    bytes
}

impl Bench {
    fn fetch(&mut self, unit: &mut Unit) -> Fields {
        let ([for_resend, fails, in_ring], address) = (unit.toss([25, 10, 70]), unit.noise.random());
        let count = if for_resend { 1 } else { unit.noise.random_range(1..=8) };
        let [ring, index, qp] = [32, 32, 1 << 13].map(|limit| unit.noise.random_range(0..limit));
        let mut data = Vec::new();
        for done in 0..count {
            let bytes = entry_bytes(unit);
            let entry = WorkEntry::from_bytes(&bytes);
            let status = match entry.action {
                _ if fails => Status::LocalDma,
                Some(action) if action.is_atomic() && entry.length != 8 => Status::LocalRequest,
                Some(_) if entry.length <= MAX_MESSAGE => Status::Ok,
                _ => Status::LocalRequest,
            };
            data.extend(bytes);
            self.entries.push_back(Entry {
                request: layout::request(entry, status),
                shelf: (!for_resend).then(|| layout::shelf(in_ring, ring, index + done, qp)),
                announcement: (!for_resend && done + 1 == count)
                    .then(|| fields().with("qp", 13, qp).with("count", 4, count)),
            });
        }
        self.reads.push_back((address, data, fails));
        let fetch = fields().with("address", 64, address).with("count", 4, count);
        fetch.with("for_resend", 1, for_resend).and(layout::shelf(in_ring, ring, index, qp))
    }

    fn accept_entry(&mut self, unit: &mut Unit, has_room: bool) -> Outcome {
        let for_resend = self.entries.front().is_some_and(|entry| entry.shelf.is_none());
        let (valid, other) =
            if for_resend { ("refetched_o", "shelve_o") } else { ("shelve_o", "refetched_o") };
        unit.expect(other, false)?;
        unit.expect_only_if("fetched_o", has_room)?;
        let Some(entry) = unit.take(valid, &mut self.entries)? else {
            return unit.expect("fetched_o", false);
        };
        unit.expect_fields("request_o", &entry.request)?;
        entry.shelf.iter().try_for_each(|shelf| unit.expect_fields("shelf_o", shelf))?;
        unit.expect("fetched_o", entry.announcement.is_some())?;
        entry.announcement.iter().try_for_each(|item| unit.expect_fields("fetched_item_o", item))
    }
}

#[test]
fn entries_come_checked_and_in_order_and_a_fetch_is_announced_with_its_last() {
    check("fetcher", 48, phases(), |unit, phases| {
        let (mut bench, mut room, mut fetched_room) = (Bench::default(), Lag::new(8), Lag::new(1));
        for chances in cycles(&phases).chain(repeat_n([0, 100, 100, 100], 900)) {
            let [push, read_room, answer, take] = unit.toss(chances);
            unit.set("read_room_i", read_room);
            unit.set("fetched_room_i", take);
            bench.accept_entry(unit, fetched_room.pass(take))?;
            unit.expect("idle_o", bench.entries.is_empty())?;
            bench.host.serve(unit, "beat_i", answer);
            unit.expect_only_if("read_o", read_room)?;
            if let Some((address, data, fails)) = unit.take("read_o", &mut bench.reads)? {
                unit.expect_fields("descriptor_o", &layout::descriptor(address, data.len()))?;
                bench.host.open(unit, data, fails)?;
            }
            let fetch = (room.pass(unit.is_set("room_o")?) && push).then(|| bench.fetch(unit));
            unit.offer("push_i", "fetch_i", fetch);
            unit.tick()?;
        }
        unit.expect("idle_o", true)
    });
}
