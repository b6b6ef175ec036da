//! What the cases of a test reached between them, by name. A test that reached too little shows too little.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use plait_driver::{Counter, Counters, Psn, Vlan};
use plait_testbench::{Captured, WireStats};
use plait_wire::{Headers, RoceFrame};

use crate::case::{Case, Step};
use crate::judge::{Event, History, Overlaps, Queue, Status, Verb};
use crate::layout::HALF;

#[derive(Default)]
pub struct Coverage(BTreeMap<String, u64>);

impl Coverage {
    pub fn add(&mut self, name: impl Into<String>, count: u64) {
        if count > 0 {
            *self.0.entry(name.into()).or_default() += count;
        }
    }

    pub fn count(&self, name: &str) -> u64 {
        self.0.get(name).copied().unwrap_or(0)
    }

    pub fn add_case(&mut self, case: &Case) {
        self.add("cases", 1);
        self.add("stalls", (case.setup.stall > 0.0).into());
        for faults in case.setup.paths.iter().map(|path| path.faults) {
            self.add("jitter", (faults.jitter.0 > 0).into());
            self.add("dying path", faults.fails_at.is_some().into());
        }
        self.add("outage", case.steps.iter().any(|step| matches!(step, Step::Outage(_))).into());
    }

    /// Counts the work that completed, which the oracle has accepted.
    pub fn add_history(&mut self, case: &Case, history: &History, overlaps: Overlaps) {
        self.add("fenced overlaps", overlaps.fenced);
        self.add("awaited overlaps", overlaps.awaited);
        self.add("unfenced overlaps", overlaps.unfenced);
        self.add("overlaps across QPs", overlaps.across_qps);
        let mut requests = vec![Vec::new(); 2 * history.modes.len()];
        let mut words = BTreeMap::<_, BTreeSet<usize>>::new();
        for event in history.events.iter().take_while(|event| !matches!(event, Event::Teardown)) {
            let (end, completion) = match event {
                Event::Request(end, request) => {
                    requests[end.0].push(request);
                    continue;
                }
                Event::Completion(end, completion) => (end, completion),
                _ => continue,
            };
            let connection = case.connections[end.connection()];
            let mut hit = |what: &str| self.add(format!("{:?} {what}", connection.mode), 1);
            if completion.status != Status::Ok {
                hit(&format!("{:?} {:?}", completion.queue, completion.status));
            } else if completion.queue == Queue::Requests {
                let request = requests[end.0][completion.index];
                hit(&format!(
                    "{:?}{}",
                    request.verb,
                    if request.immediate.is_some() { "Immediate" } else { "" }
                ));
                hit(&format!("MTU {}", connection.mtu));
                hit(&format!("{} segments", request.local.len()));
                hit(&format!("from host {}", end.host()));
                hit(if request.remote.start < HALF { "contiguous" } else { "paged" });
                hit(if request.fenced { "fenced" } else { "unfenced" });
                if requests[end.0][..completion.index].last().is_some_and(|before| !before.signalled) {
                    hit("unsignalled");
                }
                if request.verb.is_atomic() {
                    words.entry((end.host(), request.remote.start)).or_default().insert(end.0);
                }
                if request.verb == Verb::CompareSwap {
                    let later = history.events.iter().skip_while(|other| !std::ptr::eq(*other, event));
                    let found = { later }.find_map(|it| it.loaded_word(end.host(), request.local[0].start));
                    hit(if found == Some(request.compare) { "match" } else { "mismatch" });
                }
            }
        }
        self.add("QPs with work", requests.iter().filter(|posted| !posted.is_empty()).count() as u64);
        self.add("contended words", words.values().filter(|ends| ends.len() > 1).count() as u64);
    }

    /// Counts what went on the wire, and what went again.
    pub fn add_frames(&mut self, frames: &[Captured], stats: &WireStats) {
        let mut sent = BTreeSet::new();
        for Captured { nic, bytes, .. } in frames {
            let vlan = Vlan::of(bytes);
            let (Headers { opcode, qp, psn, .. }, _) =
                Headers::parse(&RoceFrame::check_on(bytes, None, vlan).unwrap()).unwrap();
            let mode = if opcode.is_rc() { "Rc" } else { "Multipath" };
            self.add(format!("{mode} {}", if vlan.is_some() { "tagged" } else { "untagged" }), 1);
            self.add(format!("{mode} packet {opcode}"), 1);
            let is_new = sent.insert((*nic, qp.0, opcode.code(), psn.get()));
            self.add(format!("{mode} repeated {:?}", opcode.operation()), (!is_new).into());
            let has_wrapped = psn.get() == 0 && sent.contains(&(*nic, qp.0, opcode.code(), Psn::SPACE - 1));
            self.add(format!("{mode} PSN wrap"), has_wrapped.into());
        }
        self.add("drops", stats.dropped);
        self.add("copies", stats.copies);
    }

    pub fn add_counters(&mut self, counters: &Counters) {
        Counter::ALL.iter().for_each(|&counter| self.add(format!("{counter:?}"), counters[counter].into()));
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(name, count)| writeln!(f, "{count:10} {name}"))
    }
}
