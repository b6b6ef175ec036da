//! The triggers of a connection matrix, which flows may name before they are declared.

use std::collections::HashMap;

use plait_fabric::sim::{Trigger, Workload};

use crate::error::{Flaw, refuse};
use crate::fields::{expected, whole};

struct Entry {
    id: u64,
    first_line: u64,
    kind: Option<Trigger>,
    is_oneshot: bool,
    activations: u32,
}

/// Triggers are numbered in the order that the file first names them.
#[derive(Default)]
pub(super) struct Triggers {
    indices: HashMap<u64, u32>,
    entries: Vec<Entry>,
    pub declared: usize,
}

impl Triggers {
    /// The index in the workload of the trigger with this id.
    pub fn index(&mut self, id: &str, line: u64) -> Result<u32, String> {
        let id = match whole(id, "a trigger's id", u32::MAX.into())? {
            0 => refuse!("a trigger's id cannot be 0"),
            _ if self.entries.len() > Workload::MAX_FLOWS => {
                refuse!("there are too many triggers: the limit is {}", Workload::MAX_FLOWS)
            }
            id => id,
        };
        Ok(*self.indices.entry(id).or_insert_with(|| {
            self.entries.push(Entry { id, first_line: line, kind: None, is_oneshot: false, activations: 0 });
            self.entries.len() as u32 - 1
        }))
    }

    /// The same, for a flow that activates it.
    pub fn activated(&mut self, id: &str, line: u64) -> Result<u32, String> {
        let index = self.index(id, line)?;
        self.entries[index as usize].activations += 1;
        Ok(index)
    }

    /// Takes the words after `trigger`.
    pub fn declare<'a>(&mut self, mut words: impl Iterator<Item = &'a str>, line: u64) -> Result<(), String> {
        let (mut index, mut kind, mut count) = (None, None, None);
        while let Some(word) = words.next() {
            let mut value = || words.next().unwrap_or_default();
            match word {
                "id" if index.is_none() => index = Some(self.index(value(), line)?),
                "count" if count.is_none() => {
                    count = Some(whole(value(), "a count", u32::MAX.into())? as u32)
                }
                "oneshot" | "multishot" | "barrier" if kind.is_none() => kind = Some(word),
                _ => return Err(expected("an id and one of oneshot, multishot and barrier count N", word)),
            }
        }
        let entry = &mut self.entries[index.ok_or("the trigger has no id")? as usize];
        let trigger = match (kind, count) {
            (Some("oneshot"), None) => Trigger::Barrier(1),
            (Some("multishot"), None) => Trigger::Multishot,
            (Some("barrier"), Some(count @ 1..)) => Trigger::Barrier(count),
            _ => refuse!("a trigger must be oneshot, multishot, or barrier with a count of 1 or more"),
        };
        if entry.kind.replace(trigger).is_some() {
            refuse!("trigger {} is declared twice", entry.id);
        }
        entry.is_oneshot = kind == Some("oneshot");
        self.declared += 1;
        Ok(())
    }

    pub fn finish(self, assumptions: &mut Vec<String>) -> Result<Vec<Trigger>, Flaw> {
        if let Some(Entry { id, .. }) = self.entries.iter().find(|e| e.is_oneshot && e.activations > 1) {
            assumptions.push(format!("Oneshot trigger {id} has several activations; only the first counts."));
        }
        let undeclared =
            |entry: &Entry| Flaw::at(entry.first_line, format!("trigger {} is never declared", entry.id));
        self.entries.iter().map(|entry| entry.kind.ok_or_else(|| undeclared(entry))).collect()
    }
}
