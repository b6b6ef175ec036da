//! MP-RDMA's sender: the window, the choice of paths and recovery.

use std::collections::VecDeque;
use std::ops::Range;

use plait_fabric::Time;
use rand::Rng;

use super::{Header, MpRdma, bandwidth_delay};
use crate::stretch::Stretch;

type Context<'a> = plait_fabric::sim::Context<'a, MpRdma>;

/// The most packets that one acknowledgement releases.
const BURST: u64 = 2;
/// The chance, once in each round trip, of trying a new path.
const PROBING: f64 = 0.01;
/// The least timeout: in round trips of the idle network, and where nothing is lost.
const LEAST_TIMEOUT: u64 = 3;
const LOSSLESS_TIMEOUT: Time = Time::from_us(4000);
const MOST_DOUBLINGS: u32 = 2;

#[derive(Debug)]
pub(super) struct Sender {
    delta: u64,
    window: f64,
    /// The first packet not acknowledged, and the highest that is.
    oldest: u64,
    highest: u64,
    /// For each packet from `oldest` on, when it was last sent; `None` once it is acknowledged.
    sent: VecDeque<Option<Time>>,
    /// How many of those are not acknowledged: the paper's `snd_nxt - snd_una - inflate`.
    in_flight: u64,
    /// The paths of the packets that are released and wait for the link; `None` for any path.
    released: VecDeque<Option<u16>>,

    /// What recovery has yet to go through, and how many times it has begun.
    recovery: Range<u64>,
    round: u32,
    /// Early retransmission has gone through the packets before this.
    early: u64,

    rtt: Time,
    rtt_deviation: Time,
    least_timeout: Time,
    longest_timeout: Time,
    doublings: u32,
    /// When a packet last left or an answer came.
    active_at: Time,
    burst_at: Time,
    probe_at: Time,
}

impl Sender {
    pub fn new(context: &Context<'_>, delta: u64) -> Self {
        let flow = context.flow();
        let (window, rtt) = (bandwidth_delay(flow), flow.base_rtt + flow.host_delay);
        let floor = if context.shared.is_lossless { LOSSLESS_TIMEOUT } else { Time::ZERO };
        Self {
            delta,
            window: window as f64,
            oldest: 0,
            highest: 0,
            sent: VecDeque::new(),
            in_flight: 0,
            released: vec![None; window.min(flow.packets) as usize].into(),
            recovery: 0..0,
            round: 0,
            early: 0,
            rtt,
            rtt_deviation: Time(rtt.0 / 2),
            least_timeout: floor.max((flow.network_rtt + flow.host_delay) * LEAST_TIMEOUT),
            longest_timeout: Stretch::for_flow(flow).ceiling(),
            doublings: 0,
            active_at: context.now(),
            burst_at: Time::NEVER,
            probe_at: context.now() + rtt,
        }
    }

    pub fn turn(&mut self, context: &mut Context<'_>) -> Option<Header> {
        let path = self.released.pop_front()?;
        let chosen = self.choose(context);
        match chosen {
            None => self.released.clear(),
            Some(_) => self.active_at = context.now(),
        }
        self.settle(context);
        let ((psn, is_resend), path) = (chosen?, path.unwrap_or_else(|| context.rng.random()));
        Some(Header { psn, path, is_resend, round: self.round, ..Header::default() })
    }

    pub fn feedback(&mut self, context: &mut Context<'_>, answer: &Header) {
        let now = context.now();
        (self.active_at, self.doublings) = (now, 0);
        self.acknowledge(now, answer);
        if self.oldest == context.flow().packets {
            return context.finish();
        }
        if answer.is_nack && answer.round == self.round && answer.psn >= self.oldest {
            self.recover();
        }
        if answer.is_marked {
            self.shrink(0.5);
        } else if self.released.len() as u64 <= BURST {
            self.window += 1.0 / self.window;
        }
        if !answer.is_resend && answer.psn < self.highest.saturating_sub(self.delta) {
            self.shrink(1.0);
        } else {
            let count = if self.next_hole().is_some() { 1 } else { self.allowance().min(BURST) };
            for _ in 0..count {
                let is_probe = now >= self.probe_at && {
                    self.probe_at = now + self.rtt;
                    context.rng.random_bool(PROBING)
                };
                self.released.push_back((!is_probe).then_some(answer.path));
            }
        }
        self.burst_at = Time::NEVER;
        self.settle(context);
    }

