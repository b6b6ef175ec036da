//! Two NICs with their drivers, and what has passed between them.

use std::collections::VecDeque;

use plait_driver::{Action, Completion, Counter, Cq, Driver, Qp, QpConfig, Queue, Segment, Status, Work};
use plait_testbench::{Host, Rig};

use super::{Plan, Seen};
use crate::system::dead_path;

const DEPTH: usize = 64;
/// Cycles from one look at the frames and the completion queues to the next.
const GLANCE: u64 = 20;
/// The longest wait for anything that must happen.
const PATIENCE: u64 = 200_000;
/// An engine that sends nothing for this long has nothing more to say: four DMAs in a row have had time.
const SILENCE: u64 = 1500;

/// One end of a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct End {
    pub nic: usize,
    pub qp: Qp,
}

#[derive(Clone, Copy, Debug)]
pub struct Done {
    pub completion: Completion,
    pub action: Option<Action>,
    /// When it was polled.
    pub cycle: u64,
}

/// Says whether a frame goes on, and may change its bytes.
type Gate = Box<dyn FnMut(&mut Seen) -> bool>;

pub struct Bench {
    pub rig: Rig,
    pub drivers: [Driver<Host>; 2],
    /// Where each NIC's QPs complete.
    pub cqs: [Cq; 2],
    done: VecDeque<Done>,
    frames: Vec<Seen>,
    gate: Option<Gate>,
}

impl Bench {
    pub fn new(rig: &Rig) -> Self {
        let mut drivers = [0, 1].map(|nic| Driver::open(rig.host(nic), Rig::address(nic), 0).unwrap());
        let cqs = drivers.each_mut().map(|driver| driver.create_cq(1 << 14).unwrap());
        rig.capture();
        Self { rig: rig.clone(), drivers, cqs, done: VecDeque::new(), frames: Vec::new(), gate: None }
    }

    pub fn config(&self, nic: usize, plan: Plan) -> QpConfig {
        let (cq, first_psn) = (self.cqs[nic], plan.first_psns[nic]);
        QpConfig { send_cq: cq, receive_cq: cq, send_depth: DEPTH, receive_depth: DEPTH, first_psn }
    }

    pub fn create_qp(&mut self, nic: usize, plan: Plan) -> End {
        let config = self.config(nic, plan);
        End { nic, qp: self.drivers[nic].create_qp_with(config, plan.profile).unwrap() }
    }

    /// A new connection, with NIC 0's end first.
    pub fn connect(&mut self, plan: Plan) -> [End; 2] {
        let ends = [0, 1].map(|nic| self.create_qp(nic, plan));
        self.join(ends, plan);
        ends
    }

    pub fn join(&mut self, [a, b]: [End; 2], plan: Plan) {
        for (own, other) in [(a, b), (b, a)] {
            let peer = self.drivers[other.nic].endpoint(other.qp).unwrap();
            self.drivers[own.nic].connect(own.qp, &peer, &plan.settings).unwrap();
        }
    }

    /// Destroys a QP, and makes others until one has its number.
    pub fn recreate(&mut self, old: End, plan: Plan) -> End {
        let mut end = old;
        loop {
            self.drivers[end.nic].destroy_qp(end.qp).unwrap();
            end = self.create_qp(end.nic, plan);
            if end.qp.id() == old.qp.id() {
                return end;
            }
        }
    }

    pub fn submit(&mut self, end: End, work: &[Work]) {
        self.drivers[end.nic].submit(end.qp, work).unwrap();
    }

    pub fn post_buffer(&mut self, end: End, id: u64, buffer: &[Segment]) {
        self.drivers[end.nic].post_buffers(end.qp, &[(id, buffer)]).unwrap();
    }

    pub fn count(&mut self, nic: usize, counter: Counter) -> u32 {
        self.drivers[nic].counter(counter).unwrap()
    }

    /// Replaces the network with a short wire that has `gate` in it.
    pub fn intercept(&mut self, gate: impl FnMut(&mut Seen) -> bool + 'static) {
        self.glance();
        self.rig.lay_paths(&[dead_path()]);
        self.gate = Some(Box::new(gate));
    }

    /// Gives a frame to the NIC that it was meant for.
    pub fn deliver(&self, frame: &Seen) {
        self.rig.inject(1 - frame.nic, frame.bytes.clone(), false);
    }

    /// The frames that have left either NIC since the last call, as they left.
    pub fn frames(&mut self) -> Vec<Seen> {
        self.glance();
        std::mem::take(&mut self.frames)
    }

    /// The same, once both NICs have fallen silent.
    pub fn settle(&mut self) -> Vec<Seen> {
        let start = self.rig.cycle();
        self.run_until("silence", |bench| {
            bench.rig.cycle() >= start.max(bench.frames.last().map_or(0, |frame| frame.cycle)) + SILENCE
        });
        self.frames()
    }

    pub fn run_for(&mut self, cycles: u64) {
        for _ in 0..cycles.div_ceil(GLANCE) {
            self.rig.run_for(GLANCE).unwrap_or_else(|failure| panic!("{failure}"));
            self.glance();
        }
    }

    /// Waits until `count` frames that [`Bench::frames`] has not returned are `wanted`.
    #[track_caller]
    pub fn await_frames(&mut self, count: usize, wanted: impl Fn(&Seen) -> bool) {
        self.run_until("frames", |bench| bench.frames.iter().filter(|frame| wanted(frame)).count() >= count);
    }

    /// Waits for the next completion of a queue.
    #[track_caller]
    pub fn next(&mut self, end: End, queue: Queue) -> Done {
        self.run_until("a completion", |bench| bench.has_completed(end, queue));
        self.take(end, queue).unwrap()
    }

    #[track_caller]
    pub fn statuses<const N: usize>(&mut self, end: End, queue: Queue) -> [Status; N] {
        [(); N].map(|()| self.next(end, queue).completion.status)
    }

    pub fn has_completed(&self, end: End, queue: Queue) -> bool {
        self.position(end, queue).is_some()
    }

    /// The identifiers and statuses of what a queue has completed so far.
    pub fn completed(&mut self, end: End, queue: Queue) -> Vec<(u64, Status)> {
        self.glance();
        let done = std::iter::from_fn(|| self.take(end, queue));
        done.map(|done| (done.completion.id, done.completion.status)).collect()
    }

    fn take(&mut self, end: End, queue: Queue) -> Option<Done> {
        self.done.remove(self.position(end, queue)?)
    }

    fn position(&self, end: End, queue: Queue) -> Option<usize> {
        self.done.iter().position(|done| (done.completion.qp, done.completion.queue) == (end.qp, queue))
    }

    #[track_caller]
    fn run_until(&mut self, what: &str, has_happened: impl Fn(&Self) -> bool) {
        let deadline = self.rig.cycle() + PATIENCE;
        while !has_happened(self) {
            let last = &self.frames[self.frames.len().saturating_sub(8)..];
            assert!(self.rig.cycle() < deadline, "waited in vain for {what}; the last frames: {last:#?}");
            self.run_for(GLANCE);
        }
    }

    fn glance(&mut self) {
        for mut frame in self.rig.capture().into_iter().map(Seen::new) {
            self.frames.push(frame.clone());
            if self.gate.as_mut().is_some_and(|gate| gate(&mut frame)) {
                self.deliver(&frame);
            }
        }
        for (driver, cq) in self.drivers.iter_mut().zip(self.cqs) {
            while let Some((completion, action)) = driver.poll_action(cq).unwrap() {
                self.done.push_back(Done { completion, action, cycle: self.rig.cycle() });
            }
        }
    }
}
