//! Software's own account of its queues.

use std::collections::VecDeque;
use std::ops::Range;

use crate::judge::{Buffer, End, Request};

/// What software keeps of a queue.
pub struct Lane<T> {
    /// Not yet posted, with the cycles, if any, for which the queue is to stand empty first.
    pub waiting: VecDeque<(u64, T)>,
    pub posted: Vec<T>,
    pub completed: usize,
    empty_since: Option<u64>,
}

impl<T> Lane<T> {
    pub fn new() -> Self {
        Self { waiting: VecDeque::new(), posted: Vec::new(), completed: 0, empty_since: None }
    }

    pub fn open(&self) -> &[T] {
        &self.posted[self.completed..]
    }

    /// The next entry to post, if it is due and there is room for it.
    pub fn next(&mut self, now: u64, depth: usize) -> Option<T> {
        let &(lateness, _) = self.waiting.front()?;
        let is_due = match lateness {
            0 => self.open().len() < depth,
            _ => self.open().is_empty() && now >= *self.empty_since.get_or_insert(now) + lateness,
        };
        self.empty_since.take_if(|_| is_due);
        is_due.then(|| self.waiting.pop_front())?.map(|(_, entry)| entry)
    }
}

/// Those of a QP.
pub struct Lanes {
    /// Each with whether it is informed.
    pub requests: Lane<(Request, bool)>,
    pub receives: Lane<Vec<Buffer>>,
}

/// Spans of memory, each with its host.
pub type Places = Vec<(usize, Range<usize>)>;

pub fn places(end: End, buffers: &[Buffer]) -> Places {
    buffers.iter().filter(|buffer| buffer.len > 0).map(|buffer| (end.host(), buffer.span())).collect()
}
