//! Path slots: which UDP source port a packet takes, and how fast each may go.
//!
//! Timely feedback earns its slot a credit, and slots with credits go first, so traffic follows the
//! feedback. A slot that is worse than the QP's others has its limiter cut, and at last its port replaced.

use plait_wire::{DATA_OVERHEAD, Psn, Ticks, Timestamp};

use crate::delay::Sample;
use crate::limiters::Limiters;
use crate::mechanism::Off;
use crate::{Answer, MAX_SLOTS, Mechanism, Settings};

/// One bit for each slot.
type Slots = u16;

const MAX_GAP: Ticks = 0xffff;
const MAX_CREDITS: u8 = 3;
const MAX_STRIKES: u8 = 3;
/// Source ports come from the dynamic range, 0xc000 and up.
const PORT_BASE: u16 = 0xc000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Slot {
    port: u16,
    /// The PSN sent last.
    last: Psn,
    /// The limiter's rate, as ticks per full packet.
    gap: Ticks,
    /// Software's lower bound on `gap`.
    cap: Ticks,
    cut_at: Timestamp,
    /// Cuts since the last good feedback.
    strikes: u8,
}

/// What feedback did to its slot.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Judgement {
    pub cut: bool,
    pub replaced: bool,
}

/// What a packet takes from its slot.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Route {
    pub port: u16,
    /// The PSN sent before it on this port, unless that has been answered.
    pub link: Option<Psn>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Paths {
    slots: [Slot; MAX_SLOTS],
    limiters: Limiters,
    /// Each slot's credits, and the slots that have any.
    credits: [u8; MAX_SLOTS],
    credited: Slots,
    count: u32,
    /// The gap of a slot that carries an equal share of line rate.
    share: Ticks,
    /// The slot chosen last, and the bytes that it may still take. A choice is good for one full packet.
    current: u8,
    grant: i32,
    /// The slot chosen last among those with no credit. Its own rotation spreads such choices evenly.
    rover: u8,
    /// The last port drawn.
    draw: u16,
    /// Slots that get a new port when they are next used.
    blank: Slots,
    /// Slots that carry only a probe, until it returns in good time.
    trial: Slots,
    /// Slots whose last packet has not been answered.
    owed: Slots,
    /// Slots that have sent since their last answer, and those that had when the round began.
    unanswered: Slots,
    silent: Slots,
    to_probe: Slots,
    pub off: Off,
}

/// The first member of `set` that follows `slot`, going round.
fn following(slot: u8, set: Slots) -> Option<u8> {
    let later = set & (Slots::MAX - 1) << slot;
    (set != 0).then(|| if later == 0 { set } else { later }.trailing_zeros() as u8)
}

impl Paths {
    pub fn new(settings: &Settings, count: usize) -> Self {
        let (count, draw) = (count as u32, settings.seed);
        let paths = Self { count, share: settings.packet_time * count, draw, ..Self::default() };
        Self { blank: paths.all(), ..paths }
    }

    pub fn elapse(&mut self, ticks: Ticks) {
        self.limiters.elapse(ticks);
    }

    pub fn cap(&mut self, slot: u8, gap: Ticks) {
        if u32::from(slot) < self.count {
            self.slots[usize::from(slot)].cap = gap;
        }
    }

    /// A slot that is due a probe.
    pub fn probe_slot(&self) -> Option<u8> {
        following(self.current, self.to_probe)
    }

    /// The slot for the next data packet, if a limiter allows one.
    pub fn data_slot(&self, resend: bool) -> Option<u8> {
        if self.stays(resend) {
            return Some(self.current);
        }
        let usable = if self.in_use() < self.count / 4 { self.all() } else { self.all() & !self.trial };
        self.allowed_after(self.current, usable & self.credited)
            .or_else(|| self.allowed_after(self.rover, usable))
    }

    pub fn send_probe(&mut self, slot: u8, now: Timestamp) -> Route {
        self.to_probe &= !(1 << slot);
        self.depart(slot, now)
    }

    /// Notes that the slot's last packet needs no answer any more.
    pub fn settle(&mut self, slot: u8) {
        self.owed &= !(1 << slot);
    }

    /// `payload` is `None` for a resend, whose length is not known yet and counts as full.
    pub fn send_data(
        &mut self,
        settings: &Settings,
        slot: u8,
        now: Timestamp,
        psn: Psn,
        payload: Option<u32>,
    ) -> Route {
        let (route, index) = (self.depart(slot, now), usize::from(slot));
        let on_link = |payload: u32| (payload + DATA_OVERHEAD as u32) as i32;
        if !self.stays(payload.is_none()) {
            let gap = if self.off.allows(Mechanism::Limiters) { self.slots[index].gap } else { 0 };
            self.limiters.charge(slot, gap.max(self.slots[index].cap), self.share);
            self.grant += on_link(settings.mtu.bytes());
            match self.credits[index] {
                0 => self.rover = slot,
                _ => self.credits[index] -= 1,
            }
            self.credited &= !(Slots::from(self.credits[index] == 0) << slot);
        }
        self.grant = payload.map_or(0, |payload| self.grant - on_link(payload));
        self.slots[index].last = psn;
        self.current = slot;
        self.owed |= 1 << slot;
        route
    }

