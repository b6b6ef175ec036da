use std::collections::VecDeque;

use proptest::prelude::{Just, prop_oneof};
use rand::Rng;

use crate::harness::layout::{self, Kind};
use crate::harness::{Fields, Outcome, Unit, check, cycles, fields, phases};

const QPS: u16 = 16;
const QUEUE_LATENCY: u64 = 3;
const ANSWER_LATENCY: u64 = 6;
/// The fewest cycles between two events of one queue, of one QP, and between two turns.
const QUEUE_GAP: u64 = 2;
const QP_GAP: u64 = 7;
const TURN_GAP: u64 = 3;
/// A head is overdue when it has been able to go in this many cycles, in which none was overdue.
const PATIENCE: u32 = 63;
/// A timer that finds this many waiting is dropped.
const TIMERS: usize = 4;
/// There are never more queries than packets that wait for the receiver.
const QUERIES: usize = 128;

/// In order of priority.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Order,
    Fault,
    Fetched,
    Notice,
    Query,
    Answer,
    Repair,
    Pull,
    Fresh,
    Timer,
}
use Source::*;

struct Event {
    source: Source,
    kind: Kind,
    qp: u16,
    /// The tail and the answer.
    details: Fields,
    entries: u8,
    /// The cycle from which it can be picked.
    ready: u64,
    passed: u32,
}

impl Event {
    fn new(unit: &Unit, source: Source, kind: Kind, qp: u16) -> Self {
        let (details, ready) = (fields().any("details", 247), unit.cycle() + QUEUE_LATENCY);
        Self { source, kind, qp, details, entries: 0, ready, passed: 0 }
    }
}

#[derive(Default)]
struct Bench {
    /// How many are in use.
    qps: u16,
    queues: [VecDeque<Event>; 10],
    /// The cycles from which each QP, and any turn, may enter.
    qp_free: [u64; QPS as usize],
    turn_free: u64,
    /// Those that were overdue and able to go in the last cycle.
    overdue: Vec<Source>,
}

impl Bench {
    fn push(&mut self, unit: &mut Unit, source: Source, name: &str, active: bool) -> Outcome {
        let qp = unit.noise.random_range(0..self.qps);
        let (mut event, item) = (Event::new(unit, source, Kind::Timer, qp), fields().with("qp", 13, qp));
        let item = match source {
            Order => {
                let kinds = [Kind::Posted, Kind::Connect, Kind::Reset, Kind::Flush, Kind::Cap];
                let tail = unit.noise.random();
                event.kind = kinds[unit.noise.random_range(0..kinds.len())];
                event.details = fields().with("tail", 16, tail).any("answer", 231);
                layout::order(event.kind, qp, Some(tail))
            }
            Fault => {
                let (psn, status) = (unit.cargo("psn", 24), unit.cargo("status", 4));
                event.kind = Kind::Fault;
                event.details = fields().any("tail, epoch and mode", 25).and(psn.clone()).any("between", 186);
                event.details = event.details.and(status.clone()).any("flags", 8);
                item.and(psn).and(status)
            }
            Fetched => {
                (event.kind, event.entries) = (Kind::Fetched, unit.noise.random_range(1..=8));
                item.with("count", 4, event.entries)
            }
            Notice => {
                let report = unit.cargo("label", 102).and(unit.cargo("feedback", 120));
                event.kind = unit.pick(&[Kind::Landed, Kind::Ack, Kind::Cnp, Kind::Flush]);
                event.details = fields().any("tail, epoch and mode", 25).and(report.clone());
                fields().with("kind", 4, event.kind as u8).and(item).and(report)
            }
            Query => {
                let query = unit.cargo("epoch", 8).and(unit.cargo("rc", 1)).and(unit.cargo("psn", 24));
                event.kind = Kind::Locate;
                event.details = fields().any("tail", 16).and(query.clone()).any("rest", 198);
                item.and(query)
            }
            _ => {
                let answer = unit.cargo("answer", 231);
                (event.kind, event.details) = (Kind::Packet, fields().any("tail", 16).and(answer.clone()));
                event.ready = unit.cycle() + ANSWER_LATENCY;
                item.and(answer)
            }
        };
        let pushes = active
            && match source {
                Query => self.queues[Query as usize].len() < QUERIES,
                _ => unit.is_set(&format!("{name}_room_o"))?,
            };
        unit.offer(&format!("{name}_i"), &format!("{name}_item_i"), pushes.then_some(item));
        self.queues[source as usize].extend(pushes.then_some(event));
        Ok(())
    }

    fn ring_timer(&mut self, unit: &mut Unit, active: bool) {
        let (qp, timers) = (unit.noise.random_range(0..self.qps), &mut self.queues[Timer as usize]);
        unit.set("timer_i", active);
        unit.set("timer_qp_i", qp);
        timers.extend((active && timers.len() < TIMERS).then(|| Event::new(unit, Timer, Kind::Timer, qp)));
    }

