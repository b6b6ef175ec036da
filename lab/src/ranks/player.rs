//! One rank, carrying out its script and checking its bytes.

use std::collections::HashMap;

use plait_driver::{DmaMemory, Segment};
use plait_fabric::Time;
use plait_tagged::{Rank, Request};
use rand::{RngCore, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::cpu::Cpu;
use super::{Message, Result, Step};

/// A request that has not been reported.
struct Open {
    request: Request,
    buffer: Segment,
    /// For a receive, the seed and the length of the bytes that are due.
    expected: Option<(u64, u32)>,
}

pub struct Player<'a> {
    pub rank: Rank<Cpu>,
    pub cpu: Cpu,
    /// Its time outside the calls, and when it reached the end of its script.
    pub computed: Time,
    pub finished: Option<Time>,
    number: u32,
    /// Every rank's, and what is left of its own.
    scripts: &'a [Vec<Step>],
    script: &'a [Step],
    area: Segment,
    /// Bytes of that which the open requests have.
    used: u32,
    open: Vec<Open>,
    /// Messages so far, by sender, receiver and tag.
    counts: HashMap<[u32; 3], u64>,
}

fn payload(seed: u64, length: u32) -> Vec<u8> {
    let mut bytes = vec![0; length as usize];
    Pcg64Mcg::seed_from_u64(seed).fill_bytes(&mut bytes);
    bytes
}

impl<'a> Player<'a> {
    pub fn new(mut rank: Rank<Cpu>, cpu: Cpu, number: u32, scripts: &'a [Vec<Step>]) -> Result<Self> {
        let script = &scripts[number as usize][..];
        let bytes = |steps: &[Step]| {
            steps.iter().filter_map(Step::message).map(|it| u64::from(it.length)).sum::<u64>()
        };
        let most = script.split(|step| *step == Step::Wait).map(bytes).max().unwrap_or(0);
        let area = rank.allocate(u32::try_from(most).map_err(|_| "a rank has over 4 GiB outstanding")?)?;
        let (open, counts) = (Vec::new(), HashMap::new());
        Ok(Self {
            rank,
            cpu,
            computed: Time::ZERO,
            finished: None,
            number,
            scripts,
            script,
            area,
            used: 0,
            open,
            counts,
        })
    }

    /// Takes its next step, which it is free to. Returns false if it has to wait for its NIC.
    pub fn step(&mut self) -> Result<bool> {
        match self.script.first() {
            Some(&Step::Compute(time)) => {
                self.cpu.spend(time);
                self.computed += time;
            }
            Some(&Step::Send(message)) => self.post(message, true)?,
            Some(&Step::Receive(message)) => self.post(message, false)?,
            Some(Step::Wait) | None if !self.reap()? => return Ok(false),
            Some(Step::Wait) => self.used = 0,
            None => {
                self.finished.get_or_insert(self.cpu.time());
                self.rank.progress()?;
                return Ok(false);
            }
        }
        self.script = &self.script[1..];
        Ok(true)
    }

    fn post(&mut self, Message { peer, tag, length, site }: Message, is_send: bool) -> Result<()> {
        let buffer = Segment { address: self.area.address + u64::from(self.used), length, ..self.area };
        self.used += length;
        let key = if is_send { [self.number, peer, tag] } else { [peer, self.number, tag] };
        let count = *self.counts.entry(key).and_modify(|count| *count += 1).or_default();
        let seed = key.into_iter().fold(count, |seed, part| seed.rotate_left(21) ^ u64::from(part));
        let request = if is_send {
            self.cpu.host.store(buffer.address, &payload(seed, length));
            self.rank.send(peer, tag, buffer, site)?
        } else {
            self.rank.receive(peer, tag, buffer, site)?
        };
        let expected = (!is_send).then(|| (seed, self.length_sent(key, count)));
        self.open.push(Open { request, buffer, expected });
        Ok(())
    }

    /// By its sender's script. A message that is never sent is never reported, so any length will do for it.
    fn length_sent(&self, [from, to, tag]: [u32; 3], number: u64) -> u32 {
        let mut lengths =
            self.scripts.get(from as usize).into_iter().flatten().filter_map(|step| match step {
                Step::Send(sent) if (sent.peer, sent.tag) == (to, tag) => Some(sent.length),
                _ => None,
            });
        lengths.nth(number as usize).unwrap_or(0)
    }

    /// Returns whether no request is left. A buffer is checked the moment that it is reported, and then spoilt.
    fn reap(&mut self) -> Result<bool> {
        let count = self.open.len();
        for open @ Open { request, buffer, expected } in std::mem::take(&mut self.open) {
            let Some(length) = self.rank.test(request)? else {
                self.open.push(open);
                continue;
            };
            let mut bytes = vec![0; length as usize];
            self.cpu.host.load(buffer.address, &mut bytes);
            if expected.is_some_and(|(seed, length)| bytes != payload(seed, length)) {
                return Err(format!("rank {} has wrong bytes for {request:?}", self.number).into());
            }
            self.cpu.host.store(buffer.address, &vec![0xee; bytes.len()]);
        }
        // A later test may have finished an earlier request.
        if (1..count).contains(&self.open.len()) { self.reap() } else { Ok(self.open.is_empty()) }
    }
}
