//! RoCEv2 as it is deployed: one path, go-back-N, and DCQCN's rate control with no window.
//!
//! The variant and its settings are those of ConWeave's ns-3 simulator. It is meant for switches with PFC.

mod pacer;
mod rate;

use plait_fabric::Time;
use plait_fabric::sim::{Context, Incoming, Outgoing, Transport};

pub(crate) use self::pacer::{Control, Pacer};
use crate::go_back_n::GoBackN;
pub use crate::go_back_n::Header;

pub(crate) const TIMEOUT: Time = Time::from_us(4000);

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

/// DCQCN with go-back-N.
#[derive(Debug)]
pub struct Dcqcn(GoBackN);

impl Transport for Dcqcn {
    type Shared = Options;
    type Header = Header;

    fn open(context: &mut Context<'_, Self>) -> Self {
        Self(GoBackN::new(context.flow(), Pacer::new(context.flow())))
    }

    #[inline]
    fn turn(&mut self, context: &mut Context<'_, Self>) -> Option<Outgoing<Header>> {
        self.0.turn(context)
    }

    #[inline]
    fn receive(&mut self, context: &mut Context<'_, Self>, packet: &Incoming<Header>) {
        self.0.receive(context, packet, context.shared.reordering_is_congestion);
    }

    #[inline]
    fn feedback(&mut self, context: &mut Context<'_, Self>, header: &Header) {
        self.0.feedback(context, header);
    }

    fn timer(&mut self, context: &mut Context<'_, Self>) {
        self.0.timer(context);
    }
}
