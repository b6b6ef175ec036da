//! A batch of requests, with the completions and the memory that must come of it.

use std::ops::Range;

use plait_driver::{Action, Mtu, Psn, Queue, Status};
use rand::{Rng, RngCore};
use rand_pcg::Pcg64Mcg;

use crate::harness::{Done, Pair, Receive, Request};

/// The least room between messages, which must stay as it is.
const GUARD: usize = 64;
const WORD: usize = size_of::<u64>();

/// The side that asks, the verb and the length.
pub type Step = (usize, Action, usize);

/// Each message has a place of its own, at the same offset in both memories and at any alignment. All the
/// atomics of a side go to one word, so that one that runs twice or out of turn spoils the later results.
#[derive(Default)]
pub struct Plan {
    pub requests: [Vec<Request>; 2],
    pub receives: [Vec<Receive>; 2],
    /// Each side's memory before any request has run.
    pub before: [Vec<u8>; 2],
    pub after: [Vec<u8>; 2],
    /// By side, then by queue.
    completions: [[Vec<Done>; 2]; 2],
}

/// A first PSN with which these steps cross the wrap half way, inside a message if it has several packets.
pub fn psn_before_wrap(steps: &[Step], mtu: Mtu) -> Psn {
    let packets = |side| {
        let own = steps.iter().filter(|step| step.0 == side);
        own.map(|&(.., len)| (len as u32).div_ceil(mtu.bytes()).max(1)).sum::<u32>()
    };
    let fewest = [0, 1].map(packets).into_iter().filter(|&count| count > 0).min().unwrap();
    assert!(fewest > 2, "too few packets to cross the wrap");
    Psn::new(Psn::SPACE - ((fewest / 2) | 1))
}

impl Plan {
    /// Plans the steps, and fills both memories with random bytes.
    pub fn new(pair: &mut Pair, steps: &[Step], rng: &mut Pcg64Mcg) -> Self {
        let mut end = GUARD;
        let places: Vec<_> = (steps.iter())
            .map(|&(.., len)| {
                let start = end + rng.random_range(GUARD..2 * GUARD);
                end = start + len;
                start..end
            })
            .collect();
        let before = pair.sides.each_mut().map(|side| {
            let mut bytes = vec![0; end + GUARD];
            rng.fill_bytes(&mut bytes);
            side.store(0, &bytes);
            bytes
        });
        let mut plan = Self { after: before.clone(), before, ..Self::default() };
        for (&(from, action, _), place) in steps.iter().zip(places) {
            plan.add(pair, from, action, place, rng);
        }
        plan
    }

    /// Posts everything, waits for it, and checks it.
    pub fn carry_out(&self, pair: &mut Pair) {
        self.post_receives(pair);
        self.post_requests(pair);
        self.check(pair);
    }

    pub fn post_receives(&self, pair: &mut Pair) {
        pair.sides.iter_mut().zip(&self.receives).for_each(|(side, receives)| side.post_receives(receives));
    }

    pub fn post_requests(&self, pair: &mut Pair) {
        pair.sides.iter_mut().zip(&self.requests).for_each(|(side, requests)| side.post(requests));
    }

    pub fn check(&self, pair: &mut Pair) {
        pair.await_successes([0, 1].map(|side| self.requests[side].len() + self.receives[side].len()));
        pair.compare_memory(&self.after);
        for (side, expected) in self.completions.iter().enumerate() {
            let found = [Queue::Send, Queue::Receive].map(|queue| pair.completions(side, queue));
            assert_eq!(&found, expected, "at {}", pair.sides[side].name());
        }
    }

    fn add(&mut self, pair: &Pair, from: usize, action: Action, place: Range<usize>, rng: &mut Pcg64Mcg) {
        let (to, id) = (1 - from, self.requests[from].len() as u64);
        let remote = pair.sides[to].at(place.start);
        let mut request =
            Request { id, action, local: place.clone(), remote, operand: rng.random(), compare: 0 };
        match action {
            Action::FetchAdd | Action::CompareSwap => {
                request.remote = pair.sides[to].at(WORD);
                let word = &mut self.after[to][WORD..2 * WORD];
                let old = u64::from_le_bytes(word.try_into().unwrap());
                // Every other one misses, by one bit.
                request.compare = old ^ (id % 2) << rng.random_range(0..64);
                let new = match action {
                    Action::FetchAdd => old.wrapping_add(request.operand),
                    _ if request.compare == old => request.operand,
                    _ => old,
                };
                word.copy_from_slice(&new.to_le_bytes());
                self.after[from][place.clone()].copy_from_slice(&old.to_le_bytes());
            }
            Action::Read => self.after[from][place.clone()].copy_from_slice(&self.before[to][place.clone()]),
            _ => self.after[to][place.clone()].copy_from_slice(&self.before[from][place.clone()]),
        }
        self.expect_receive(to, &request, rng);
        self.completions[from][0].push(Done { queue: Queue::Send, id, status: Status::Ok, message: None });
        self.requests[from].push(request);
    }

    /// A SEND's buffer fits exactly, or takes in some of the guard too.
    fn expect_receive(&mut self, side: usize, request: &Request, rng: &mut Pcg64Mcg) {
        let Request { id, action, ref local, operand, .. } = *request;
        let buffer = match action {
            Action::Send | Action::SendImmediate => {
                local.start..local.end + rng.random_range(0..2) * GUARD / 2
            }
            Action::WriteImmediate => 0..0,
            _ => return,
        };
        let message = Some((action, local.len() as u32, (action != Action::Send).then_some(operand as u32)));
        self.receives[side].push(Receive { id, buffer });
        self.completions[side][1].push(Done { queue: Queue::Receive, id, status: Status::Ok, message });
    }
}
