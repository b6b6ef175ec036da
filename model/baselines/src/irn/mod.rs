//! IRN: one path, selective retransmission, and a window of one bandwidth-delay product.
//!
//! Loss recovery is that of its authors' FPGA modules. It runs under DCQCN's rate control, as it does in
//! ConWeave's ns-3 simulator, and needs no PFC.

mod sender;

use plait_fabric::Time;
use plait_fabric::sim::{Context, FlowInfo, Incoming, Outgoing, Transport};

use self::sender::Sender;
use crate::arrivals::Arrivals;
use crate::dcqcn::{self, Pacer};
use crate::stretch::Stretch;

/// The timeouts with at most [`FEW`] packets in flight, and with more.
const TIMEOUTS: [Time; 2] = [Time::from_us(100), Time::from_us(320)];
const FEW: u64 = 3;

/// What is chosen for every flow.
#[derive(Clone, Debug)]
pub struct Options {
    /// A packet that comes out of order slows its sender as an ECN mark does. The default is yes, as in
    /// ConWeave's simulator.
    pub reordering_is_congestion: bool,
    /// Packets that the bitmaps hold, which caps the window. By default they hold all of it.
    pub bitmap: Option<u32>,
    /// The switches have PFC. IRN then waits as long as go-back-N for a timeout, so as not to take a pause
    /// for a loss.
    pub pfc: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { reordering_is_congestion: true, bitmap: None, pfc: false }
    }
}

impl Options {
    /// The longest route's bandwidth-delay product in whole payloads, but no less than fills that route.
    fn window(&self, flow: &FlowInfo) -> u64 {
        let product = flow.rate.as_gbps() * 125.0 * (flow.network_rtt + flow.host_delay).as_us();
        let [payloads, frames] =
            [flow.framing.mtu, flow.framing.full()].map(|size| product / f64::from(size));
        let packets = payloads.max(frames.ceil()) as u64;
        self.bitmap.map_or(packets, |bitmap| packets.min(bitmap.into())).max(1)
    }
}

/// An ACK or a NACK. Data carries nothing but its number.
#[derive(Clone, Copy, Debug, Default)]
pub struct Header {
    cumulative: u64,
    /// The packet that it answers. It is a NACK if that is past `cumulative`.
    number: u64,
    is_congested: bool,
}

/// IRN with DCQCN's rate control.
#[derive(Debug)]
pub struct Irn {
    sender: Sender,
    pacer: Pacer,
    timeouts: [Time; 2],
    received: Arrivals,
}

impl Transport for Irn {
    type Shared = Options;
    type Header = Header;

    fn open(context: &mut Context<'_, Self>) -> Self {
        let (flow, options) = (context.flow(), &*context.shared);
        let timeouts = if options.pfc { [dcqcn::TIMEOUT; 2] } else { TIMEOUTS };
        Self {
            sender: Sender::new(flow.packets, options.window(flow)),
            pacer: Pacer::new(flow),
            timeouts: timeouts.map(|timeout| Stretch::for_flow(flow).of(timeout)),
            received: Arrivals::default(),
        }
    }

    #[inline]
    fn turn(&mut self, context: &mut Context<'_, Self>) -> Option<Outgoing<Header>> {
        let number = self.sender.send();
        if let Some(number) = number {
            self.pacer.sent(context.now(), context.flow(), number);
        }
        self.carry_on(context);
        Some(context.data(number?, context.flow().port, Header::default()))
    }

    #[inline]
    fn receive(&mut self, context: &mut Context<'_, Self>, packet: &Incoming<Header>) {
        let Some(number) = packet.number.filter(|_| !packet.trimmed) else { return };
        if self.received.insert(number) {
            context.place();
        }
        let cumulative = self.received.cumulative();
        let is_congested = packet.marked || number > cumulative && context.shared.reordering_is_congestion;
        context.answer(packet.port, Header { cumulative, number, is_congested });
    }

    #[inline]
    fn feedback(&mut self, context: &mut Context<'_, Self>, header: &Header) {
        let Header { cumulative, number, is_congested } = *header;
        self.sender.acknowledge(cumulative, (number > cumulative).then_some(number));
        if self.sender.is_done() {
            return context.finish();
        }
        if is_congested {
            self.pacer.notify(context.now());
        }
        self.carry_on(context);
    }

    fn timer(&mut self, context: &mut Context<'_, Self>) {
        if self.pacer.expire(context) {
            self.sender.time_out();
        }
        self.pacer.schedule(context, self.sender.next().is_some());
    }
}

impl Irn {
    /// Each packet sent and each answer restarts the timer.
    #[inline]
    fn carry_on(&mut self, context: &mut Context<'_, Self>) {
        let in_flight = self.sender.in_flight();
        self.pacer
            .restart(context.now(), (in_flight > 0).then_some(self.timeouts[usize::from(in_flight > FEW)]));
        self.pacer.schedule(context, self.sender.next().is_some());
    }
}
