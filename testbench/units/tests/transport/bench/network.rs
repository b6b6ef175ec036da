//! Paths to a model receiver, which give a sender plausible feedback in any weather.

use std::collections::BTreeMap;

use plait_transport::{Answer, Arrival, Receiver, Settings, Transmit};
use plait_wire::{Feedback, Immediate, Psn, Status, Write};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

/// What a path does to packets. Times are in percent of the base round trip, and chances in percent.
#[derive(Clone, Copy, Debug)]
pub struct Path {
    pub transit: u32,
    pub jitter: u32,
    /// Spent inside the NICs, on top of the transit.
    pub held: u32,
    /// Of a packet, and again of its feedback.
    pub loss: u32,
    pub marks: u32,
    pub trims: u32,
    pub copies: u32,
    pub not_ready: u32,
}

impl Path {
    pub const IDLE: Self =
        Self { transit: 100, jitter: 0, held: 0, loss: 0, marks: 0, trims: 0, copies: 0, not_ready: 0 };
}

#[derive(Clone, Copy, Debug)]
pub struct Weather {
    pub usual: Path,
    pub odd: Path,
    /// A bit for each slot that takes the odd path.
    pub odd_slots: u16,
}

impl Weather {
    pub const fn everywhere(path: Path) -> Self {
        Self { usual: path, odd: path, odd_slots: 0 }
    }
}

pub struct Network {
    pub weather: Weather,
    settings: Settings,
    rc: bool,
    peer: Receiver,
    peer_cumulative: Psn,
    /// By the time of arrival, then by the order of sending.
    flying: BTreeMap<(u64, u64), Flight>,
    sent: u64,
    random: Pcg64Mcg,
}

struct Flight {
    transmit: Transmit,
    payload: u32,
    path: Path,
}

impl Network {
    pub fn new(settings: Settings, rc: bool, first: Psn) -> Self {
        Self {
            weather: Weather::everywhere(Path::IDLE),
            settings,
            rc,
            peer: Receiver::new(&settings, first),
            peer_cumulative: first,
            flying: BTreeMap::new(),
            sent: 0,
            random: Pcg64Mcg::seed_from_u64(settings.seed.into()),
        }
    }

    pub fn send(&mut self, now: u64, mut transmit: Transmit, payload: u32) {
        let Weather { usual, odd, odd_slots } = self.weather;
        let path = if odd_slots >> transmit.stamp.slot & 1 == 0 { usual } else { odd };
        transmit.stamp.hold(self.ticks(path.held) as u32);
        let copies = if self.chance(path.loss) { 0 } else { 1 + u32::from(self.chance(path.copies)) };
        for _ in 0..copies {
            let time = path.transit + path.held + self.random.random_range(0..=path.jitter);
            self.flying.insert((now + self.ticks(time), self.sent), Flight { transmit, payload, path });
            self.sent += 1;
        }
    }

    pub fn next_arrival(&self) -> Option<u64> {
        self.flying.keys().next().map(|&(time, _)| time)
    }

    /// Gives the next packet to the peer. Its feedback comes back at once, or not at all. In RC a mark on it
    /// stands for a CNP.
    pub fn deliver(&mut self) -> Option<Answer> {
        let (_, flight) = self.flying.pop_first()?;
        let answer = if self.rc { self.take_in_order(&flight) } else { self.take(&flight) };
        (!self.chance(flight.path.loss)).then_some(answer)
    }

    /// Every packet after a gap draws a NAK, as it does when the packets are responses.
    fn take_in_order(
        &mut self,
        &Flight { transmit: Transmit { psn, stamp, .. }, path, .. }: &Flight,
    ) -> Answer {
        let (is_due, overflow) = (psn == self.peer_cumulative, self.peer_cumulative.is_before(psn));
        let mut feedback = Feedback { overflow, marked: self.chance(path.marks), ..Feedback::default() };
        if is_due && self.chance(path.not_ready) {
            (feedback.status, feedback.lag) = (Status::NotReady, self.random.random_range(0..32));
        } else if is_due {
            self.peer_cumulative = psn + 1;
        }
        feedback.cumulative = self.peer_cumulative;
        Answer { psn: if overflow { self.peer_cumulative } else { psn }, stamp, lost: None, feedback }
    }

    fn take(&mut self, &Flight { transmit, payload, path }: &Flight) -> Answer {
        let Transmit { psn, stamp, link, position } = transmit;
        // The peer has no receive entries, so it is never ready for an immediate.
        let immediate = self.chance(path.not_ready).then(Immediate::default);
        let write = position.map(|_| Write { length: payload, immediate, ..Write::default() });
        let (resend, marked) = (stamp.resend, self.chance(path.marks));
        let verdict = match write.is_some() && self.chance(path.trims) {
            true => self.peer.receive_trimmed(psn),
            false => {
                self.peer.receive(&Arrival { psn, link, resend, marked, write, payload, permitted: true })
            }
        };
        self.peer_cumulative = verdict.feedback.cumulative;
        Answer { psn, stamp, lost: verdict.lost, feedback: verdict.feedback }
    }

    /// Keeps the peer from waiting for PSNs that made-up feedback has acknowledged.
    pub fn catch_up(&mut self, cumulative: Psn) {
        if self.peer_cumulative.is_before(cumulative) {
            (self.peer, self.peer_cumulative) = (Receiver::new(&self.settings, cumulative), cumulative);
        }
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.random.random_ratio(percent, 100)
    }

    fn ticks(&self, percent: u32) -> u64 {
        u64::from(self.settings.base_rtt) * u64::from(percent) / 100
    }
}
