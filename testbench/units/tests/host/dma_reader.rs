use std::collections::VecDeque;
use std::iter::repeat_n;
use std::ops::Range;

use proptest::collection::vec;
use proptest::prelude::*;
use rand::Rng;
use rand::seq::IteratorRandom;

use crate::harness::packets::payload_length;
use crate::harness::{Outcome, RowSink, Unit, check, cycles, fields, layout, phases};

const TAGS: Range<u64> = 16..32;
/// There is room while no more than this many rows are claimed.
const ROWS: usize = 256 - 64;
const LATENCY: u64 = 3;

struct Transfer {
    item: u16,
    tag: u64,
    data: Vec<u8>,
    /// Bytes that the host has returned.
    returned: usize,
    error: bool,
    /// Once it is whole, the cycle by which it can leave.
    ready: Option<u64>,
}

#[derive(Default)]
struct Bench {
    transfers: VecDeque<Transfer>,
    consumer: RowSink,
}

impl Bench {
    fn has_room(&self) -> bool {
        let claimed = self.transfers.iter().map(|transfer| transfer.data.len().div_ceil(64)).sum::<usize>();
        self.transfers.len() < TAGS.count() && claimed + self.consumer.held() <= ROWS
    }

    fn request(&mut self, unit: &mut Unit, length: usize) -> Outcome {
        let (item, tag, data) = (unit.noise.random(), unit.get("tag_o")?, unit.random_bytes(length));
        unit.set("len_i", length as u64);
        unit.set("item_i", item);
        let ready = (length == 0).then_some(unit.cycle() + LATENCY - 1);
        self.transfers.push_back(Transfer { item, tag, data, returned: 0, error: false, ready });
        Ok(())
    }

    /// The host goes on with the transfer that it has begun, or begins any.
    fn return_beat(&mut self, unit: &mut Unit) {
        let begun = self.transfers.iter().any(|transfer| transfer.ready.is_none() && transfer.returned > 0);
        let is_next = |transfer: &&mut Transfer| transfer.ready.is_none() && (transfer.returned > 0) == begun;
        let Some(transfer) = self.transfers.iter_mut().filter(is_next).choose(&mut unit.noise) else {
            return;
        };
        let ([error], start) = (unit.toss([3]), transfer.returned);
        transfer.returned = transfer.data.len().min(start + 64);
        transfer.error |= error;
        transfer.ready = (transfer.returned == transfer.data.len()).then_some(unit.cycle() + LATENCY);
        let beat = fields()
            .with("valid", 1, true)
            .and(layout::row(&transfer.data[start..transfer.returned]))
            .with("tag", 8, transfer.tag)
            .with("last", 1, transfer.ready.is_some())
            .with("error", 1, error);
        unit.set_fields("beat_i", &beat);
    }

    fn offer_head(&mut self, unit: &mut Unit, pop: bool) -> Outcome {
        let head =
            self.transfers.front().filter(|head| head.ready.is_some_and(|ready| ready <= unit.cycle()));
        unit.expect("valid_o", head.is_some())?;
        unit.set("pop_i", pop && head.is_some());
        let Some(head) = head else { return Ok(()) };
        unit.expect("head_o", head.item)?;
        unit.expect("error_o", head.error)?;
        if pop {
            self.consumer.push(&head.data);
            self.transfers.pop_front();
        }
        Ok(())
    }
}

/// A beat for another reader, or none.
fn stray_beat(unit: &mut Unit) {
    let (valid, tag) = (unit.noise.random::<bool>(), unit.noise.random_range(TAGS));
    let tag = if valid { tag ^ 16 << unit.noise.random_range(0..4) } else { tag };
    unit.set_fields(
        "beat_i",
        &fields().with("valid", 1, valid).any("data", 512).with("tag", 8, tag).any("flags", 2),
    );
}

#[test]
fn transfers_return_whole_and_in_order_however_the_host_answers() {
    let lengths = prop_oneof![vec(payload_length(), 1..40), vec(0..=4096usize, 1..8)];
    check("dma_reader", 48, (lengths, phases()), |unit, (lengths, phases)| {
        let (mut bench, mut lengths) = (Bench::default(), lengths.into_iter().cycle());
        for chances in cycles(&phases).chain(repeat_n([0, 100, 100, 100], 600)) {
            let ([request, answer, pop, read], room) = (unit.toss(chances), bench.has_room());
            unit.expect("room_o", room)?;
            unit.expect("empty_o", bench.transfers.is_empty())?;
            bench.offer_head(unit, pop)?;
            stray_beat(unit);
            if answer {
                bench.return_beat(unit);
            }
            unit.set("request_i", request && room);
            if request && room {
                bench.request(unit, lengths.next().unwrap_or(0))?;
            }
            bench.consumer.tick(unit, read)?;
        }
        unit.expect("empty_o", true)
    });
}
