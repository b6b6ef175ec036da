//! The queue before the MAC. Its frames come in with gaps, so it starts one only when it has the whole frame,
//! or a lead of beats that no gaps can use up.

use crate::Cycle;
use crate::common::Fifo;
use crate::ports::Beat;

/// A gap for the headers and for each of eight pieces, and the queue's own latency.
const LEAD: usize = 12;

#[derive(Debug)]
pub(crate) struct Outlet {
    queue: Fifo<Beat>,
    /// The beats inside, and those of them that end a frame.
    beats: usize,
    ends: usize,
    started: bool,
}

impl Outlet {
    /// As many as `slack` beats may come after it has no more room.
    pub fn new(slack: usize) -> Self {
        Self { queue: Fifo::with_slack(32, slack), beats: 0, ends: 0, started: false }
    }

    pub fn has_room(&self, now: Cycle) -> bool {
        self.queue.has_room(now)
    }

    pub fn push(&mut self, now: Cycle, beat: Beat) {
        self.queue.push(now, beat);
        self.beats += 1;
        self.ends += usize::from(beat.last);
    }

    /// Ends a cycle in which the port showed `port`, and shows the next cycle's beat.
    #[inline]
    pub fn drive(&mut self, now: Cycle, ready: bool, port: &mut Option<Beat>) {
        if let Some(beat) = self.queue.pop_if(now, |_| ready && port.is_some()) {
            self.beats -= 1;
            self.ends -= usize::from(beat.last);
            self.started = !beat.last;
        }
        *port =
            self.queue.head(now + 1).filter(|_| self.started || self.ends > 0 || self.beats >= LEAD).copied();
    }
}
