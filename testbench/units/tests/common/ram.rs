use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use rand::Rng;

use crate::harness::check;

const DEPTH: u8 = 8;

#[test]
fn read_gives_what_was_written_before_its_cycle_and_holds_it() {
    let step = (option::of((0..DEPTH, any::<u16>())), option::of(0..DEPTH));
    check("ram", 32, vec(step, 0..200), |unit, steps| {
        let (mut items, mut output) = ([None; DEPTH as usize], None);
        for (write, read) in steps {
            let (write_at, item) = write.unwrap_or((unit.noise.random_range(0..DEPTH), unit.noise.random()));
            let read_at = read.unwrap_or(unit.noise.random_range(0..DEPTH));
            unit.set("write_i", write.is_some());
            unit.set("write_at_i", write_at);
            unit.set("item_i", item);
            unit.set("read_i", read.is_some());
            unit.set("read_at_i", read_at);
            unit.tick()?;

            output = read.map_or(output, |at| items[usize::from(at)]);
            if write.is_some() {
                items[usize::from(write_at)] = Some(item);
            }
            if let Some(item) = output {
                unit.expect("any_item_o", item)?;
                unit.expect("block_item_o", item)?;
            }
        }
        Ok(())
    });
}
