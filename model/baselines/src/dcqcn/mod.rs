//! RoCEv2 as it is deployed: one path, go-back-N, and DCQCN's rate control with no window.
//!
//! The variant and its settings are those of ConWeave's ns-3 simulator. It is meant for switches with PFC.

mod pacer;
mod rate;

use plait_fabric::Time;
use plait_fabric::sim::{Context, Incoming, Outgoing, Transport};

pub(crate) use self::pacer::Pacer;
use crate::stretch::Stretch;

pub(crate) const TIMEOUT: Time = Time::from_us(4000);
/// The least time between two NACKs for one gap.
const NACK_INTERVAL: Time = Time::from_us(4);

/// What is chosen for every flow.
#[derive(Clone, Debug)]
pub struct Options {
    /// A packet that comes out of order slows its sender as an ECN mark does. The default is yes, as in
    /// ConWeave's simulator.
    pub reordering_is_congestion: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { reordering_is_congestion: true }
    }
}

/// An ACK or a NACK. Data carries nothing but its number.
#[derive(Clone, Copy, Debug, Default)]
pub struct Header {
    expected: u64,
    is_nack: bool,
    is_congested: bool,
}

/// DCQCN with go-back-N.
#[derive(Debug)]
pub struct Dcqcn {
    pacer: Pacer,
    timeout: Time,
    /// The sender's first packet without an ACK, and its next to send.
    acked: u64,
    next: u64,
    /// The only packet that the receiver will take, and when it may next send a NACK for that.
    expected: u64,
    next_nack: Time,
}

impl Transport for Dcqcn {
    type Shared = Options;
    type Header = Header;

    fn open(context: &mut Context<'_, Self>) -> Self {
        let (pacer, timeout) = (Pacer::new(context.flow()), Stretch::for_flow(context.flow()).of(TIMEOUT));
        Self { pacer, timeout, acked: 0, next: 0, expected: 0, next_nack: Time::ZERO }
    }

    #[inline]
    fn turn(&mut self, context: &mut Context<'_, Self>) -> Option<Outgoing<Header>> {
        let number = Some(self.next).filter(|&next| next < context.flow().packets);
        if let Some(number) = number {
            self.pacer.sent(context.now(), context.flow(), number);
            self.next += 1;
        }
        self.carry_on(context);
        Some(context.data(number?, context.flow().port, Header::default()))
    }

    #[inline]
    fn receive(&mut self, context: &mut Context<'_, Self>, packet: &Incoming<Header>) {
        let Some(number) = packet.number.filter(|_| !packet.trimmed) else { return };
        let is_nack = number > self.expected;
        if number == self.expected {
            context.place();
            (self.expected, self.next_nack) = (number + 1, Time::ZERO);
        } else if is_nack {
            if context.now() < self.next_nack {
                return;
            }
            self.next_nack = context.now() + Stretch::for_flow(context.flow()).of(NACK_INTERVAL);
        }
        let is_congested = packet.marked || is_nack && context.shared.reordering_is_congestion;
        context.answer(packet.port, Header { expected: self.expected, is_nack, is_congested });
    }

    #[inline]
    fn feedback(&mut self, context: &mut Context<'_, Self>, header: &Header) {
        self.acked = self.acked.max(header.expected);
        if self.acked == context.flow().packets {
            return context.finish();
        }
        self.next = if header.is_nack { self.acked } else { self.next.max(self.acked) };
        if header.is_congested {
            self.pacer.notify(context.now());
        }
        self.carry_on(context);
    }

    fn timer(&mut self, context: &mut Context<'_, Self>) {
        if self.pacer.expire(context) {
            self.next = self.acked;
        }
        self.pacer.schedule(context, self.next < context.flow().packets);
    }
}

impl Dcqcn {
    /// Each packet sent and each answer restarts the timer.
    #[inline]
    fn carry_on(&mut self, context: &mut Context<'_, Self>) {
        self.pacer.restart(context.now(), (self.acked < self.next).then_some(self.timeout));
        self.pacer.schedule(context, self.next < context.flow().packets);
    }
}
