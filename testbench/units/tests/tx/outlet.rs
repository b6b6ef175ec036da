use std::collections::VecDeque;
use std::iter::repeat_n;

use proptest::collection::vec;
use proptest::prelude::*;

use crate::harness::{Fields, Lag, check, cycles, phases};

const SLACK: usize = 7;
/// The framer can leave a gap for the headers, and one for each of eight pieces.
const GAPS: usize = 9;
const LEAD: usize = 12;
const LATENCY: u64 = 2;

/// What the framer does in each of its steps: nothing, or push a beat that may be the last.
fn frame() -> impl Strategy<Value = Vec<Option<bool>>> {
    let gaps = prop_oneof![vec(1..66usize, 0..=GAPS), (1..20usize).prop_map(|after| vec![after; GAPS])];
    (prop_oneof![1..20usize, 1..=66usize], gaps).prop_map(|(beats, gaps)| {
        let gaps_after = |beat| gaps.iter().filter(|&&after| after == beat && beat < beats).count();
        (1..=beats)
            .flat_map(|beat| [Some(beat == beats)].into_iter().chain(repeat_n(None, gaps_after(beat))))
            .collect()
    })
}

#[test]
fn frame_starts_once_it_is_whole_or_has_its_lead_and_then_has_no_gaps() {
    check("outlet", 64, (vec(frame(), 1..40), phases()), |unit, (frames, phases)| {
        let (mut steps, mut room) = (VecDeque::from(frames.concat()), Lag::new(SLACK));
        // Each with the cycle by which it can leave, and whether it is a last one.
        let mut beats = VecDeque::<(u64, bool, Fields)>::new();
        let (mut entering, mut leaving) = (false, false);
        for chances in cycles(&phases).chain(repeat_n([100; 2], 3500)) {
            let [start, ready] = unit.toss(chances);
            let arrived = beats.iter().take_while(|&&(from, ..)| from <= unit.cycle());
            let must = leaving || arrived.enumerate().any(|(index, &(_, last, _))| last || index + 1 >= LEAD);
            let valid = unit.is_set("valid_o")?;
            unit.require(valid || !must, || "a frame is late, or has a gap".into())?;
            unit.set("ready_i", ready);
            if let Some((from, last, beat)) = unit.take("valid_o", &mut beats)? {
                unit.expect_fields("beat_o", &beat)?;
                leaving = !(ready && last);
                if !ready {
                    beats.push_front((from, last, beat));
                }
            }

            let steps_now = room.pass(unit.is_set("room_o")?) && (entering || start);
            let last = steps_now.then(|| steps.pop_front()).flatten().flatten();
            let beat = last.map(|last| unit.cargo("beat", 576).with("last", 1, last));
            unit.offer("push_i", "beat_i", beat.clone());
            entering = last.map_or(entering, |last| !last);
            beats.extend(last.zip(beat).map(|(last, beat)| (unit.cycle() + LATENCY, last, beat)));
            unit.tick()?;
        }
        unit.require(steps.is_empty() && beats.is_empty(), || "beats are left over".into())
    });
}
