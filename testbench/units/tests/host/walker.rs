use std::collections::VecDeque;

use crate::harness::extents::{self, Extent};
use crate::harness::walks::Host;
use crate::harness::{Fields, Lag, Outcome, Unit, check, cycles, fields, phases};

/// The extents that may come after `room_o` falls.
const SLACK: usize = 2;
const LATENCY: u64 = 12;

struct Bench {
    host: Host,
    pieces: VecDeque<Fields>,
}

impl Bench {
    fn new(unit: &mut Unit) -> Self {
        Self { host: Host::new(unit), pieces: VecDeque::new() }
    }

    fn add(&mut self, unit: &mut Unit, mut extent: Extent) -> Fields {
        self.host.settle(unit, &mut extent);
        let pieces = self.host.walk(unit, &extent);
        self.pieces.extend(pieces.iter().enumerate().map(|(index, piece)| {
            fields()
                .maybe("address", 64, piece.ok().filter(|piece| piece.len > 0).map(|piece| piece.address))
                .maybe("len", 13, piece.ok().map(|piece| piece.len))
                .with("last", 1, index + 1 == pieces.len())
                .and(extents::mishap(piece.err()))
        }));
        extent.fields()
    }

    fn tick(
        &mut self,
        unit: &mut Unit,
        extent: Option<Fields>,
        [pages, lists, answer, pop]: [bool; 4],
    ) -> Outcome {
        unit.offer("push_i", "extent_i", extent);
        self.host.reads.serve(unit, "beat_i", answer);
        self.host.accept(unit, ["read_valid_o", "read_o", "read_pop_i"], [pages, lists])?;
        let piece = if pop { unit.take("valid_o", &mut self.pieces)? } else { None };
        unit.set("pop_i", piece.is_some());
        piece.iter().try_for_each(|piece| unit.expect_fields("piece_o", piece))?;
        unit.tick()
    }
}

#[test]
fn extents_become_their_pieces_on_the_bus_in_order_wherever_their_regions_allow() {
    check("walker", 96, phases(), |unit, phases| {
        let (mut bench, mut room) = (Bench::new(unit), Lag::new(SLACK));
        for chances in cycles(&phases) {
            let [push, granted, happenings @ ..] = unit.toss::<6>(chances);
            unit.set("region_granted_i", granted);
            let extent = (room.pass(unit.is_set("room_o")?) && push).then(|| Extent::random(unit));
            let extent = extent.map(|extent| bench.add(unit, extent));
            bench.tick(unit, extent, happenings)?;
        }
        unit.set("region_granted_i", true);
        (0..400).try_for_each(|_| bench.tick(unit, None, [true; 4]))?;
        unit.require(bench.pieces.is_empty(), || format!("{} pieces were lost", bench.pieces.len()))
    });
}

#[test]
fn extents_that_need_no_reads_pass_at_one_in_two_cycles() {
    check("walker", 4, 1..100u64, |unit, count| {
        let mut bench = Bench::new(unit);
        for cycle in 0..2 * count - 1 + LATENCY {
            let extent = (cycle % 2 == 0 && cycle < 2 * count).then(|| bench.add(unit, Extent::default()));
            unit.expect("room_o", true)?;
            bench.tick(unit, extent, [true; 4])?;
        }
        unit.require(bench.pieces.is_empty(), || format!("{} pieces are late", bench.pieces.len()))
    });
}