    pub fn timer(&mut self, context: &mut Context<'_>) {
        let mut count = self.allowance();
        if context.now() >= self.timeout_at() {
            context.count_timeout();
            (self.active_at, self.doublings) = (context.now(), MOST_DOUBLINGS.min(self.doublings + 1));
            self.shrink(self.window / 2.0);
            self.recover();
            count = self.window as u64;
        }
        let useful = context.flow().packets - self.oldest;
        self.released.extend((0..count.min(useful)).map(|_| None));
        self.burst_at = Time::NEVER;
        self.settle(context);
    }

    /// The packet to send, and whether it has been sent before.
    fn choose(&mut self, context: &Context<'_>) -> Option<(u64, bool)> {
        let (now, next) = (context.now(), self.next());
        let psn = if let Some(hole) = self.next_hole() {
            self.recovery.start += 1;
            hole
        } else if next < context.flow().packets {
            self.sent.push_back(Some(now));
            self.in_flight += 1;
            return Some((next, false));
        } else {
            let (psn, sent) = self.unacknowledged(self.early..next)?;
            self.early = psn;
            if now < sent + self.rtt + self.rtt_deviation * 2 {
                return None;
            }
            self.early += 1;
            psn
        };
        self.sent[(psn - self.oldest) as usize] = Some(now);
        Some((psn, true))
    }

    fn acknowledge(&mut self, now: Time, answer: &Header) {
        if !answer.is_nack {
            self.highest = self.highest.max(answer.psn);
            let index = answer.psn.checked_sub(self.oldest);
            if let Some(sent) = index.and_then(|index| self.sent[index as usize].take()) {
                self.in_flight -= 1;
                if !answer.is_resend {
                    let sample = (now - sent).0;
                    self.rtt_deviation = Time((3 * self.rtt_deviation.0 + sample.abs_diff(self.rtt.0)) / 4);
                    self.rtt = Time((7 * self.rtt.0 + sample) / 8);
                }
            }
        }
        while self.oldest < answer.cumulative || self.sent.front() == Some(&None) {
            self.in_flight -= u64::from(self.sent.pop_front().flatten().is_some());
            self.oldest += 1;
        }
    }

    fn recover(&mut self) {
        (self.recovery, self.round) = (self.oldest..self.next(), self.round.wrapping_add(1));
    }

    /// Moves recovery on to the next packet that it must resend.
    fn next_hole(&mut self) -> Option<u64> {
        let hole = self.unacknowledged(self.recovery.clone()).map(|(psn, _)| psn);
        self.recovery.start = hole.unwrap_or(self.recovery.end);
        hole
    }

    /// The first such packet in a range, and when it was sent.
    fn unacknowledged(&self, range: Range<u64>) -> Option<(u64, Time)> {
        let sent = |psn| Some((psn, self.sent[(psn - self.oldest) as usize]?));
        (range.start.max(self.oldest)..range.end).find_map(sent)
    }

    fn next(&self) -> u64 {
        self.oldest + self.sent.len() as u64
    }

    /// The paper's `awnd`.
    fn allowance(&self) -> u64 {
        (self.window as u64).saturating_sub(self.in_flight + self.released.len() as u64)
    }

    fn shrink(&mut self, packets: f64) {
        self.window = (self.window - packets).max(1.0);
    }

    fn timeout_at(&self) -> Time {
        if self.in_flight == 0 || !self.released.is_empty() {
            return Time::NEVER;
        }
        let timeout = self.least_timeout.max(self.rtt + self.rtt_deviation * 4);
        self.active_at + (timeout * (1 << self.doublings)).min(self.longest_timeout).max(timeout)
    }

    /// Asks for the turn and the timer that are now needed.
    fn settle(&mut self, context: &mut Context<'_>) {
        let has_work = self.early < context.flow().packets;
        if !self.released.is_empty() {
            context.want_turn();
        } else if self.burst_at == Time::NEVER && has_work && self.allowance() > 0 {
            self.burst_at = context.now() + Time(self.rtt.0.div_ceil(2));
        }
        context.wake_at(Some(self.burst_at.min(self.timeout_at())).filter(|&at| at < Time::NEVER));
    }
}
