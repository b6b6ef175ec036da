use std::collections::VecDeque;
use std::ops::Range;

use rand::Rng;
use rand::seq::IteratorRandom;

use crate::harness::{Unit, check, cycles, fields, phases};

const TAGS: Range<u64> = 32..48;
const LATENCY: u64 = 2;

#[derive(Clone, Copy)]
struct Transfer {
    item: u16,
    tag: u64,
    /// Once it has ended, the first cycle in which it could leave.
    ready: Option<u64>,
    error: bool,
}

/// Ends any transfer, or else one of another module's.
fn end_one(unit: &mut Unit, transfers: &mut VecDeque<Transfer>, ours: bool) {
    let (error, mut tag) =
        (unit.noise.random(), unit.noise.random_range(TAGS) ^ 16 << unit.noise.random_range(0..4));
    let running = transfers.iter_mut().filter(|transfer| ours && transfer.ready.is_none());
    if let Some(transfer) = running.choose(&mut unit.noise) {
        (transfer.ready, transfer.error, tag) = (Some(unit.cycle() + LATENCY), error, transfer.tag);
    }
    unit.set_fields("end_i", &fields().with("valid", 1, true).with("tag", 8, tag).with("error", 1, error));
}

#[test]
fn items_return_in_order_with_their_errors_however_the_transfers_end() {
    check("reorder", 64, phases(), |unit, phases| {
        let mut transfers = VecDeque::<Transfer>::new();
        for chances in cycles(&phases) {
            let (now, room) = (unit.cycle(), transfers.len() < TAGS.count());
            let head = transfers.front().copied().filter(|head| head.ready.is_some_and(|ready| ready <= now));
            unit.expect("room_o", room)?;
            unit.expect("empty_o", transfers.is_empty())?;
            unit.expect("valid_o", head.is_some())?;
            if let Some(Transfer { item, error, .. }) = head {
                unit.expect("head_o", item)?;
                unit.expect("error_o", error)?;
            }

            let [open, ended, end, ours, pop] = unit.toss(chances);
            unit.set_fields("end_i", &fields().with("valid", 1, false).any("status", 9));
            if end {
                end_one(unit, &mut transfers, ours);
            }
            let (item, tag) = (unit.noise.random(), unit.get("tag_o")?);
            if open && room {
                let is_free = TAGS.contains(&tag) && transfers.iter().all(|other| other.tag != tag);
                unit.require(is_free, || format!("tag {tag} is not free"))?;
                transfers.push_back(Transfer {
                    item,
                    tag,
                    ready: ended.then_some(now + LATENCY),
                    error: false,
                });
            }
            unit.set("open_i", open && room);
            unit.set("item_i", item);
            unit.set("ended_i", ended);
            unit.set("pop_i", pop && head.is_some());
            transfers.drain(..usize::from(pop && head.is_some()));
            unit.tick()?;
        }
        Ok(())
    });
}
