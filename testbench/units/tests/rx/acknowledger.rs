use std::collections::VecDeque;
use std::iter::repeat_n;

use plait_transport::Completed;
use plait_wire::{Feedback, Psn, Status, opcode};
use rand::Rng;

use crate::harness::{Fields, Unit, check, cycles, fields, layout, phases};

const QPS: [u16; 4] = [0, 1, 8, 15];
const LATENCY: usize = 2;
/// PSNs are counted from here, so that they wrap.
const FIRST: Psn = Psn::new(Psn::SPACE - 6);

/// A sequel, and what it should release.
#[derive(Clone)]
struct Passage {
    sequel: Fields,
    error: bool,
    feedback: Option<Fields>,
    completion: Option<Fields>,
}

/// `failed` has the PSNs whose writes have failed since the QP connected, if it has.
fn passage(unit: &mut Unit, qp: u16, failed: &mut Option<Vec<u32>>) -> Passage {
    let [connect, error, reply, completes, flushed] = unit.toss([8, 15, 80, 50, 20]);
    let connect = connect || failed.is_none();
    let [error, reply, completes] = [error, reply, completes].map(|happens| happens && !connect);
    let [psn, cumulative] = [(); 2].map(|()| unit.noise.random_range(0..12));
    let failed = if connect { failed.insert(Vec::new()) } else { failed.get_or_insert_default() };
    failed.extend(error.then_some(psn));
    let hole = failed.iter().copied().min();

    let (received, lag, [marked, duplicate, overflow]) = unit.noise.random();
    let status = Status::ALL[unit.noise.random_range(0..Status::RemoteDma as usize)];
    let cumulative_psn = FIRST + cumulative;
    let claimed = Feedback {
        cumulative: cumulative_psn,
        received,
        lag,
        status,
        marked,
        duplicate,
        overflow,
        ..Feedback::default()
    };
    let honest = hole.map_or(claimed, |hole| Feedback {
        cumulative: FIRST + cumulative.min(hole),
        received: 0,
        status: if psn == hole { Status::RemoteDma } else { status },
        ..claimed
    });
    let (cq, end) = unit.noise.random();
    let completed = Completed { end, status: if flushed { Status::Flushed } else { Status::Ok } };
    let spoilt = !flushed && hole.is_some_and(|hole| hole < cumulative);
    let status = if spoilt { Status::LocalDma } else { completed.status };

    let qp = fields().with("qp", 13, qp);
    let label = fields().with("psn", 24, (FIRST + psn).get()).and(unit.cargo("stamp, link and since", 102));
    let sequel = qp.clone().with("connect", 1, connect).with("reply", 1, reply).and(label.clone());
    let feedback = qp.clone().with("opcode", 8, opcode::FEEDBACK).and(label).and(layout::feedback(honest));
    let feedback =
        feedback.with("zeros", 32, 0u8).any("rest", 64).with("payload", 13, 0u8).with("status", 4, 0u8);
    Passage {
        sequel: sequel
            .and(layout::feedback(claimed))
            .and(layout::completed(completes.then_some(completed), cq)),
        error,
        feedback: reply.then_some(feedback),
        completion: completes
            .then(|| qp.with("cq", 16, cq).with("end", 16, end).with("status", 4, status as u8)),
    }
}

#[test]
fn nothing_from_a_failed_write_on_is_acknowledged_or_completed_as_good() {
    check("acknowledger", 64, phases(), |unit, phases| {
        let (mut failed, mut waiting) = (QPS.map(|_| None), None);
        let mut under_way: VecDeque<Option<Passage>> = repeat_n(None, LATENCY).collect();
        for chances in cycles(&phases).chain(repeat_n([0, 100, 100], 6)) {
            let [arrive, feedback_room, completion_room] = unit.toss(chances);
            if arrive && waiting.is_none() {
                let at = unit.noise.random_range(0..QPS.len());
                waiting = Some(passage(unit, QPS[at], &mut failed[at]));
            }
            unit.offer("valid_i", "sequel_i", waiting.as_ref().map(|passage| passage.sequel.clone()));
            unit.set("error_i", waiting.as_ref().is_none_or(|passage| passage.error));
            unit.set("feedback_room_i", feedback_room);
            unit.set("completion_room_i", completion_room);
            let pop = waiting.is_some()
                && feedback_room
                && completion_room
                && under_way.iter().all(Option::is_none);
            unit.expect("pop_o", pop)?;
            under_way.push_back(waiting.take_if(|_| pop));

            let leaving = under_way.pop_front().flatten();
            let (feedback, completion) =
                leaving.map_or((None, None), |left| (left.feedback, left.completion));
            for (name, item) in [("feedback", feedback), ("completion", completion)] {
                unit.expect(&format!("{name}_valid_o"), item.is_some())?;
                item.iter().try_for_each(|item| unit.expect_fields(&format!("{name}_o"), item))?;
            }
            unit.tick()?;
        }
        Ok(())
    });
}
