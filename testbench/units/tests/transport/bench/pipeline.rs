//! Plays the events of many QPs to one pipeline, as densely as it allows.

use std::cell::Cell;
use std::collections::VecDeque;
use std::fmt::Debug;

use plait_wire::host::{Counter, CounterSet};
use proptest::collection::vec;
use proptest::prelude::*;

use super::QPS;
use crate::harness::{Fields, Outcome, Unit, check};

/// Cycles from one event of a QP to its next, and from an event to its last stage.
const SPACING: usize = 7;
const LATENCY: usize = 8;

/// One event's way through the pipeline. A port named `s3_...` is used while the event is in s3,
/// and any other as it enters.
pub struct Passage {
    /// What the model was given, for the report of a failure.
    pub cause: Box<dyn Debug>,
    pub event: Fields,
    /// The arguments of a command.
    pub settings: Option<Fields>,
    pub inputs: Vec<(&'static str, Fields)>,
    pub outputs: Vec<(&'static str, Fields)>,
    pub counters: CounterSet,
}

/// A pipeline, and its output that is zero while s7 is empty.
pub struct Pipeline {
    pub design: String,
    pub result: &'static str,
}

impl Pipeline {
    /// Checks the RTL on sets of scripts, which between them must make the model count all of `goals`.
    pub fn check<S: Strategy>(
        &self,
        cases: u32,
        script: S,
        goals: &[Counter],
        passages: impl Fn(u16, S::Value) -> Vec<Passage>,
    ) {
        let reached = Cell::new(CounterSet::default());
        check(&self.design, cases, vec((0..QPS, script), 1..20), |unit, scripts| {
            let mut queues: Vec<_> = (0..QPS).map(|_| VecDeque::new()).collect();
            for (qp, script) in scripts {
                queues[usize::from(qp)].extend(passages(qp, script));
            }
            let mut counters = reached.get();
            queues.iter().flatten().for_each(|passage| counters |= passage.counters);
            reached.set(counters);
            unit.wipe(QPS)?;
            self.play(unit, queues)
        });
        let missed: Vec<_> = goals.iter().filter(|&&goal| !reached.get().contains(goal)).collect();
        assert!(missed.is_empty(), "no script for {} led to {missed:?}", self.design);
    }

    fn play(&self, unit: &mut Unit, mut queues: Vec<VecDeque<Passage>>) -> Outcome {
        // By the cycles since they entered.
        let mut inside: VecDeque<Option<(usize, Passage)>> = (0..LATENCY).map(|_| None).collect();
        while queues.iter().any(|queue| !queue.is_empty()) || inside.iter().any(Option::is_some) {
            let in_command = inside.iter().flatten().any(|(_, passage)| passage.settings.is_some());
            let may_enter = |qp: usize| {
                queues[qp].front().is_some_and(|next| next.settings.is_none() || !in_command)
                    && inside.iter().take(SPACING - 1).flatten().all(|&(other, _)| other != qp)
            };
            let entering = (0..queues.len()).find(|&qp| may_enter(qp));
            inside.push_front(entering.and_then(|qp| Some((qp, queues[qp].pop_front()?))));
            drive(unit, &inside);
            compare(unit, &inside)?;
            if inside.pop_back().flatten().is_none() {
                let is_zero = unit.get_bytes(self.result)?.iter().all(|&byte| byte == 0);
                unit.require(is_zero, || format!("{} is not zero while s7 is empty", self.result))?;
            }
            unit.tick()?;
        }
        Ok(())
    }
}

fn drive(unit: &mut Unit, inside: &VecDeque<Option<(usize, Passage)>>) {
    unit.set("valid_i", inside[0].is_some());
    if let Some((_, passage)) = &inside[0] {
        unit.set_fields("event_i", &passage.event);
        passage.settings.iter().for_each(|settings| unit.set_fields("settings_i", settings));
    }
    for (age, entry) in inside.iter().enumerate() {
        for (port, value) in entry.iter().flat_map(|(_, passage)| due(&passage.inputs, age)) {
            unit.set_fields(port, value);
        }
    }
}

fn compare(unit: &mut Unit, inside: &VecDeque<Option<(usize, Passage)>>) -> Outcome {
    for (age, entry) in inside.iter().enumerate() {
        let Some((qp, Passage { cause, outputs, .. })) = entry else { continue };
        for (port, value) in due(outputs, age) {
            let blame = |error| TestCaseError::fail(format!("{error}, for QP {qp} and {cause:?}"));
            unit.expect_fields(port, value).map_err(blame)?;
        }
    }
    Ok(())
}

/// The ports of the stage that an event is in, `age` cycles after it entered.
fn due<'a>(ports: &'a [(&str, Fields)], age: usize) -> impl Iterator<Item = &'a (&'a str, Fields)> {
    let age_at = |port: &str| port[1..2].parse().map_or(0, |stage: usize| stage + 1);
    ports.iter().filter(move |(port, _)| age_at(port) == age)
}
