//! What the senders of both modes keep of their ring: what is posted, sent and complete, and whether it runs.

use plait_wire::host::{Counter, CounterSet};
use plait_wire::{Psn, Status, Ticks, Timestamp};

use crate::requests::Requests;
use crate::scoreboard::Scoreboard;
use crate::{Actions, Completed, Event, Offer, Position, Urgency};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Phase {
    Running,
    /// The oldest request is about to complete with this status.
    Failing(Status),
    Failed,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SendQueue {
    phase: Phase,
    last_event: Timestamp,
    /// The first packet that has never been sent.
    pub cursor: Position,
    pub tail: u16,
    pub scoreboard: Scoreboard,
    pub requests: Requests,
}

impl SendQueue {
    pub fn new(first: Psn, now: Timestamp) -> Self {
        Self {
            phase: Phase::Running,
            last_event: now,
            cursor: Position { entry: first.first_entry(), packet: 0 },
            tail: first.first_entry(),
            scoreboard: Scoreboard::new(first),
            requests: Requests::new(first.first_entry()),
        }
    }

    pub fn is_running(&self) -> bool {
        self.phase == Phase::Running
    }

    /// The time since the last event.
    pub fn elapse(&mut self, now: Timestamp) -> Ticks {
        now.since(std::mem::replace(&mut self.last_event, now))
    }

    /// Why it has a packet to send, if it has one.
    #[inline]
    pub fn urgency(&self) -> Option<Urgency> {
        if self.scoreboard.has_lost() {
            Some(Urgency::Repair)
        } else {
            (self.cursor.entry != self.tail).then_some(Urgency::Fresh)
        }
    }

    /// Takes an event that means the same in both modes.
    pub fn obey(&mut self, event: &Event, counters: &mut CounterSet) {
        match *event {
            Event::Posted(tail) => self.tail = tail,
            // A later packet's fault comes up again when it is resent.
            Event::Fault(psn, status)
                if psn == self.scoreboard.cumulative() && self.scoreboard.is_outstanding(psn) =>
            {
                self.fail(status, counters);
            }
            Event::Flush => self.phase = Phase::Failed,
            _ => {}
        }
    }

    /// Records the sending of `psn`: for the first time if there is an offer, and otherwise again.
    #[inline]
    pub fn send(&mut self, psn: Psn, offer: Option<Offer>) -> Position {
        let at = psn.ahead_of(self.scoreboard.cumulative());
        let position = self.requests.locate(at);
        self.scoreboard.send(psn);
        match offer {
            Some(Offer { last: true, .. }) => {
                self.requests.mark_end(at);
                self.cursor = Position { entry: self.cursor.entry.wrapping_add(1), packet: 0 };
            }
            Some(_) => self.cursor.packet += 1,
            None => {}
        }
        position
    }

    /// The requests that are complete, now that the cumulative PSN has advanced.
    #[inline]
    pub fn complete(&mut self, advance: u32) -> Option<Completed> {
        self.requests.slide(advance).then(|| Completed { end: self.requests.head(), status: Status::Ok })
    }

    pub fn fail(&mut self, status: Status, counters: &mut CounterSet) {
        self.phase = Phase::Failing(status);
        counters.insert(Counter::QpFailures);
    }

    /// Takes any event for a QP that has stopped: completes the request that failed, or else all that follow.
    #[inline]
    pub fn wind_up(&mut self, event: &Event) -> Option<Actions> {
        if self.is_running() {
            return None;
        }
        if let Event::Posted(tail) = *event {
            self.tail = tail;
        }
        let (head, mut actions) = (self.requests.head(), Actions::default());
        let mut completed = Completed { end: self.tail, status: Status::Flushed };
        if let Phase::Failing(status) = std::mem::replace(&mut self.phase, Phase::Failed) {
            (completed, actions.turn) =
                (Completed { end: head.wrapping_add(1), status }, Some(Urgency::Repair));
        }
        if head != self.tail {
            self.requests.abandon(completed.end);
            actions.completed = Some(completed);
        }
        actions.counters.insert_if(matches!(event, Event::Answer(_)), Counter::StaleFeedback);
        Some(actions)
    }
}
