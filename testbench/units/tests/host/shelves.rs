use std::collections::HashMap;

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

use crate::harness::{Fields, check, fields};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Place {
    Ring { ring: u8, index: u8 },
    Own { qp: u8 },
}

/// Few enough that they meet again, and apart in their lowest and highest bits.
fn place() -> impl Strategy<Value = Place> {
    prop_oneof![
        (select(&[0, 1, 16]), select(&[0, 1, 16])).prop_map(|(ring, index)| Place::Ring { ring, index }),
        select(&[0, 1, 8, 15]).prop_map(|qp| Place::Own { qp }),
    ]
}

fn shelf(place: Place) -> Fields {
    let shelf = fields().with("in_ring", 1, matches!(place, Place::Ring { .. }));
    match place {
        Place::Ring { ring, index } => shelf.with("ring", 5, ring).with("index", 5, index).any("qp", 13),
        Place::Own { qp } => shelf.any("ring and index", 10).with("qp", 13, qp),
    }
}

#[test]
fn each_place_keeps_its_own_request() {
    check("shelves", 32, vec((option::of(place()), option::of(place())), 0..300), |unit, steps| {
        let (mut requests, mut output) = (HashMap::new(), None);
        for (write, read) in steps {
            let request = unit.cargo("request", 284);
            unit.set_fields("request_i", &request);
            unit.offer("write_i", "write_at_i", write.map(shelf));
            unit.offer("read_i", "read_at_i", read.map(shelf));
            unit.tick()?;

            output = read.map_or(output, |place| requests.get(&place).cloned());
            requests.extend(write.map(|place| (place, request)));
            output.iter().try_for_each(|request| unit.expect_fields("request_o", request))?;
        }
        Ok(())
    });
}
