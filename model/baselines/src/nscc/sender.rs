//! The sender: what may go next, and what each answer and timeout means.

use plait_fabric::Time;

use super::paths::{News, Paths};
use super::scoreboard::Scoreboard;
use super::sleek::Sleek;
use super::window::Window;
use super::{Ack, Nack, Nscc, Request};
use crate::stretch::Stretch;

type Context<'a> = plait_fabric::sim::Context<'a, Nscc>;

/// The timeout is this long, and the time to drain this many full queues.
const TIMEOUT: (Time, u64) = (Time::from_us(15), 6);
const MOST_DOUBLINGS: u32 = 6;

#[derive(Debug)]
pub(super) struct Sender {
    window: Window,
    scoreboard: Scoreboard,
    paths: Paths,
    sleek: Sleek,
    /// How far past the first missing packet it may send.
    range: u64,
    timeout: Time,
    longest_timeout: Time,
    doublings: u32,
    /// The next turn goes to a probe, or to a request for an acknowledgement.
    owes_probe: bool,
    owes_request: bool,
    next_request: Time,
}

impl Sender {
    pub fn new(context: &mut Context<'_>) -> Self {
        let (flow, options) = (*context.flow(), &context.shared);
        let window = Window::new(&flow, options.trims, context.now());
        let draining = Time((8e12 * (TIMEOUT.1 * options.queue) as f64 / flow.rate.0 as f64) as u64);
        Self {
            // That rule alone is too short for long links with small queues.
            timeout: (TIMEOUT.0 + draining).max(window.base_rtt() * 3),
            longest_timeout: Stretch::for_flow(&flow).ceiling(),
            window,
            scoreboard: Scoreboard::new(flow),
            paths: Paths::new(options.paths, context.rng),
            sleek: Sleek::default(),
            range: options.bitmap.map_or(flow.packets, u64::from),
            doublings: 0,
            owes_probe: false,
            owes_request: false,
            next_request: Time::ZERO,
        }
    }

    /// The next packet, and its entropy value.
    pub fn turn(&mut self, context: &mut Context<'_>) -> Option<(Request, u16)> {
        let (now, permitted) = (context.now(), self.permitted(context));
        if !(self.owes_probe || self.owes_request || permitted.is_some()) {
            return None;
        }
        let entropy = self.paths.choose(context.rng);
        let request = if std::mem::take(&mut self.owes_probe) {
            Request::Probe(self.sleek.probe(now, &self.window))
        } else if std::mem::take(&mut self.owes_request) {
            Request::ReadyToSend
        } else {
            let psn = permitted?;
            let is_resend = psn < self.scoreboard.next();
            self.scoreboard.send(psn, now, entropy);
            let is_full = self.room() <= self.scoreboard.size(psn).into();
            Request::Data { psn, is_resend, wants_ack: is_resend || is_full || !self.has_more(context) }
        };
        self.settle(context);
        Some((request, entropy))
    }

    pub fn ack(&mut self, context: &mut Context<'_>, ack: &Ack) {
        let now = context.now();
        let delay = self.delay(now, ack).unwrap_or_else(|| self.window.average_delay());
        let bytes = self.scoreboard.acknowledge(ack);
        if self.scoreboard.oldest() == context.flow().packets {
            return context.finish();
        } else if bytes > 0 {
            self.doublings = 0;
        }
        self.paths.learn(now, ack.entropy, if ack.is_marked { News::Marked } else { News::Unmarked });
        self.window.ack(now, bytes as f64, ack.is_marked, delay, self.scoreboard.in_flight());
        if context.shared.uses_sleek {
            self.sleek.postpone(now, &self.window, self.has_more(context));
            if matches!(ack.cause, Request::Probe(_)) && delay < self.window.target() {
                self.sleek.restart(&self.scoreboard);
            }
            let payload = context.flow().framing.mtu.into();
            self.sleek.detect(ack.out_of_order, payload, &self.window, &mut self.scoreboard);
        }
        self.settle(context);
    }

