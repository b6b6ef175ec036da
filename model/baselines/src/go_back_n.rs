//! Both ends of a flow that keeps to one path, and sends everything again from its first loss.

use plait_fabric::Time;
use plait_fabric::sim::{Context, FlowInfo, Incoming, Outgoing, Transport};

use crate::dcqcn::{Pacer, TIMEOUT};
use crate::stretch::Stretch;

/// The least time between two NACKs for one gap.
const NACK_INTERVAL: Time = Time::from_us(4);

/// An ACK or a NACK. Data carries nothing but its number.
#[derive(Clone, Copy, Debug, Default)]
pub struct Header {
    expected: u64,
    is_nack: bool,
    is_congested: bool,
}

#[derive(Debug)]
pub(crate) struct GoBackN {
    pacer: Pacer,
    timeout: Time,
    /// The sender's first packet without an ACK, and its next to send.
    acked: u64,
    next: u64,
    /// The only packet that the receiver will take, and when it may next send a NACK for that.
    expected: u64,
    next_nack: Time,
}

impl GoBackN {
    pub fn new(flow: &FlowInfo, pacer: Pacer) -> Self {
        let timeout = Stretch::for_flow(flow).of(TIMEOUT);
        Self { pacer, timeout, acked: 0, next: 0, expected: 0, next_nack: Time::ZERO }
    }

    #[inline]
    pub fn turn(
        &mut self,
        context: &mut Context<'_, impl Transport<Header = Header>>,
    ) -> Option<Outgoing<Header>> {
        let number = Some(self.next).filter(|&next| next < context.flow().packets);
        if let Some(number) = number {
            self.pacer.sent(context.now(), context.flow(), number);
            self.next += 1;
        }
        self.carry_on(context);
        Some(context.data(number?, context.flow().port, Header::default()))
    }

    #[inline]
    pub fn receive(
        &mut self,
        context: &mut Context<'_, impl Transport<Header = Header>>,
        packet: &Incoming<Header>,
        reordering_is_congestion: bool,
    ) {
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
        let is_congested = packet.marked || is_nack && reordering_is_congestion;
        context.answer(packet.port, Header { expected: self.expected, is_nack, is_congested });
    }

    #[inline]
    pub fn feedback(&mut self, context: &mut Context<'_, impl Transport<Header = Header>>, header: &Header) {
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

    pub fn timer(&mut self, context: &mut Context<'_, impl Transport<Header = Header>>) {
        if self.pacer.expire(context) {
            self.next = self.acked;
        }
        self.pacer.schedule(context, self.next < context.flow().packets);
    }

    /// Each packet sent and each answer restarts the timer.
    #[inline]
    fn carry_on(&mut self, context: &mut Context<'_, impl Transport<Header = Header>>) {
        self.pacer.restart(context.now(), (self.acked < self.next).then_some(self.timeout));
        self.pacer.schedule(context, self.next < context.flow().packets);
    }
}
