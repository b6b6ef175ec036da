//! DCQCN's rate control. Its three timers are worked out when the rate is next needed, and cost no events.

use plait_fabric::{Rate, Time};

/// The weight of the latest period in `alpha`.
const GAIN: f64 = 1.0 / 256.0;
const ALPHA_PERIOD: Time = Time::from_us(1);
const DECREASE_PERIOD: Time = Time::from_us(4);
const INCREASE_PERIOD: Time = Time::from_us(300);
/// Increases that only approach the target, before the target itself rises.
const FAST_RECOVERIES: u32 = 1;
/// The target's first step and its later ones, as parts of the line rate: 40 and 100 Mb/s of 100 Gb/s.
const ADDITIVE_STEP: u64 = 2500;
const HYPER_STEP: u64 = 1000;
/// The least rate, unless that is over a hundredth of the line's.
const FLOOR: Rate = Rate(100_000_000);

#[derive(Debug)]
pub(crate) struct RateControl {
    line: Rate,
    current: Rate,
    target: Rate,
    /// Increases since the last decrease.
    stage: u32,
    increase_at: Time,
    decrease_at: Time,
    /// `None` until the first notification.
    estimate: Option<Estimate>,
}

/// How often notifications have come of late.
#[derive(Debug)]
struct Estimate {
    /// The first notification, from which the periods are counted.
    origin: Time,
    alpha: f64,
    /// The periods that `alpha` covers, and whether the next has had a notification.
    periods: u64,
    is_notified: bool,
}

impl Estimate {
    fn advance(&mut self, now: Time) {
        let periods = (now - self.origin).0 / ALPHA_PERIOD.0;
        let Some(quiet) = periods.checked_sub(self.periods + 1) else { return };
        let latest = if std::mem::take(&mut self.is_notified) { GAIN } else { 0.0 };
        let decay = (1.0 - GAIN).powi(quiet.try_into().unwrap_or(i32::MAX));
        (self.alpha, self.periods) = (((1.0 - GAIN) * self.alpha + latest) * decay, periods);
    }
}

impl RateControl {
    pub fn new(line: Rate) -> Self {
        let (increase_at, decrease_at) = (Time::NEVER, Time::NEVER);
        Self { line, current: line, target: line, stage: 0, increase_at, decrease_at, estimate: None }
    }

    #[inline]
    pub fn rate(&mut self, now: Time) -> Rate {
        while self.increase_at.min(self.decrease_at) <= now {
            if self.increase_at <= self.decrease_at { self.increase() } else { self.decrease() }
        }
        self.current
    }

    /// The receiver has seen congestion. The rate falls when the present decrease period ends.
    pub fn notify(&mut self, now: Time) {
        self.rate(now);
        let origin = match &mut self.estimate {
            Some(estimate) => {
                estimate.advance(now);
                estimate.is_notified = true;
                estimate.origin
            }
            none => none.insert(Estimate { origin: now, alpha: 1.0, periods: 0, is_notified: false }).origin,
        };
        self.decrease_at = origin + DECREASE_PERIOD * ((now - origin).0 / DECREASE_PERIOD.0 + 1);
    }

    fn decrease(&mut self) {
        let at = std::mem::replace(&mut self.decrease_at, Time::NEVER);
        let Some(estimate) = &mut self.estimate else { return };
        estimate.advance(at);
        if std::mem::take(&mut self.stage) > 0 {
            self.target = self.current;
        }
        let cut = Rate((self.current.0 as f64 * (1.0 - estimate.alpha / 2.0)) as u64);
        self.current = cut.max(FLOOR.min(Rate(self.line.0 / 100)));
        self.increase_at = at + INCREASE_PERIOD;
    }

    fn increase(&mut self) {
        let step = match self.stage {
            ..FAST_RECOVERIES => 0,
            FAST_RECOVERIES => self.line.0 / ADDITIVE_STEP,
            _ => self.line.0 / HYPER_STEP,
        };
        self.target = Rate(self.target.0 + step).min(self.line);
        self.current = Rate((self.current.0 + self.target.0).div_ceil(2));
        self.stage += 1;
        self.increase_at =
            if self.current < self.line { self.increase_at + INCREASE_PERIOD } else { Time::NEVER };
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_pcg::Pcg64Mcg;

    use super::*;

    /// The rate in Gb/s after each microsecond, with every timer run as it is described. The first
    /// notification comes at zero, and the others in the middle of the microseconds that have one.
    fn ticking(notified: &[bool]) -> Vec<f64> {
        let (mut current, mut target, mut alpha) = (100.0, 100.0, 1.0);
        let (mut stage, mut increase_at, mut must_decrease) = (0, 0, true);
        let tick = |(time, &is_notified): (u32, &bool)| {
            alpha = alpha * 255.0 / 256.0 + f64::from(is_notified) / 256.0;
            must_decrease |= is_notified;
            if time == increase_at {
                target = f64::min(target + [0.0, 0.04, 0.1][stage.min(2)], 100.0);
                (current, stage, increase_at) = ((current + target) / 2.0, stage + 1, time + 300);
            }
            if time % 4 == 0 && std::mem::take(&mut must_decrease) {
                target = if stage > 0 { current } else { target };
                (current, stage, increase_at) = (f64::max(current * (1.0 - alpha / 2.0), 0.1), 0, time + 300);
            }
            current
        };
        (1..).zip(notified).map(tick).collect()
    }

    #[test]
    fn lazy_timers_give_the_rates_of_timers_that_tick() {
        let mut rng = Pcg64Mcg::seed_from_u64(1);
        for chance in [0.0, 0.0003, 0.002, 0.02, 0.5] {
            let notified = Vec::from_iter((0..50_000).map(|_| rng.random_bool(chance)));
            let mut control = RateControl::new(Rate::LINE);
            control.notify(Time::ZERO);
            for ((time, &is_notified), expected) in (1..).zip(&notified).zip(ticking(&notified)) {
                if is_notified {
                    control.notify(Time::from_us(time) - Time::from_ns(500));
                }
                if rng.random_bool(0.01) {
                    let rate = control.rate(Time::from_us(time)).as_gbps();
                    assert!((rate / expected - 1.0).abs() < 1e-5, "{rate} for {expected} at {time} us");
                }
            }
        }
    }

    #[test]
    fn a_day_of_calm_restores_the_line_rate() {
        let mut control = RateControl::new(Rate::LINE);
        (0..1000).for_each(|time| control.notify(Time::from_us(time)));
        assert_eq!(control.rate(Time::from_us(1000)), FLOOR);
        assert_eq!(control.rate(Time::from_us(86_400_000_000)), Rate::LINE);
    }
}
