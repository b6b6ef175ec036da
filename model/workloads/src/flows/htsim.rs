//! htsim's connection matrices: a header of counts, then flows and triggers.

use std::fmt;

use plait_fabric::sim::{Flow, Start, Workload};
use plait_fabric::{Time, Topology};

use super::triggers::Triggers;
use super::{Hosts, size, start};
use crate::Loaded;
use crate::error::{Flaw, refuse};
use crate::fields::{count, expected, is_number, quoted, real, whole};
use crate::text::Text;

/// A start from here on is taken for picoseconds: 0.1 us is a likelier wait than 0.1 s.
const PICOSECONDS_FROM: f64 = 100_000.0;
const HEADER: [(&str, usize); 4] = [
    ("Nodes", Topology::MAX_NODES),
    ("Connections", Workload::MAX_FLOWS),
    ("Triggers", Workload::MAX_FLOWS),
    ("Failures", Topology::MAX_LINKS),
];

/// The unit of `start` in a connection matrix. It differs between htsim's programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StartUnit {
    /// `us`, as Ultra Ethernet's htsim reads it.
    Microseconds,
    /// `ps`, as Broadcom's htsim reads it and the generator scripts write it.
    Picoseconds,
}

impl fmt::Display for StartUnit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(if *self == Self::Microseconds { "us" } else { "ps" })
    }
}

/// What has been read so far.
#[derive(Default)]
struct Matrix {
    /// The count and the line for each key of [`HEADER`].
    header: [Option<(usize, u64)>; 4],
    flows: Vec<Flow>,
    /// Each flow's start as the file has it, and the latest with its line.
    starts: Vec<f64>,
    latest: (f64, u64),
    triggers: Triggers,
    has_messages: bool,
    has_priorities: bool,
}

pub(super) fn parse(
    text: &mut Text,
    hosts: &Hosts,
    unit: Option<StartUnit>,
) -> Result<Loaded<Workload>, Flaw> {
    let (mut matrix, first_line) = (Matrix::default(), text.number());
    while !text.line().is_empty() {
        if matrix.take_line(text, hosts)? {
            text.count_record();
        }
        text.advance()?;
    }
    if matrix.header[1].is_none() {
        let reason = "this is not a flow file: expected a count of flows, or htsim's Nodes and Connections";
        return Err(Flaw::at(first_line, reason));
    }
    matrix.finish(hosts, unit)
}

impl Matrix {
    /// The numbers of flows, triggers and failures that the header promises.
    fn promised(&self) -> [usize; 3] {
        [1, 2, 3].map(|key| self.header[key].map_or(0, |(count, _)| count))
    }

    fn found(&self) -> [usize; 3] {
        [self.flows.len(), self.triggers.declared, 0]
    }

