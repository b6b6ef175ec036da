use std::collections::VecDeque;

use proptest::array::uniform;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;

use crate::harness::{Outcome, Unit, check, fields, magnitude};

const LATENCY: usize = 3;
/// The entries of the table that the test uses.
const ENTRIES: [u32; 4] = [0, 1, 512, 1023];

#[derive(Clone, Copy, Debug)]
struct Region {
    /// The key's bits above its entry.
    secret: u32,
    remote_write: bool,
    local_read: bool,
    start: u64,
    end: u64,
    shift: u64,
}

/// A message, described from the region that it is meant for.
#[derive(Clone, Copy, Debug)]
struct Lookup {
    place: usize,
    /// Flipped in the secret.
    mistake: u32,
    /// From the region's start to the message's, or else from end to end.
    from_start: bool,
    distance: i64,
    length: u32,
    offset: u32,
}

/// For a local read and for a remote write: the packet's bus address, if it is permitted.
type Answers = [Option<u64>; 2];

fn region() -> impl Strategy<Value = Region> {
    let start = prop_oneof![0..4u64, any::<u64>(), magnitude(32).prop_map(|back| !u64::from(back))];
    let size = prop_oneof![magnitude(32).prop_map(u64::from), any::<u64>()];
    (0..1u32 << 22, uniform(proptest::bool::weighted(0.8)), start, size, any::<u64>()).prop_map(
        |(secret, [remote_write, local_read], start, size, shift)| Region {
            secret,
            remote_write,
            local_read,
            start,
            end: start.saturating_add(size),
            shift,
        },
    )
}

fn lookup() -> impl Strategy<Value = Lookup> {
    let mistake = prop_oneof![4 => Just(0), 1 => (0..22u32).prop_map(|bit| 1u32 << bit)];
    let distance = prop_oneof![4 => -1..=1i64, 1 => any::<i64>()];
    (0..ENTRIES.len(), mistake, any::<bool>(), distance, magnitude(32), magnitude(24)).prop_map(
        |(place, mistake, from_start, distance, length, offset)| Lookup {
            place,
            mistake,
            from_start,
            distance,
            length,
            offset,
        },
    )
}

fn load(unit: &mut Unit, place: usize, region: Region) {
    let load = fields()
        .with("valid", 1, true)
        .with("index", 10, ENTRIES[place])
        .with("key", 32, region.secret << 10 | ENTRIES[place])
        .with("remote_write", 1, region.remote_write)
        .with("local_read", 1, region.local_read)
        .with("start", 64, region.start)
        .with("limit", 64, region.end)
        .with("shift", 64, region.shift);
    unit.set_fields("load_i", &load);
}

fn look_up(unit: &mut Unit, region: Region, lookup: Lookup) -> Answers {
    let Lookup { place, mistake, from_start, distance, length, offset } = lookup;
    let anchor = if from_start { region.start } else { region.end.wrapping_sub(length.into()) };
    let address = anchor.wrapping_add_signed(distance);
    unit.set("key_i", (region.secret ^ mistake) << 10 | ENTRIES[place]);
    unit.set("address_i", address);
    unit.set("length_i", length);
    unit.set("offset_i", offset);

    let fits =
        address >= region.start && address.checked_add(length.into()).is_some_and(|end| end <= region.end);
    let on_bus = address.wrapping_add(256 * u64::from(offset)).wrapping_add(region.shift);
    [region.local_read, region.remote_write].map(|access| (access && fits && mistake == 0).then_some(on_bus))
}

fn expect(unit: &mut Unit, answers: Answers) -> Outcome {
    for (kind, answer) in ["local", "remote"].into_iter().zip(answers) {
        unit.expect(&format!("{kind}_permitted_o"), answer.is_some())?;
        answer.map_or(Ok(()), |address| unit.expect(&format!("{kind}_address_o"), address))?;
    }
    Ok(())
}

#[test]
fn message_is_permitted_only_with_the_whole_key_the_access_and_both_ends_inside() {
    let step = (option::weighted(0.8, lookup()), option::weighted(0.2, (0..ENTRIES.len(), region())));
    check("regions", 64, (uniform::<_, 4>(region()), vec(step, 0..200)), |unit, (mut regions, steps)| {
        for (place, region) in regions.into_iter().enumerate() {
            load(unit, place, region);
            unit.tick()?;
        }
        let mut under_way = VecDeque::from([None; LATENCY]);
        for (lookup, change) in steps {
            unit.set("valid_i", lookup.is_some());
            under_way.push_back(lookup.map(|lookup| look_up(unit, regions[lookup.place], lookup)));
            unit.set_fields("load_i", &fields().with("valid", 1, false).any("load", 236));
            if let Some((place, region)) = change {
                load(unit, place, region);
                regions[place] = region;
            }
            under_way.pop_front().flatten().map_or(Ok(()), |answers| expect(unit, answers))?;
            unit.tick()?;
        }
        Ok(())
    });
}
