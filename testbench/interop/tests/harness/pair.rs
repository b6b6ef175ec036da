//! Two sides, connected.

use plait_driver::{Queue, Status};

use super::{Done, Side, Terms, wait_for};

/// Side 0 is the requester, in tests that have only one.
pub struct Pair<'a> {
    pub sides: [&'a mut dyn Side; 2],
    /// The completions of each since they were connected.
    done: [Vec<Done>; 2],
}

impl<'a> Pair<'a> {
    pub fn new(requester: &'a mut dyn Side, responder: &'a mut dyn Side) -> Self {
        Self { sides: [requester, responder], done: Default::default() }
    }

    /// Connects two new QPs. `case` goes to the test's output, so that a failure shows where it was.
    pub fn connect(&mut self, terms: &Terms, case: &str) {
        println!("{} to {}: {case}", self.sides[0].name(), self.sides[1].name());
        let ends = self.sides.each_mut().map(|side| (side.address(), side.open(terms)));
        for (side, (address, qp)) in self.sides.iter_mut().zip(ends.into_iter().rev()) {
            side.connect(address, qp, terms.first_psn, terms);
        }
        self.done = Default::default();
    }

    pub fn poll(&mut self) {
        self.sides.iter_mut().zip(&mut self.done).for_each(|(side, done)| done.extend(side.poll()));
    }

    /// Waits until each side has had this many completions.
    #[track_caller]
    pub fn await_completions(&mut self, counts: [usize; 2]) {
        wait_for("completions", || {
            self.poll();
            self.done.iter().zip(counts).all(|(done, count)| done.len() >= count).then_some(())
        });
    }

    /// The same, but gives up at the first that is not a success.
    #[track_caller]
    pub fn await_successes(&mut self, counts: [usize; 2]) {
        wait_for("completions", || {
            self.poll();
            for (side, done) in self.sides.iter().zip(&self.done) {
                let failure = done.iter().find(|done| done.status != Status::Ok);
                assert_eq!(failure, None, "at {}", side.name());
            }
            self.done.iter().zip(counts).all(|(done, count)| done.len() >= count).then_some(())
        });
    }

    pub fn completions(&self, side: usize, queue: Queue) -> Vec<Done> {
        self.done[side].iter().filter(|done| done.queue == queue).copied().collect()
    }

    pub fn statuses(&self, side: usize, queue: Queue) -> Vec<Status> {
        self.completions(side, queue).iter().map(|done| done.status).collect()
    }

    /// Checks the start of each side's memory.
    #[track_caller]
    pub fn compare_memory(&mut self, expected: &[Vec<u8>; 2]) {
        for (side, expected) in self.sides.iter_mut().zip(expected) {
            let found = side.load(expected.len());
            assert_eq!(found.len(), expected.len());
            if let Some(at) = found.iter().zip(expected).position(|(found, expected)| found != expected) {
                panic!("byte {at} at {} is {:#04x}, not {:#04x}", side.name(), found[at], expected[at]);
            }
        }
    }
}