    pub fn answer(
        &mut self,
        settings: &Settings,
        now: Timestamp,
        answer: &Answer,
        sample: &Sample,
        round_over: bool,
    ) -> Judgement {
        let (index, bit) = (usize::from(answer.stamp.slot), 1 << answer.stamp.slot);
        if self.all() & !self.blank & bit == 0 || self.slots[index].port != answer.stamp.port {
            return Judgement::default();
        }
        let spare = self.in_use() > self.count / 4;
        self.unanswered &= !bit;
        self.silent &= !bit;
        if self.slots[index].last == answer.psn {
            self.owed &= !bit;
        }
        let mut judgement = if self.trial & bit != 0 {
            // A marked probe passes. If every path is congested, redrawing would only flood them with probes.
            // On a path of fewer hops than its head start assumes, a probe looks up to two packets late.
            let slack = sample.base / 16 + 2 * settings.packet_time;
            Judgement { cut: false, replaced: !sample.marked && sample.delay > sample.mean + slack }
        } else if sample.probe {
            Judgement::default()
        } else {
            // When all its paths are full, a QP tries a new port each round: there may be a path that it lacks.
            let explores = round_over && sample.marked && sample.mean > sample.base - sample.base / 4;
            let judgement = self.judge(settings, now, index, answer, sample);
            Judgement { replaced: judgement.replaced || explores, ..judgement }
        };
        // When few ports work, this leads the resends to those that do.
        self.reward_if(sample.probe, index);
        self.trial &= !bit;
        judgement.replaced &= spare && self.off.allows(Mechanism::Replacement);
        if judgement.replaced {
            self.replace(bit);
        }
        judgement
    }

    /// Replaces the slots that were silent for the whole round. Returns whether there were any.
    pub fn end_round(&mut self) -> bool {
        let dead = std::mem::replace(&mut self.silent, self.unanswered);
        let dead = if self.off.allows(Mechanism::Replacement) { dead } else { 0 };
        if dead != 0 {
            self.replace(dead);
        }
        dead != 0
    }

    /// Gives every slot a new port, and so a probe.
    pub fn redraw_all(&mut self) {
        self.replace(self.all());
    }

    /// Asks for a probe on each slot that is owed an answer, and on one more: a different one each time,
    /// so that some probe finds a live path.
    pub fn request_probes(&mut self) {
        self.rover = (self.rover + 1) % self.count as u8;
        self.to_probe |= self.owed | 1 << self.rover;
    }

    /// Unmarked delay is held against a path only while it may be a queue and not distance.
    fn judge(
        &mut self,
        settings: &Settings,
        now: Timestamp,
        index: usize,
        answer: &Answer,
        sample: &Sample,
    ) -> Judgement {
        let (late, dither) = (answer.is_late(settings), (answer.psn.get() ^ answer.psn.get() >> 4) % 8);
        let (Sample { delay, mean, base, marked, .. }, slot) = (*sample, &mut self.slots[index]);
        // The further behind a path is, the more of its credits it loses. Losing all would empty it.
        let timely = delay < base / 16 || delay <= mean + base * dither / 8;
        let good = !late && (timely || (!marked && mean > base));
        let bad = late || (marked && delay > mean + base / 4);
        // Once a round trip: the packet must have been sent since the last cut.
        let cut = bad && now.since(slot.cut_at) >= sample.age;
        if good && !bad {
            slot.gap = (slot.gap - slot.gap / 4).max(settings.packet_time);
            slot.strikes = 0;
        } else if cut {
            slot.gap = (2 * slot.gap).clamp(self.share, MAX_GAP);
            slot.strikes = (slot.strikes + 1).min(MAX_STRIKES);
            slot.cut_at = now;
        }
        let hopeless = late || slot.strikes == MAX_STRIKES || delay > mean + base + base / 2;
        self.reward_if(good, index);
        Judgement { cut, replaced: bad && hopeless }
    }

    fn reward_if(&mut self, earned: bool, index: usize) {
        if earned && self.off.allows(Mechanism::Credits) {
            self.credits[index] = (self.credits[index] + 1).min(MAX_CREDITS);
            self.credited |= 1 << index;
        }
    }

    /// The first member of `set` that follows `slot` and whose limiter allows a packet.
    fn allowed_after(&self, slot: u8, mut set: Slots) -> Option<u8> {
        loop {
            let next = following(slot, set)?;
            if self.limiters.allows(next) {
                return Some(next);
            }
            set &= !(1 << next);
        }
    }

    fn depart(&mut self, index: u8, now: Timestamp) -> Route {
        let (slot, bit) = (&mut self.slots[usize::from(index)], 1 << index);
        if self.blank & bit != 0 {
            // A linear congruential generator that visits all 16,384 ports.
            self.draw = self.draw.wrapping_mul(5).wrapping_add(0x2f1d) & !PORT_BASE;
            (slot.port, slot.strikes, slot.cut_at) = (PORT_BASE | self.draw, 0, now);
            slot.gap = if self.trial & bit != 0 { self.share / 2 } else { self.share / 4 };
        }
        self.blank &= !bit;
        self.unanswered |= bit;
        Route { port: slot.port, link: (self.owed & bit != 0).then_some(slot.last) }
    }

    fn replace(&mut self, set: Slots) {
        for flags in [&mut self.blank, &mut self.trial, &mut self.to_probe] {
            *flags |= set;
        }
        for flags in [&mut self.credited, &mut self.owed, &mut self.unanswered, &mut self.silent] {
            *flags &= !set;
        }
        for (index, credits) in self.credits.iter_mut().enumerate() {
            if set >> index & 1 != 0 {
                *credits = 0;
            }
        }
        if set >> self.current & 1 != 0 {
            self.grant = 0;
        }
    }

    fn all(&self) -> Slots {
        Slots::MAX >> (Slots::BITS - self.count)
    }

    fn in_use(&self) -> u32 {
        if self.trial == 0 { self.count } else { self.count - self.trial.count_ones() }
    }

    fn stays(&self, resend: bool) -> bool {
        self.grant > 0 && !resend
    }
}
