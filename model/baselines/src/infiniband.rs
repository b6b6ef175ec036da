//! InfiniBand's reliable connection, with its congestion control: one path, go-back-N, and a table of delays.
//!
//! It is meant for switches with credits and FECN. Each acknowledgement of a marked packet is a BECN.

use std::rc::Rc;

use plait_fabric::Time;
use plait_fabric::sim::{Context, Incoming, Outgoing, Transport};

use crate::dcqcn::{Control, Header, Pacer};
use crate::go_back_n::GoBackN;

/// The unit of `CCTI_Timer`.
const TIMER_UNIT: Time = Time::from_ns(1024);
/// The index at which the usual table halves a flow's rate.
const HALVING: f64 = 41.0;

/// The congestion control table, and how each flow's index into it moves.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The gap after a packet, in multiples of its own time. An index past its end has the last.
    pub table: Rc<[f64]>,
    /// `CCTI_Increase`: what a BECN adds.
    pub increase: u32,
    /// `CCTI_Limit`: the highest index.
    pub limit: u32,
    /// `CCTI_Min`: the lowest.
    pub min: u32,
    /// `CCTI_Timer`: the index falls by one each time this many units of 1.024 µs have passed; never, if 0.
    pub timer: u32,
}

impl Options {
    /// A table up to this `CCTI_Limit`, whose gaps grow with the square of the index.
    pub fn up_to(limit: u32) -> Self {
        let table = (0..=limit).map(|index| (f64::from(index) / HALVING).powi(2)).collect();
        Self { table, increase: 1, limit, min: 0, timer: 150 }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::up_to(127)
    }
}

/// One flow's place in the table.
#[derive(Debug)]
pub(crate) struct Index {
    options: Options,
    index: u32,
    /// When its timer last ran out.
    ticked: Time,
}

impl Index {
    pub fn notify(&mut self, now: Time) {
        self.catch_up(now);
        self.index = self.index.saturating_add(self.options.increase).min(self.options.limit);
    }

    /// The time that a packet takes with its gap, if it has one.
    pub fn spacing(&mut self, now: Time, packet: Time) -> Option<Time> {
        self.catch_up(now);
        let gap = self.options.table.get(self.index as usize).or(self.options.table.last())?;
        (*gap > 0.0).then(|| packet + Time((packet.0 as f64 * gap) as u64))
    }

    fn catch_up(&mut self, now: Time) {
        let period = TIMER_UNIT * self.options.timer.into();
        let ticks = (now - self.ticked).0.checked_div(period.0).unwrap_or(0);
        self.ticked += period * ticks;
        self.index = (u64::from(self.index).saturating_sub(ticks) as u32).max(self.options.min);
    }
}

/// InfiniBand RC.
#[derive(Debug)]
pub struct Infiniband(GoBackN);

impl Transport for Infiniband {
    type Shared = Options;
    type Header = Header;

    fn open(context: &mut Context<'_, Self>) -> Self {
        let index =
            Index { options: context.shared.clone(), index: context.shared.min, ticked: context.now() };
        Self(GoBackN::new(context.flow(), Pacer::with(Control::Table(index))))
    }

    fn turn(&mut self, context: &mut Context<'_, Self>) -> Option<Outgoing<Header>> {
        self.0.turn(context)
    }

    fn receive(&mut self, context: &mut Context<'_, Self>, packet: &Incoming<Header>) {
        self.0.receive(context, packet, false);
    }

    fn feedback(&mut self, context: &mut Context<'_, Self>, header: &Header) {
        self.0.feedback(context, header);
    }

    fn timer(&mut self, context: &mut Context<'_, Self>) {
        self.0.timer(context);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn index_rises_with_each_becn_to_its_limit_and_falls_with_its_timer_to_its_least() {
        let table = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0].into();
        let options = Options { table, increase: 3, limit: 5, min: 1, timer: 10 };
        let mut index = Index { options, index: 1, ticked: Time::ZERO };
        let spacing = |index: &mut Index, ns| index.spacing(Time::from_ns(ns), Time(100)).unwrap().0;
        index.notify(Time::ZERO);
        assert_eq!(spacing(&mut index, 0), 500);
        index.notify(Time::ZERO);
        assert_eq!(
            [10_239, 10_240, 30_720, 1_000_000].map(|ns| spacing(&mut index, ns)),
            [600, 500, 300, 200]
        );
    }
}