    /// The QP in s7 asks for turns. It gets one of a kind unless one is queued, or has entered since.
    fn want_turns(&mut self, unit: &mut Unit, stages: &VecDeque<Option<(u16, Source)>>, wanted: [bool; 3]) {
        let wanted = wanted.map(|wanted| wanted && stages[0].is_some());
        unit.set_fields("s7_wanted_i", &wanted.iter().fold(fields(), |all, &one| all.with("wanted", 1, one)));
        let Some((qp, _)) = stages[0] else { return };
        for (source, wanted) in [Pull, Repair, Fresh].into_iter().zip(wanted) {
            let queue = &mut self.queues[source as usize];
            let entered = stages.iter().skip(1).any(|&stage| stage == Some((qp, source)));
            let stands = entered || queue.iter().any(|turn| turn.qp == qp);
            let ready = unit.cycle() + if queue.is_empty() { 1 } else { 4 };
            queue.extend(
                (wanted && !stands).then(|| Event { ready, ..Event::new(unit, source, Kind::Turn, qp) }),
            );
        }
    }

    /// The head of the first queue that is allowed and whose QP may enter; but only of an overdue one, if there is any.
    fn pick(&mut self, now: u64, [any, answer, turn, pull]: [bool; 4]) -> Option<Event> {
        let is_able = |head: &Event| {
            let is_allowed = match head.source {
                Answer => answer,
                Repair | Fresh => turn,
                Pull => pull && turn,
                _ => true,
            };
            any && is_allowed && head.ready <= now
        };
        let overdue = std::mem::take(&mut self.overdue);
        for head in self.queues.iter_mut().filter_map(VecDeque::front_mut).filter(|head| is_able(head)) {
            self.overdue.extend((head.passed >= PATIENCE).then_some(head.source));
            head.passed += u32::from(overdue.is_empty());
        }
        let may_go = |head: &Event| {
            let turn_free = if head.kind == Kind::Turn { self.turn_free } else { 0 };
            let is_free = turn_free.max(self.qp_free[usize::from(head.qp)]) <= now;
            is_able(head) && is_free && (overdue.is_empty() || overdue.contains(&head.source))
        };
        let queue = self.queues.iter_mut().find(|queue| queue.front().is_some_and(may_go))?;
        let event = queue.pop_front()?;
        queue.iter_mut().take(1).for_each(|next| next.ready = next.ready.max(now + QUEUE_GAP));
        self.qp_free[usize::from(event.qp)] = now + QP_GAP;
        if event.kind == Kind::Turn {
            self.turn_free = now + TURN_GAP;
        }
        Some(event)
    }
}

#[test]
fn most_urgent_event_whose_qp_may_enter_goes_first_and_none_is_lost() {
    // With few QPs, the urgent sources keep the others waiting.
    check("scheduler", 64, (phases::<14>(), prop_oneof![1..3u16, Just(QPS)]), |unit, (phases, qps)| {
        // From s7 to s0.
        let (mut bench, mut stages) = (Bench { qps, ..Bench::default() }, VecDeque::from([None; 8]));
        for qp in 0..QPS {
            unit.set_fields("pipe_i", &layout::pipe(Some(qp), [None; 8].into_iter()));
            unit.tick()?;
        }
        for mut chances in cycles(&phases) {
            // The urgent sources leave room for the others.
            chances[..6].iter_mut().for_each(|chance| *chance /= 6);
            let [order, fault, fetched, notice, query, answer, timer, pull, repair, fresh, allowed @ ..] =
                unit.toss(chances);
            let now = unit.cargo("now", 24);
            unit.set_fields("now_i", &now);
            let inside = stages.iter().map(|stage| stage.map(|(qp, _)| (qp, false)));
            unit.set_fields("pipe_i", &layout::pipe(None, inside));
            let ports = ["allow_i", "allow_answer_i", "link_free_i", "allow_pull_i"];
            for (port, allowed) in ports.into_iter().zip(allowed) {
                unit.set(port, allowed);
            }
            let ([job_room, may_fetch], [any, answers, link_free, pulls]) = (unit.toss([90, 90]), allowed);
            unit.set("job_room_i", job_room);
            unit.set("may_fetch_i", may_fetch);
            let allowed = [any, answers, link_free && job_room && may_fetch, pulls];
            let is_empty = |source: Source| bench.queues[source as usize].is_empty();
            unit.expect("orders_idle_o", is_empty(Order))?;
            unit.expect("notices_idle_o", is_empty(Notice))?;
            unit.expect("transmit_idle_o", is_empty(Fault) && is_empty(Fetched))?;

            bench.push(unit, Order, "order", order)?;
            bench.push(unit, Fault, "fault", fault)?;
            bench.push(unit, Fetched, "fetched", fetched)?;
            bench.push(unit, Notice, "notice", notice)?;
            bench.push(unit, Query, "query", query)?;
            bench.push(unit, Answer, "answer", answer)?;
            bench.ring_timer(unit, timer);
            bench.want_turns(unit, &stages, [pull, repair, fresh]);

            let event = bench.pick(unit.cycle(), allowed);
            unit.expect("valid_o", event.is_some())?;
            unit.expect("pulls_o", event.as_ref().is_some_and(|event| event.source == Pull))?;
            stages.pop_front();
            stages.push_back(event.as_ref().map(|event| (event.qp, event.source)));
            if let Some(Event { kind, qp, details, entries, .. }) = event {
                let head = fields().with("kind", 4, kind as u8).with("qp", 13, qp);
                unit.expect_fields("event_o", &head.and(now).and(details))?;
                unit.expect("fetched_o", entries)?;
            }
            unit.tick()?;
        }
        Ok(())
    });
}
