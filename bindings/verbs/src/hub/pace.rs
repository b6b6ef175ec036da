//! When the clock runs.
//!
//! It stands while there is nothing to simulate, and while a program is acting on a completion. So software
//! takes no simulated time, unless it dawdles, and the figures do not depend on the machine.

use std::time::{Duration, Instant};

use plait_testbench::Failure;

use super::Hub;
use super::verbs::Parked;

/// How long the clock stands for a program that was at work and has made no further call.
const PATIENCE: Duration = Duration::from_millis(2);
/// The most cycles between two looks at the sockets.
const SLICE: u64 = 64;
/// An engine that has been given nothing for this many cycles is done: they are several DMAs in a row.
const SETTLING: u64 = 2000;

/// What a program is known to be doing.
#[derive(Default)]
pub struct Attention {
    working_until: Option<Instant>,
    /// Its count of completions, while it is waiting for the next.
    waiting_since: Option<u64>,
    news: u64,
}

impl Attention {
    pub fn works(&mut self) {
        (self.working_until, self.waiting_since) = (Some(Instant::now() + PATIENCE), None);
    }

    pub fn waits(&mut self) {
        (self.working_until, self.waiting_since) = (None, Some(self.news));
    }

    fn hear(&mut self, news: u64) {
        self.news = news;
        if self.waiting_since.is_some_and(|since| since != news) {
            self.works();
        }
    }
}

impl Hub {
    /// How long the hub may sleep if no call comes.
    pub(super) fn longest_wait(&self) -> Duration {
        let clock = self.has_work().then(|| self.held_until().unwrap_or_else(Instant::now));
        let deadlines = self.parked.iter().filter_map(Parked::deadline).chain(clock);
        deadlines.fold(self.next_round, Instant::min).saturating_duration_since(Instant::now())
    }

    /// Software has given an engine something.
    pub(super) fn stir(&mut self) {
        self.busy_until = self.lan.cycle() + SETTLING;
    }

    /// The times of `--fail` count from the first request.
    pub(super) fn start_the_failures(&mut self) -> Result<(), Failure> {
        if std::mem::take(&mut self.is_fresh) {
            self.lan.lay_paths(&self.setup.setup)?;
        }
        Ok(())
    }

    /// Commands run the clock too, so this looks for completions even while it is held.
    pub(super) fn run_clock(&mut self) -> Result<(), Failure> {
        let runs = self.has_work() && self.held_until().is_none();
        if self.lan.run_to_news(if runs { SLICE } else { 0 })? {
            self.stir();
            self.hosts.values_mut().try_for_each(|host| host.adapter.collect())?;
        }
        self.hosts.values_mut().for_each(|host| host.attention.hear(host.adapter.news));
        Ok(())
    }

    fn has_work(&self) -> bool {
        let has_requests = self.hosts.values().any(|host| host.adapter.outstanding > 0);
        has_requests || self.lan.cycle() < self.busy_until || !self.lan.is_quiet()
    }

    fn held_until(&self) -> Option<Instant> {
        let latest = self.hosts.values().filter_map(|host| host.attention.working_until).max();
        latest.filter(|&until| until > Instant::now())
    }
}
