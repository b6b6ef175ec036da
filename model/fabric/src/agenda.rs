//! Events in the order of their times.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::Time;

/// A queue of future events. Events at the same instant come out in the order they went in.
#[derive(Debug)]
pub(crate) struct Agenda<E> {
    /// Time, arrival number and place in `events`. Keeping the events out of the heap keeps it small.
    order: BinaryHeap<Reverse<(Time, u64, usize)>>,
    events: Vec<Option<E>>,
    free: Vec<usize>,
    arrivals: u64,
}

impl<E> Agenda<E> {
    pub fn new() -> Self {
        Self { order: BinaryHeap::new(), events: Vec::new(), free: Vec::new(), arrivals: 0 }
    }

    pub fn push(&mut self, at: Time, event: E) {
        let place = self.free.pop().unwrap_or_else(|| {
            self.events.push(None);
            self.events.len() - 1
        });
        self.events[place] = Some(event);
        self.arrivals += 1;
        self.order.push(Reverse((at, self.arrivals, place)));
    }

    pub fn next_time(&self) -> Option<Time> {
        self.order.peek().map(|Reverse((at, ..))| *at)
    }

    /// The earliest event, if it is due by `until`.
    pub fn pop(&mut self, until: Time) -> Option<(Time, E)> {
        self.next_time().filter(|&at| at <= until)?;
        let Reverse((at, _, place)) = self.order.pop()?;
        self.free.push(place);
        Some((at, self.events[place].take()?))
    }
}
