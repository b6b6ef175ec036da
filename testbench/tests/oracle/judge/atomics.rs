//! The search for one serial order of the atomics on each word.

use std::collections::{BTreeMap, BTreeSet};

use super::history::word;
use super::memory::{Kind, Memory, Read};
use super::order::Interval;
use super::{History, Verb, require};

#[derive(Clone, Copy, Debug)]
pub struct Atomic {
    pub host: usize,
    pub start: usize,
    pub when: Interval,
    pub verb: Verb,
    pub operand: u64,
    pub compare: u64,
    /// What it returned; `None` if it failed, and so may or may not have run.
    pub original: Option<u64>,
}

impl Atomic {
    /// What it leaves in a word that held `value`.
    pub fn apply(&self, value: u64) -> u64 {
        match self.verb {
            Verb::FetchAdd => value.wrapping_add(self.operand),
            _ if value == self.compare => self.operand,
            _ => value,
        }
    }

    pub fn read(&self) -> Read {
        Read { host: self.host, start: self.start, when: self.when }
    }
}

pub fn check(history: &History, memory: &Memory, atomics: &[Atomic]) -> Result<(), String> {
    let mut words = BTreeMap::<_, Vec<Atomic>>::new();
    atomics.iter().for_each(|atomic| words.entry((atomic.host, atomic.start)).or_default().push(*atomic));
    for ((host, start), mut atomics) in words {
        // Software's last load stands at the end, as an atomic that adds nothing.
        let loads = history.timed().filter_map(|(time, event)| Some((time, event.loaded_word(host, start)?)));
        let (time, last) =
            loads.last().ok_or_else(|| format!("word {start} of host {host} was never loaded"))?;
        let (when, original) = (Interval::at(time), Some(last));
        atomics.push(Atomic { host, start, when, verb: Verb::FetchAdd, operand: 0, compare: 0, original });

        let writes = memory.0[host].iter().filter(|write| write.kind != Kind::Sighting);
        let writes = writes.filter(|write| write.span.start < start + 8 && start < write.span.end);
        let is_plain = |when: &Interval| when.after > 0 && atomics.iter().all(|atomic| atomic.when != *when);
        let plain = writes.map(|write| write.when).filter(is_plain).collect();
        let mut search = Search { atomics: &atomics, plain, dead_ends: BTreeSet::new() };
        let first = State {
            passed: vec![false; atomics.len()],
            last: None,
            value: word(&history.memory[host], start),
        };
        require!(search.finishes(first), "the atomics on word {start} of host {host} have no serial order");
    }
    for Atomic { host, start, when, original, .. } in atomics.iter().copied() {
        original.map_or(Ok(()), |original| memory.check(host, start, when, &original.to_le_bytes()))?;
    }
    Ok(())
}

/// The start of a serial order.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct State {
    /// Which atomics have run, or lost their chance to.
    passed: Vec<bool>,
    last: Option<usize>,
    /// What the last one left, if that is known.
    value: Option<u64>,
}

struct Search<'a> {
    atomics: &'a [Atomic],
    /// The other writes to the word.
    plain: Vec<Interval>,
    dead_ends: BTreeSet<State>,
}

impl Search<'_> {
    fn finishes(&mut self, state: State) -> bool {
        let is_owed = |(atomic, passed): (&Atomic, &bool)| atomic.original.is_some() && !passed;
        if !self.atomics.iter().zip(&state.passed).any(is_owed) {
            return true;
        }
        let mut steps = Vec::from_iter((0..self.atomics.len()).filter_map(|next| self.step(&state, next)));
        // The likeliest first: those that return this very value, and among them those that leave it.
        steps.sort_by_key(|next| {
            (next.last.and_then(|last| self.atomics[last].original) != state.value, next.value != state.value)
        });
        self.dead_ends.insert(state) && steps.into_iter().any(|next| self.finishes(next))
    }

    /// The state after atomic `next`, if it can be the next to run.
    fn step(&self, state: &State, next: usize) -> Option<State> {
        let atomic = Some(&self.atomics[next]).filter(|_| !state.passed[next])?;
        let last = state.last.map_or(Interval::at(0), |last| self.atomics[last].when);
        let is_disturbed =
            self.plain.iter().any(|&write| !write.precedes(last) && !atomic.when.precedes(write));
        let known = state.value.filter(|_| !is_disturbed);
        if known.zip(atomic.original).is_some_and(|(known, returned)| known != returned) {
            return None;
        }
        let mut passed = state.passed.clone();
        for (other, passed) in self.atomics.iter().zip(&mut passed) {
            if other.when.precedes(atomic.when)
                && !std::mem::replace(passed, true)
                && other.original.is_some()
            {
                return None;
            }
        }
        passed[next] = true;
        Some(State {
            passed,
            last: Some(next),
            value: atomic.original.or(known).map(|value| atomic.apply(value)),
        })
    }
}
