//! When a sender that is held to a rate may send, and when it has waited too long for an answer.

use plait_fabric::Time;
use plait_fabric::sim::{Context, FlowInfo, Transport};

use super::rate::RateControl;
use crate::infiniband::Index;

/// What sets the rate.
#[derive(Debug)]
pub(crate) enum Control {
    Dcqcn(RateControl),
    Table(Index),
}

#[derive(Debug)]
pub(crate) struct Pacer {
    control: Control,
    ready_at: Time,
    expires_at: Time,
}

impl Pacer {
    pub fn new(flow: &FlowInfo) -> Self {
        Self::with(Control::Dcqcn(RateControl::new(flow.rate)))
    }

    pub fn with(control: Control) -> Self {
        Self { control, ready_at: Time::ZERO, expires_at: Time::NEVER }
    }

    /// The receiver has seen congestion.
    pub fn notify(&mut self, now: Time) {
        match &mut self.control {
            Control::Dcqcn(control) => control.notify(now),
            Control::Table(index) => index.notify(now),
        }
    }

    /// Spaces the next packet from this one. At the line rate, the NIC does that.
    #[inline]
    pub fn sent(&mut self, now: Time, flow: &FlowInfo, number: u64) {
        let bytes = || (flow.payload(number) + flow.framing.header) as usize;
        let spacing = match &mut self.control {
            Control::Dcqcn(control) => {
                Some(control.rate(now)).filter(|&rate| rate < flow.rate).map(|rate| rate.time_for(bytes()))
            }
            Control::Table(index) => index.spacing(now, flow.rate.time_for(bytes())),
        };
        self.ready_at = spacing.map_or(self.ready_at, |spacing| now + spacing);
    }

    /// Restarts the retransmission timer, or stops it.
    #[inline]
    pub fn restart(&mut self, now: Time, timeout: Option<Time>) {
        self.expires_at = timeout.map_or(Time::NEVER, |timeout| now + timeout);
    }

    /// Whether the retransmission timer has run out, which stops it.
    pub fn expire<T: Transport>(&mut self, context: &mut Context<'_, T>) -> bool {
        let has_expired = self.expires_at <= context.now();
        if has_expired {
            self.expires_at = Time::NEVER;
            context.count_timeout();
        }
        has_expired
    }

    /// Asks for what comes next. A flow that waits for its turn needs no timer, as sending restarts it.
    #[inline]
    pub fn schedule<T: Transport>(&self, context: &mut Context<'_, T>, has_packet: bool) {
        let ready_at = if has_packet { self.ready_at } else { Time::NEVER };
        if ready_at <= context.now() {
            context.want_turn();
            context.wake_at(None);
        } else {
            context.wake_at(Some(ready_at.min(self.expires_at)).filter(|&at| at != Time::NEVER));
        }
    }
}
