//! The rate limiter of an RC QP, under DCQCN. It rests until a CNP comes, and again once back at line rate.

use plait_wire::Ticks;

/// About 100 Mb/s.
const LEAST_RATE: u32 = 13;
/// Periods before the target rises by a step, and by eight.
const ADDITIVE: u32 = 5;
const HYPER: u32 = 10;
/// Alpha is a fraction of this, and moves by 1/256.
const WHOLE: u32 = 0xffff;

/// DCQCN's constants. Rates are in 1/256 bytes a tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tuning {
    /// The link's rate.
    pub line_rate: u32,
    /// From one rise of a rate to the next.
    pub period: Ticks,
    /// The additive step.
    pub step: u32,
}

/// What a rate limiter owes for the bytes that it has sent.
#[derive(Clone, Copy, Debug, Default)]
pub struct Arrears(u32);

impl Arrears {
    const BYTE: u32 = 256;
    const BURST: u32 = 4096 * Self::BYTE;
    /// A longer rest pays no more.
    const MOST_TICKS: Ticks = 0xfff;

    /// Whether it may send.
    pub fn allows(self) -> bool {
        self.0 <= Self::BURST
    }

    /// Lets time pass at this rate.
    pub fn pay(&mut self, elapsed: Ticks, rate: u32) {
        self.0 = self.0.saturating_sub(elapsed.min(Self::MOST_TICKS) * rate);
    }

    /// Notes a packet.
    pub fn charge(&mut self, bytes: u32) {
        self.0 += bytes * Self::BYTE;
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Limit {
    rate: u32,
    target: u32,
    alpha: u32,
    /// Since the last CNP.
    periods: u32,
    timer: Ticks,
    arrears: Arrears,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Dcqcn(Option<Limit>);

impl Dcqcn {
    /// Lets time pass, and heeds a CNP if one has come. Returns whether a packet may be sent.
    pub fn step(&mut self, tuning: &Tuning, elapsed: Ticks, notified: bool) -> bool {
        let rested = notified.then_some(Limit { rate: tuning.line_rate, alpha: WHOLE, ..Limit::default() });
        let Some(mut limit) = self.0.or(rested) else { return true };
        limit.timer = limit.timer.saturating_sub(elapsed);
        limit.arrears.pay(elapsed, limit.rate);
        let (rises, decayed) = (limit.timer == 0 && !notified, limit.alpha - (limit.alpha >> 8));
        if notified {
            let rate = (limit.rate - ((limit.rate * (limit.alpha >> 8)) >> 9)).max(LEAST_RATE);
            let (target, alpha) = (limit.rate, decayed + (WHOLE >> 8));
            limit = Limit { rate, target, alpha, periods: 0, timer: tuning.period, ..limit };
        } else if rises {
            limit.target += match limit.periods {
                ..ADDITIVE => 0,
                ADDITIVE..HYPER => tuning.step,
                _ => 8 * tuning.step,
            };
            (limit.alpha, limit.periods, limit.timer) =
                (decayed, HYPER.min(limit.periods + 1), tuning.period);
        }
        limit.target = limit.target.min(tuning.line_rate);
        if rises {
            limit.rate = (limit.rate + limit.target).div_ceil(2);
        }
        self.0 = (limit.rate < tuning.line_rate).then_some(limit);
        limit.arrears.allows()
    }

    pub fn charge(&mut self, bytes: u32) {
        if let Some(limit) = &mut self.0 {
            limit.arrears.charge(bytes);
        }
    }

    pub fn rate(&self) -> Option<u32> {
        self.0.map(|limit| limit.rate)
    }

    /// How long until the rate next rises.
    pub fn wake(&self) -> Option<Ticks> {
        self.0.map(|limit| limit.timer)
    }
}
