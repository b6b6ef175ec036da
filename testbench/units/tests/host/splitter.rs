use std::collections::VecDeque;

use plait_wire::host::{SEGMENTS, Segment};

use crate::harness::extents::{self, Extent};
use crate::harness::{Fields, Outcome, Unit, check, cycles, fields, layout, phases};

/// Offers a new extent, and returns its parts.
fn offer(unit: &mut Unit) -> VecDeque<Fields> {
    let extent = Extent::random(unit);
    let list = layout::row(&Segment::list_to_bytes(&extent.segments));
    unit.set_fields("extent_i", &extent.fields());
    unit.set_fields("list_i", &list.only_if(extent.list.is_some() && !extent.unreadable));
    unit.set("unreadable_i", extent.unreadable);

    let parts = extent.parts();
    let describe = |(index, part): (usize, &Result<extents::Part, _>)| {
        let place = match part {
            Ok(part) if part.len > 0 => layout::segment(part.segment).with("skip", 32, part.skip),
            _ => fields().any("place", 160),
        };
        place
            .maybe("len", 13, part.ok().map(|part| part.len))
            .with("last", 1, index + 1 == parts.len())
            .and(extents::mishap(part.err()))
            .and(layout::rights(extent.right))
            .with("domain", 16, extent.domain)
    };
    parts.iter().enumerate().map(describe).collect()
}

/// Checks the part, if there is one. The extent is popped with its last.
fn accept(unit: &mut Unit, parts: &mut VecDeque<Fields>) -> Outcome {
    let part = unit.take("valid_o", parts)?;
    part.iter().try_for_each(|part| unit.expect_fields("part_o", part))?;
    unit.expect("pop_o", part.is_some() && parts.is_empty())
}

#[test]
fn extent_is_cut_where_its_segments_end_or_is_refused_if_it_does_not_fit() {
    check("splitter", 128, phases(), |unit, phases| {
        let (mut parts, mut may_ask, mut cycles_with_room) = (VecDeque::new(), false, 0);
        for chances in cycles(&phases) {
            let [start, has_room, granted] = unit.toss(chances);
            if start && parts.is_empty() {
                (parts, cycles_with_room) = (offer(unit), 0);
            }
            unit.set("valid_i", !parts.is_empty());
            unit.set("room_i", has_room);
            unit.set("granted_i", granted);
            let asking = unit.is_set("asking_o")?;
            unit.expect_only_if("asking_o", may_ask)?;
            unit.expect_only_if("valid_o", asking && granted)?;
            may_ask = if asking { !granted } else { has_room };
            cycles_with_room += usize::from(has_room && granted && !parts.is_empty());
            unit.require(cycles_with_room <= 2 * SEGMENTS, || "a segment takes over two cycles".into())?;
            accept(unit, &mut parts)?;
            unit.tick()?;
        }
        Ok(())
    });
}