    /// Returns whether the line was a record. Prose may stand before and after the records.
    fn take_line(&mut self, text: &Text, hosts: &Hosts) -> Result<bool, Flaw> {
        let (mut words, line) = (text.words(), text.number());
        let (first, second) = (words.next().unwrap_or_default(), words.clone().next().unwrap_or_default());
        let is_amid_records = self.found() != [0; 3] && self.found() != self.promised();
        match (first, first.split_once("->")) {
            (_, Some((source, destination))) if is_number(source) || self.found()[0] < self.promised()[0] => {
                self.make_room(0)?;
                self.take_flow(hosts.pair(source, destination)?, words, line)?;
            }
            ("trigger", _) if second == "id" || self.found()[1] < self.promised()[1] => {
                self.make_room(1)?;
                self.triggers.declare(words, line)?;
            }
            ("failure", _) if ["switch_type", "switch_id", "link_id"].contains(&second) => {
                // htsim numbers a failed link's core in one way and wires the cores in another.
                refuse!("htsim's failure lines do not identify a link; remove this one and use --fail-link")
            }
            _ if is_amid_records => return Err(expected("a flow or a trigger", text.line()).into()),
            _ => {
                let key = HEADER.iter().position(|(key, _)| key.eq_ignore_ascii_case(first));
                if let Some(key) = key.filter(|_| is_number(second) || words.nth(1).is_none()) {
                    let (name, limit) = HEADER[key];
                    let value = count(second, &format!("the number of {}", name.to_lowercase()), limit)?;
                    if self.header[key].replace((value, line)).is_some() {
                        refuse!("{name} is given twice");
                    }
                }
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn make_room(&self, kind: usize) -> Result<(), String> {
        match (HEADER[kind + 1].0, self.header[kind + 1]) {
            (key, None) => refuse!("the header has no {key} line"),
            (key, Some((count, _))) if count == self.found()[kind] => {
                refuse!("the header says {key} {count}, and this is one more")
            }
            _ => Ok(()),
        }
    }

    fn take_flow<'a>(
        &mut self,
        [source, destination]: [u32; 2],
        words: impl Iterator<Item = &'a str>,
        line: u64,
    ) -> Result<(), String> {
        let (mut words, mut flow) = (words.peekable(), Flow::new(source, destination, 0, Time::ZERO));
        let (mut time, mut trigger, mut bytes) = (None, None, None);
        while let Some(key) = words.next() {
            let value = words.next_if(|word| key != "msg" || is_number(word)).unwrap_or_default();
            let is_repeated = match key {
                "start" => time.replace(real(value, "a start time")?).is_some(),
                "trigger" => trigger.replace(self.triggers.index(value, line)?).is_some(),
                "size" => bytes.replace(size(value)?).is_some(),
                "send_done_trigger" => flow.on_sent.replace(self.triggers.activated(value, line)?).is_some(),
                "recv_done_trigger" => {
                    flow.on_received.replace(self.triggers.activated(value, line)?).is_some()
                }
                "id" => whole(value, "a flow's id", u64::MAX).map(|_| false)?,
                "prio" => real(value, "a priority").map(|_| false)?,
                "msg" => false,
                _ => refuse!("{} is not an attribute of a flow", quoted(key)),
            };
            if is_repeated {
                refuse!("{key} is given twice");
            }
            self.has_messages |= key == "msg";
            self.has_priorities |= key == "prio";
        }
        flow.size = bytes.filter(|&bytes| bytes > 0).ok_or("the flow needs a size of at least 1 byte")?;
        match (time, trigger) {
            (Some(time), None) if time > self.latest.0 => self.latest = (time, line),
            (Some(_), None) => {}
            (None, Some(trigger)) => flow.start = Start::Trigger(trigger),
            _ => refuse!("the flow needs either a start or a trigger"),
        }
        self.flows.push(flow);
        self.starts.push(time.unwrap_or(0.0));
        Ok(())
    }

    fn finish(mut self, hosts: &Hosts, unit: Option<StartUnit>) -> Result<Loaded<Workload>, Flaw> {
        for (((key, _), entry), found) in HEADER.iter().zip(self.header).skip(1).zip(self.found()) {
            if let Some((count, line)) = entry.filter(|&(count, _)| count != found) {
                return Err(Flaw::at(
                    line,
                    format!("the header says {key} {count}, but the file has {found}"),
                ));
            }
        }
        let mut assumptions = Vec::new();
        let unit = match unit.unwrap_or_else(|| infer_unit(self.latest.0, &mut assumptions)) {
            StartUnit::Microseconds => Time::from_us(1),
            StartUnit::Picoseconds => Time(1),
        };
        for (flow, &number) in self.flows.iter_mut().zip(&self.starts) {
            if let Start::At(time) = &mut flow.start {
                *time = start(number, unit).map_err(|reason| Flaw::at(self.latest.1, reason))?;
            }
        }
        let hosts = hosts.topology.hosts();
        if let Some((nodes, _)) = self.header[0].filter(|&(nodes, _)| nodes != hosts) {
            assumptions.push(format!("The matrix is for {nodes} hosts and runs on a topology of {hosts}."));
        }
        if self.has_messages {
            assumptions
                .push("Each msg is a flow on a connection of its own, not queued on a shared one.".into());
        }
        if self.has_priorities {
            assumptions.push("prio is ignored, as htsim_uec ignores it.".to_owned());
        }
        let triggers = self.triggers.finish(&mut assumptions)?;
        Ok(Loaded { value: Workload { flows: self.flows, triggers }, assumptions })
    }
}

fn infer_unit(latest: f64, assumptions: &mut Vec<String>) -> StartUnit {
    let (unit, name, other) = match latest < PICOSECONDS_FROM {
        true => (StartUnit::Microseconds, "microseconds", StartUnit::Picoseconds),
        false => (StartUnit::Picoseconds, "picoseconds", StartUnit::Microseconds),
    };
    if latest > 0.0 {
        assumptions.push(format!(
            "Start times, up to {latest}, are read as {name}; --start-unit {other} changes that."
        ));
    }
    unit
}
