//! One deadline for each QP, and a scan that reports those that have passed.

use plait_wire::{QpId, Timestamp};

/// The scan's lap is a multiple of this.
const LAP: usize = 16;

#[derive(Debug)]
pub(super) struct Alarms {
    deadlines: Vec<Option<Timestamp>>,
    lap: usize,
    next: usize,
    /// What the scan read in the last cycle, and what was set in it.
    scanned: (usize, Option<Timestamp>),
    setting: Option<(QpId, Option<Timestamp>)>,
    due: Option<QpId>,
}

impl Alarms {
    pub fn new(qps: usize) -> Self {
        Self { deadlines: vec![None; qps], lap: LAP, next: 0, scanned: (0, None), setting: None, due: None }
    }

    /// Visits one QP. Returns the one visited two cycles ago, if its deadline had passed in the last.
    pub fn scan(&mut self, clock: Timestamp) -> Option<QpId> {
        let (qp, deadline) = std::mem::replace(&mut self.scanned, (self.next, self.deadlines[self.next]));
        self.next = if self.next + 1 == self.lap { 0 } else { self.next + 1 };
        if let Some((qp, deadline)) = self.setting.take() {
            self.deadlines[qp.index()] = deadline;
        }
        let due = deadline.filter(|&deadline| clock.reached(deadline)).map(|_| QpId(qp as u32));
        std::mem::replace(&mut self.due, due)
    }

    /// Call this and [`Alarms::include`] after the cycle's scan.
    pub fn set(&mut self, qp: QpId, deadline: Option<Timestamp>) {
        self.setting = Some((qp, deadline));
    }

    pub fn include(&mut self, qp: QpId) {
        self.lap = self.lap.max((qp.index() + 1).next_multiple_of(LAP));
    }
}
