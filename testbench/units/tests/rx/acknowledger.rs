use std::collections::VecDeque;
use std::iter::repeat_n;

use plait_transport::{Completed, Reply, Ruling};
use plait_wire::{Opcode, Operation, Timestamp};
use rand::Rng;

use super::bench::layout::Sequel;
use super::bench::passages::{Passage, Qp};
use crate::harness::layout::{self, Kind};
use crate::harness::{Fields, Unit, check, cycles, fields, phases};
use crate::transport::bench::layout::message;

const QPS: [u16; 4] = [0, 1, 8, 15];
const LATENCY: usize = 2;
const OUTPUTS: [&str; 4] = ["feedback", "owed", "notice", "completion"];

/// What leaves in one cycle, in the order of `OUTPUTS`.
type Released = [Option<Fields>; 4];

struct Waiting {
    sequel: Sequel,
    error: bool,
    now: Timestamp,
    cycles: Vec<Released>,
}

fn feedback(sequel: &Sequel, ruling: Ruling) -> Option<Fields> {
    let label = layout::label(sequel.psn, sequel.stamp, ruling.lost);
    let (opcode, label, body) = if ruling.notify {
        let label = fields().with("psn", 24, 0u8).any("stamp and link", 78);
        (Opcode::rc(Operation::Cnp, true, true, false), label, fields().any("body", 152))
    } else {
        let body = layout::feedback(ruling.feedback).with("zeros", 32, 0u8);
        (
            Opcode::multipath(Operation::Feedback, false).filter(|_| ruling.reply == Reply::Feedback),
            label,
            body,
        )
    };
    let head = fields().with("qp", 13, sequel.qp).and(layout::form(opcode?)).and(label);
    let head = head.with("since", 24, sequel.since.get()).with("marked", 1, false);
    Some(head.and(body).any("rest", 128).with("payload", 13, 0u8).with("status", 4, 0u8))
}

fn owed(sequel: &Sequel, ruling: Ruling) -> Option<Fields> {
    let (operation, psn) = match (ruling.reply, sequel.operation) {
        (Reply::Acknowledge, _) => (Operation::Acknowledge, ruling.feedback.cumulative),
        (Reply::Response, Operation::Read) => (Operation::ReadResponse, sequel.psn),
        (Reply::Response, Operation::PullProbe) => (Operation::ProbeResponse, sequel.psn),
        (Reply::Response, _) => (Operation::AtomicResponse, sequel.psn),
        _ if sequel.cancel => (Operation::Probe, sequel.psn),
        _ => return None,
    };
    let reply = fields()
        .with("rc", 1, sequel.rc)
        .and(layout::operation(operation))
        .and(layout::label(psn, sequel.stamp, ruling.lost))
        .with("since", 24, sequel.since.get())
        .with("mtu", 3, sequel.mtu)
        .with("domain", 16, sequel.domain)
        .and(message(sequel.message))
        .and(layout::aeth(ruling.aeth).only_if(sequel.rc));
    Some(
        fields()
            .with("qp", 13, sequel.qp)
            .with("cancel", 1, sequel.cancel)
            .and(reply.only_if(!sequel.cancel)),
    )
}

fn notice(sequel: &Sequel, ruling: Ruling, waited: u32) -> Option<Fields> {
    let kind = match ruling.reply {
        Reply::Landed => Kind::Landed,
        Reply::Ack => Kind::Ack,
        Reply::Cnp => Kind::Cnp,
        _ => ruling.fatal.then_some(Kind::Flush)?,
    };
    let mut stamp = sequel.stamp;
    stamp.hold(waited);
    let label = layout::label(sequel.psn, stamp, ruling.lost);
    let answer = label.and(layout::feedback(ruling.feedback)).only_if(kind != Kind::Flush);
    Some(fields().with("kind", 4, kind as u8).with("qp", 13, sequel.qp).and(answer))
}

fn completion(sequel: &Sequel, Completed { end, status }: Completed) -> Fields {
    let queue = fields().with("qp", 13, sequel.qp).with("cq", 16, sequel.cq);
    queue.with("end", 16, end).with("status", 4, status as u8)
}

fn unfold(unit: &mut Unit, Passage { sequels, psn, ruling, completions }: Passage) -> VecDeque<Waiting> {
    let bits = unit.noise.random_range(0..=24);
    let waited = unit.noise.random_range(0..1 << bits);
    let wait = |(sequel, error): (Sequel, bool)| {
        let mut cycles = vec![Released::default()];
        if sequel.closing {
            let sequel = Sequel { psn, ..sequel };
            let complete = |done: &Option<_>| [None, None, None, done.map(|done| completion(&sequel, done))];
            cycles = completions.iter().map(complete).collect();
            let replies = [feedback(&sequel, ruling), owed(&sequel, ruling), notice(&sequel, ruling, waited)];
            cycles[completions.len() - 1][..3].clone_from_slice(&replies);
        }
        Waiting { sequel, error, now: Timestamp::new(sequel.since.get() + waited), cycles }
    };
    sequels.into_iter().map(wait).collect()
}

fn passage(unit: &mut Unit, number: u16, place: &mut Option<Qp>) -> Passage {
    let [ends] = unit.toss([4]);
    match place {
        Some(qp) if !ends && !qp.is_spent() => qp.event(unit),
        Some(qp) => {
            let passage = qp.end(unit);
            *place = None;
            passage
        }
        None => {
            let (qp, passage) = Qp::connect(unit, number);
            *place = Some(qp);
            passage
        }
    }
}

#[test]
fn nothing_from_a_failed_write_on_is_acknowledged_or_completed_as_good() {
    check("acknowledger", 512, phases(), |unit, phases| {
        let (mut qps, mut waiting) = (QPS.map(|_| None), VecDeque::new());
        let mut under_way: VecDeque<Released> = VecDeque::new();
        for chances in cycles(&phases).chain(repeat_n([0, 100], 16)) {
            let [arrive, room] = unit.toss(chances);
            if arrive && waiting.is_empty() {
                let at = unit.noise.random_range(0..QPS.len());
                let passage = passage(unit, QPS[at], &mut qps[at]);
                waiting = unfold(unit, passage);
            }
            unit.offer("valid_i", "sequel_i", waiting.front().map(|next| next.sequel.fields()));
            unit.set("error_i", waiting.front().is_none_or(|next| next.error));
            unit.set("room_i", room);
            let pop = !waiting.is_empty() && room && under_way.is_empty();
            unit.expect("pop_o", pop)?;
            if let Some(popped) = pop.then(|| waiting.pop_front()).flatten() {
                unit.set("now_i", popped.now.get());
                under_way.extend(repeat_n(Released::default(), LATENCY).chain(popped.cycles));
            }

            for (name, item) in OUTPUTS.into_iter().zip(under_way.pop_front().unwrap_or_default()) {
                unit.expect(&format!("{name}_valid_o"), item.is_some())?;
                item.iter().try_for_each(|item| unit.expect_fields(&format!("{name}_o"), item))?;
            }
            let flushes = unit.get_first_fields("notice_o", [4])? == [Kind::Flush as u64];
            let fails = unit.is_set("notice_valid_o")? && flushes;
            unit.tick()?;
            unit.expect("failed_o", fails)?;
        }
        Ok(())
    });
}
