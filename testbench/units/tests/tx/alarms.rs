use std::collections::VecDeque;

use plait_wire::{Ticks, Timestamp};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;

use crate::harness::{check, fields, magnitude};

const QPS: usize = 64;
/// From a wish to the first visit that heeds it. The report comes in the next cycle.
const LATENCY: usize = 3;

#[derive(Clone, Copy, Debug)]
struct Wish {
    qp: usize,
    wake: Option<Ticks>,
}

fn wish() -> impl Strategy<Value = Wish> {
    let qp = prop_oneof![200 => 0..16usize, 1 => 0..QPS];
    (qp, option::weighted(0.8, prop_oneof![0..40u32, magnitude(23)])).prop_map(|(qp, wake)| Wish { qp, wake })
}

#[test]
fn every_lap_reports_the_qps_whose_latest_deadline_has_passed_and_no_others() {
    let step = (option::weighted(0.3, wish()), prop_oneof![100 => 0..3u32, 1 => magnitude(23)]);
    check("alarms", 64, (magnitude(10), vec(step, 0..600)), |unit, (before_wrap, steps)| {
        unit.wipe(QPS as u16)?;
        unit.tick()?;
        let mut now = Timestamp::new(before_wrap.wrapping_neg());
        let (mut deadlines, mut under_way) = ([None::<Timestamp>; QPS], VecDeque::from([None; LATENCY]));
        let (mut connected, mut visited) = ([false; QPS], 0);
        // The length of a lap, as the scan knew it one and two cycles ago.
        let mut laps = [16; 2];
        for (wish, ticks) in steps {
            now = now + ticks;
            unit.set("now_i", now.get());
            unit.set("set_i", wish.is_some());
            unit.set("connect_i", wish.is_some_and(|wish| !std::mem::replace(&mut connected[wish.qp], true)));
            if let Some(Wish { qp, wake }) = wish {
                unit.set("qp_i", qp as u64);
                unit.set("from_i", now.get());
                unit.set_fields(
                    "wake_i",
                    &fields().with("valid", 1, wake.is_some()).maybe("ticks", 23, wake),
                );
            }
            under_way.push_back(wish.map(|Wish { qp, wake }| (qp, wake.map(|ticks| now + ticks))));
            if let Some((qp, deadline)) = under_way.pop_front().flatten() {
                deadlines[qp] = deadline;
            }

            unit.tick()?;
            unit.expect("due_qp_o", visited as u64)?;
            unit.expect("due_o", deadlines[visited].is_some_and(|deadline| now.reached(deadline)))?;
            visited = (visited + 1) % laps[1];
            laps = [laps[0].max(wish.map_or(0, |wish| (wish.qp + 1).next_multiple_of(16))), laps[0]];
        }
        Ok(())
    });
}