    pub fn nack(&mut self, context: &mut Context<'_>, nack: &Nack) {
        let (now, Some(sent)) = (context.now(), self.scoreboard.get(nack.psn)) else { return };
        if sent.resends == 0 {
            self.window.lower_base(now - sent.at);
        }
        self.window.trim(now, self.scoreboard.size(nack.psn).into(), self.scoreboard.in_flight());
        self.scoreboard.lose(nack.psn);
        // Every path shares the last hop, so a trim there says nothing about this one.
        let news = match (nack.at_last_hop, nack.is_marked) {
            (false, _) => News::Trimmed,
            (true, true) => News::Marked,
            (true, false) => News::Unmarked,
        };
        self.paths.learn(now, nack.entropy, news);
        self.settle(context);
    }

    pub fn timer(&mut self, context: &mut Context<'_>) {
        let now = context.now();
        self.owes_probe |= self.sleek.probe_due.take_if(|due| *due <= now).is_some();
        let timeout = self.timeout();
        if let Some((psn, sent)) = self.scoreboard.earliest().filter(|(_, sent)| sent.at + timeout <= now) {
            context.count_timeout();
            if context.shared.uses_sleek && self.sleek.probe_due.is_none() && !self.owes_probe {
                self.sleek.postpone(now, &self.window, false);
            }
            let is_congested = !context.shared.trims && self.window.average_delay() >= self.window.target();
            self.paths.learn(now, sent.entropy, if is_congested { News::Dropped } else { News::Vanished });
            if !self.sleek.is_recovering() {
                self.window.lose(self.scoreboard.size(psn).into());
            }
            self.doublings = MOST_DOUBLINGS.min(self.doublings + u32::from(sent.resends > 0));
            let is_first = self.scoreboard.first_lost().is_none();
            self.scoreboard.lose(psn);
            if is_first && self.permitted(context).is_none() && now >= self.next_request {
                (self.owes_request, self.next_request) = (true, now + context.flow().network_rtt);
            }
        }
        self.settle(context);
    }

    /// The queueing delay that an acknowledgement measures, if it is clear which transmission it answers.
    fn delay(&mut self, now: Time, ack: &Ack) -> Option<Time> {
        let sent_at = match ack.cause {
            Request::Data { psn, is_resend, .. } => {
                let sent = self.scoreboard.get(psn).filter(|sent| sent.resends == u8::from(is_resend))?;
                self.window.lower_base(now - sent.at);
                sent.at
            }
            Request::Probe(number) => self.sleek.probed_at(number)?,
            Request::ReadyToSend => return None,
        };
        Some(self.window.sample(now - sent_at, ack.is_marked))
    }

    /// The packet that may be sent now. Recovery does not wait for the window.
    fn permitted(&self, context: &Context<'_>) -> Option<u64> {
        let psn = match self.scoreboard.first_lost() {
            Some(psn) if self.sleek.is_recovering() => return Some(psn),
            Some(psn) => psn,
            None => self.has_more(context).then(|| self.scoreboard.next())?,
        };
        (self.room() >= self.scoreboard.size(psn).into()).then_some(psn)
    }

    /// Whether there is a new packet that the receiver could take.
    fn has_more(&self, context: &Context<'_>) -> bool {
        self.scoreboard.next() < context.flow().packets.min(self.scoreboard.oldest() + self.range)
    }

    fn room(&self) -> f64 {
        self.window.size() - self.scoreboard.in_flight()
    }

    fn timeout(&self) -> Time {
        self.longest_timeout.min(Time(self.timeout.0.saturating_mul(1 << self.doublings)))
    }

    /// Asks for the turn and the timer that are now needed.
    fn settle(&mut self, context: &mut Context<'_>) {
        if self.owes_probe || self.owes_request {
            context.want_urgent_turn();
        } else if self.permitted(context).is_some() {
            context.want_turn();
        }
        let expiry = self.scoreboard.earliest().map(|(_, sent)| sent.at + self.timeout());
        context.wake_at(expiry.into_iter().chain(self.sleek.probe_due).min());
    }
}
