//! The hazard rule of the sender's and the receiver's pipelines.

use plait_wire::QpId;

use crate::Cycle;

/// Cycles from an event's entry to its results.
pub(crate) const STAGES: usize = 8;

/// A QP's state is written back this long after its event enters.
const TURNAROUND: Cycle = 7;

/// When each QP may next enter a pipeline.
#[derive(Debug)]
pub(crate) struct Stages(Vec<Cycle>);

impl Stages {
    pub fn new(qps: usize) -> Self {
        Self(vec![0; qps])
    }

    pub fn may_enter(&self, now: Cycle, qp: QpId) -> bool {
        self.0[qp.index()] <= now
    }

    pub fn enter(&mut self, now: Cycle, qp: QpId) {
        self.0[qp.index()] = now + TURNAROUND;
    }
}
