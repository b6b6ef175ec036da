use std::collections::VecDeque;

use rand::Rng;
use rand::seq::IteratorRandom;

use crate::harness::{check, cycles, layout, phases};

const ROWS: usize = 128;
const SPARE: usize = 40;

#[test]
fn row_is_read_back_by_its_distance_from_the_oldest_and_room_ends_at_the_spare() {
    check("row_buffer", 48, phases(), |unit, phases| {
        // A row that has not been written is empty.
        let (mut claimed, mut oldest) = (VecDeque::<Vec<u8>>::new(), 0);
        for chances in cycles(&phases) {
            let (held, room) = (claimed.len(), ROWS - claimed.len() >= SPARE);
            unit.expect("room_o", room)?;
            unit.expect("tail_o", ((oldest + held) % ROWS) as u64)?;

            let [claim, write, read, free] = unit.toss(chances);
            let [write, read] =
                [write, read].map(|wanted| (0..held).choose(&mut unit.noise).filter(|_| wanted));
            let freed = if free { unit.noise.random_range(0..=held.min(8)) } else { 0 };
            let (wanted, row) = (unit.noise.random_range(0..=SPARE), unit.random_bytes(64));
            unit.set("claim_i", claim && room);
            unit.set("claim_rows_i", wanted as u64);
            unit.set("write_i", write.is_some());
            unit.set("write_at_i", ((oldest + write.unwrap_or(0)) % ROWS) as u64);
            unit.set_bytes("row_i", &row);
            unit.set_fields("request_i", &layout::row_request(read, freed));
            unit.tick()?;

            read.map_or(Ok(()), |index| unit.expect_fields("row_o", &layout::row(&claimed[index])))?;
            if let Some(index) = write {
                claimed[index] = row;
            }
            claimed.resize(held + if claim && room { wanted } else { 0 }, Vec::new());
            claimed.drain(..freed);
            oldest += freed;
        }
        Ok(())
    });
}
