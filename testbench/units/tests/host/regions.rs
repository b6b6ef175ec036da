use std::collections::VecDeque;

use plait_wire::host::{PAGE_BYTES, Rights, Segment};
use proptest::array::uniform;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;

use crate::harness::memory::Region;
use crate::harness::{Outcome, Unit, check, layout, magnitude};

const LATENCY: usize = 3;
/// The entries of the table that the test uses.
const ENTRIES: [u32; 4] = [0, 1, 512, 1023];

/// A segment, described from the region that it is meant for.
#[derive(Clone, Copy, Debug)]
struct Lookup {
    place: usize,
    /// Flipped in the key, above its entry.
    mistake: u32,
    /// From the region's start to the segment's, or else from end to end.
    from_start: bool,
    distance: i64,
    length: u32,
    skip: u32,
}

/// The region, if the key and the bounds are good, and the virtual address to be found in it.
type Answer = Option<(Region, u64)>;

fn region() -> impl Strategy<Value = Region> {
    let start = prop_oneof![0..4u64, any::<u64>(), magnitude(32).prop_map(|back| !u64::from(back))];
    let size = prop_oneof![magnitude(32).prop_map(u64::from), any::<u64>()];
    (0..1u32 << 22, 0..32u32, any::<(u16, bool, u64)>(), start, size).prop_map(
        |(secret, rights, (domain, paged, shift), start, size)| Region {
            key: secret << 10,
            rights: Rights::from_bits_truncate(rights),
            domain,
            paged,
            start,
            end: start.saturating_add(size),
            shift,
        },
    )
}

fn lookup() -> impl Strategy<Value = Lookup> {
    let mistake = prop_oneof![4 => Just(0), 1 => (10..32u32).prop_map(|bit| 1u32 << bit)];
    let distance = prop_oneof![4 => -1..=1i64, 1 => any::<i64>()];
    (0..ENTRIES.len(), mistake, any::<bool>(), distance, magnitude(32), magnitude(32)).prop_map(
        |(place, mistake, from_start, distance, length, skip)| Lookup {
            place,
            mistake,
            from_start,
            distance,
            length,
            skip,
        },
    )
}

fn load(unit: &mut Unit, place: usize, region: Region) {
    unit.load_region(Region { key: region.key | ENTRIES[place], ..region });
}

fn look_up(unit: &mut Unit, region: Region, lookup: Lookup) -> Answer {
    let Lookup { place, mistake, from_start, distance, length, skip } = lookup;
    let anchor = if from_start { region.start } else { region.end.wrapping_sub(length.into()) };
    let (address, key) = (anchor.wrapping_add_signed(distance), (region.key ^ mistake) | ENTRIES[place]);
    unit.set_fields("segment_i", &layout::segment(Segment { address, length, key }));
    unit.set("skip_i", skip);

    let fits =
        address >= region.start && address.checked_add(length.into()).is_some_and(|end| end <= region.end);
    (fits && mistake == 0).then_some((region, address.wrapping_add(skip.into())))
}

fn expect(unit: &mut Unit, answer: Answer) -> Outcome {
    let Some((region, address)) = answer else { return unit.expect("rights_o", Rights::empty().bits()) };
    unit.expect("rights_o", region.rights.bits())?;
    unit.expect("domain_o", region.domain)?;
    unit.expect("paged_o", region.paged)?;
    unit.expect("bus_address_o", region.on_bus(address))?;
    unit.expect("in_page_o", address % PAGE_BYTES)
}

#[test]
fn segment_has_the_rights_of_its_region_only_with_the_whole_key_and_both_ends_inside() {
    let step = (option::weighted(0.8, lookup()), option::weighted(0.2, (0..ENTRIES.len(), region())));
    check("regions", 64, (uniform::<_, 4>(region()), vec(step, 0..200)), |unit, (mut regions, steps)| {
        for (place, region) in regions.into_iter().enumerate() {
            load(unit, place, region);
        }
        let mut under_way = VecDeque::from([None; LATENCY]);
        for (lookup, change) in steps {
            if let Some((place, region)) = change {
                load(unit, place, region);
                regions[place] = region;
            }
            unit.set("valid_i", lookup.is_some());
            under_way.push_back(lookup.map(|lookup| look_up(unit, regions[lookup.place], lookup)));
            under_way.pop_front().flatten().map_or(Ok(()), |answer| expect(unit, answer))?;
            unit.tick()?;
        }
        Ok(())
    });
}
