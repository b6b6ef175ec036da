use std::collections::VecDeque;
use std::iter::repeat_n;
use std::ops::Range;

use rand::Rng;
use rand::seq::IteratorRandom;

use crate::harness::{Outcome, Unit, check, cycles, fields, layout, phases};

const TAGS: Range<u64> = 40..48;
const LATENCY: u64 = 2;

#[derive(Clone, Copy)]
enum Stage {
    Unasked {
        address: u64,
    },
    Asked {
        tag: u64,
    },
    /// From this cycle on.
    Ready {
        from: u64,
        data: Option<u64>,
        error: bool,
    },
}

#[derive(Default)]
struct Bench {
    items: VecDeque<(u16, Stage)>,
}

impl Bench {
    fn has_room(&self) -> bool {
        let unasked = self.items.iter().filter(|(_, stage)| matches!(stage, Stage::Unasked { .. }));
        self.items.len() < TAGS.count() && unasked.count() == 0
    }

    fn push(&mut self, unit: &mut Unit, active: bool) {
        let ((item, address), [wanted]) = (unit.noise.random(), unit.toss([70]));
        unit.set("push_i", active);
        unit.set("item_i", item);
        unit.set("wanted_i", wanted);
        unit.set("address_i", address);
        let ready = Stage::Ready { from: unit.cycle() + LATENCY, data: None, error: false };
        self.items.extend(active.then_some((item, if wanted { Stage::Unasked { address } } else { ready })));
    }

    fn accept_read(&mut self, unit: &mut Unit, active: bool) -> Outcome {
        let takes = active && unit.is_set("read_valid_o")?;
        unit.set("read_pop_i", takes);
        let [tag] = unit.get_fields("read_o", [8])?;
        for (_, stage) in self.items.iter_mut().filter(|_| takes) {
            if let Stage::Unasked { address } = *stage {
                *stage = Stage::Asked { tag };
                unit.require(TAGS.contains(&tag), || format!("the tag {tag} is another's"))?;
                return unit.expect_fields("read_o", &layout::descriptor(address, 8));
            }
        }
        unit.require(!takes, || "a read is not wanted".into())
    }

    /// Answers any read, if `active`. Otherwise the beat is for another unit, or is not valid.
    fn answer(&mut self, unit: &mut Unit, active: bool) {
        let (data, [error, mut valid]) = (unit.noise.random::<u64>(), unit.toss([10, 50]));
        let mut tag = unit.noise.random_range(TAGS) ^ u64::from(valid) << unit.noise.random_range(3..8);
        let asked = self.items.iter_mut().filter(|(_, stage)| active && matches!(stage, Stage::Asked { .. }));
        if let Some((_, stage)) = asked.choose(&mut unit.noise)
            && let Stage::Asked { tag: own } = *stage
        {
            (valid, tag) = (true, own);
            *stage = Stage::Ready { from: unit.cycle() + LATENCY, data: (!error).then_some(data), error };
        }
        let beat = fields().with("valid", 1, valid).and(layout::row(&data.to_le_bytes()));
        unit.set_fields("beat_i", &beat.with("tag", 8, tag).with("last", 1, true).with("error", 1, error));
    }

    /// Says whether the head leaves.
    fn offer_head(&mut self, unit: &mut Unit, pop: bool) -> Outcome<bool> {
        let Some(&(item, Stage::Ready { from, data, error })) = self.items.front() else {
            return unit.expect("valid_o", false).map(|()| false);
        };
        unit.expect("valid_o", from <= unit.cycle())?;
        if from <= unit.cycle() {
            unit.expect("head_o", item)?;
            unit.expect("error_o", error)?;
            data.map_or(Ok(()), |data| unit.expect("data_o", data))?;
        }
        Ok(pop && from <= unit.cycle())
    }
}

#[test]
fn items_leave_in_order_each_with_what_its_read_returned() {
    check("lookup", 48, phases(), |unit, phases| {
        let mut bench = Bench::default();
        for chances in cycles(&phases).chain(repeat_n([0, 100, 100, 100], 40)) {
            let ([push, read, answer, pop], room) = (unit.toss(chances), bench.has_room());
            unit.expect("room_o", room)?;
            let pop = bench.offer_head(unit, pop)?;
            unit.set("pop_i", pop);
            bench.items.drain(..usize::from(pop));
            bench.answer(unit, answer);
            bench.accept_read(unit, read)?;
            bench.push(unit, push && room);
            unit.tick()?;
        }
        unit.require(bench.items.is_empty(), || format!("{} items were lost", bench.items.len()))
    });
}
