//! What a hostile process writes in its rings.

use plait_wire::host::{Action, SEGMENTS, Segment, WorkEntry};
use rand::Rng;

use super::estate::Estate;
use super::{pick, word};

type List = [u8; Segment::LIST_SIZE];

/// A send entry, and the list that lies at `own_list`.
pub(super) fn request(
    estate: &Estate,
    own_list: u64,
    is_spoilt: bool,
    rng: &mut impl Rng,
) -> ([u8; 64], List) {
    let (action, longest) = (pick(rng, Action::ALL), pick(rng, &[100, 100, 3000]));
    let length = if action.is_atomic() { 8 } else { rng.random_range(0..longest) };
    let (flaw, listed) = (if is_spoilt { rng.random_range(1..7) } else { 0 }, rng.random());
    let local =
        if flaw == 1 { estate.suspect_segment(length, rng) } else { estate.open_segment(length, rng) };
    let entry = WorkEntry {
        action: Some(action),
        fenced: rng.random_bool(0.1),
        unsignalled: rng.random_bool(0.2),
        listed,
        length: if flaw == 2 { word(rng) } else { local.length },
        local_address: if listed && flaw != 1 { own_list } else { local.address },
        local_key: local.key,
        ..WorkEntry::default()
    };
    let mut entry = entry.to_bytes();
    match flaw {
        3 => rng.fill(&mut entry),
        4 => flip(&mut entry, rng),
        _ => {}
    }
    (entry, list(estate, length, flaw > 4, rng))
}

/// Segments that add up to `length`, unless it is spoilt.
pub(super) fn list(estate: &Estate, length: u32, is_spoilt: bool, rng: &mut impl Rng) -> List {
    let mut left = length;
    let mut segments: [Segment; SEGMENTS] = std::array::from_fn(|at| {
        let part = if at == SEGMENTS - 1 || rng.random() { left } else { rng.random_range(0..=left) };
        left -= part;
        estate.open_segment(part, rng)
    });
    let (flaw, victim) = (if is_spoilt { rng.random_range(1..5) } else { 0 }, pick(rng, &[0, 0, 1, 2, 3]));
    if flaw > 2 {
        segments[victim] = estate.suspect_segment(segments[victim].length, rng);
    }
    let mut list = Segment::list_to_bytes(&segments);
    match flaw {
        1 => rng.fill(&mut list),
        2 => flip(&mut list, rng),
        _ => {}
    }
    list
}

/// Flips a bit or three.
pub(super) fn flip(bytes: &mut [u8], rng: &mut impl Rng) {
    for _ in 0..pick(rng, &[1, 1, 3]) {
        bytes[rng.random_range(0..bytes.len())] ^= 1 << rng.random_range(0..8);
    }
}
