//! How flows start and end.

use super::hosts::Connection;
use super::ledger::Ledger;
use super::planner::Route;
use super::transport::Record;
use super::{Chore, Context, Fate, FlowInfo, Latencies, Simulation, Transport};
use crate::{Framing, Time};

const FIRST_PORT: u16 = 10_000;
/// How long packets are followed after the last flow has ended, so that needless ones are counted.
const AFTERMATH: Time = Time::from_us(1000);

impl<T: Transport> Simulation<T> {
    /// Starts the flows whose time has come.
    pub(super) fn start_due(&mut self, at: Time) {
        while let Some(flow) = self.backlog.take(at) {
            self.start(at, flow);
        }
        if let Some(next) = self.backlog.next_time() {
            self.fabric.schedule(next, Chore::StartDue);
        }
    }

    /// Rings a flow's doorbell. It opens when its NIC has read the request.
    pub(super) fn start(&mut self, at: Time, flow: u32) {
        let result = &mut self.results[flow as usize];
        (result.fate, result.start) = (Fate::Running, at);
        self.running += 1;
        self.fabric.schedule(at + self.sender_latencies(flow).read, Chore::Open(flow));
    }

    /// An external host takes its own time.
    fn sender_latencies(&self, flow: u32) -> Latencies {
        let is_external = self.external.binary_search(&self.flows[flow as usize].source).is_ok();
        if is_external { Latencies::default() } else { self.latencies }
    }

    /// A flow, if it were the next to open.
    pub(super) fn describe(&self, index: u32) -> (FlowInfo, Route) {
        let (flow, framing) = (self.flows[index as usize], self.fabric.framing);
        let route = Route::of(&self.fabric, index as usize, &flow).expect("every route was checked");
        let Framing { mtu, feedback, .. } = framing;
        let opened = self.opened[flow.source as usize];
        let mut info = FlowInfo {
            index,
            size: flow.size,
            packets: flow.size.div_ceil(mtu.into()).max(1),
            framing,
            rate: self.nics[route.nics[0] as usize].rate,
            base_rtt: route.round_trip(framing.full(), feedback),
            network_rtt: self.network_rtt,
            host_delay: self.latencies.round_trip(mtu),
            port: FIRST_PORT + (opened % u32::from(u16::MAX - FIRST_PORT)) as u16,
        };
        info.network_rtt = info.network_rtt.max(info.base_rtt);
        (info, route)
    }

    /// Returns the slot of its connection.
    pub(super) fn open(&mut self, at: Time, index: u32) -> u32 {
        let (flow, (info, route)) = (self.flows[index as usize], self.describe(index));
        let Framing { mtu, header, .. } = info.framing;
        self.opened[flow.source as usize] += 1;
        let result = &mut self.results[index as usize];
        result.alone =
            route.round_trip(mtu, 0) + route.time_for(flow.size + info.packets * u64::from(header));
        result.port = info.port;

        let (ledger, wants) = (Ledger::default(), [false, true]);
        let mut record = Record { info, ledger, deadline: None, wants, fate: Fate::Running };
        let Self { shared, rng, totals, answers, .. } = self;
        let transport = T::open(&mut Context {
            shared,
            rng,
            now: at,
            record: &mut record,
            totals,
            arrival: None,
            answers,
        });
        let slot = self.free_slots.pop().unwrap_or_else(|| {
            self.connections.push(None);
            self.connections.len() as u32 - 1
        });
        let (nics, alarm, is_queued) = (route.nics, Time::NEVER, [false; 2]);
        self.connections[slot as usize] =
            Some(Connection { transport, record, nics, clock: at, alarm, is_queued, sent: 0 });
        self.watched = None;
        if !std::mem::replace(&mut self.is_watching, true) {
            self.fabric.schedule(at + self.patience, Chore::Watch);
        }
        self.settle_and_attend(at, slot);
        slot
    }

    /// Drops a connection whose fate is decided.
    pub(super) fn close(&mut self, at: Time, slot: u32) {
        let Some(Connection { record, nics, is_queued, .. }) = self.connections[slot as usize].take() else {
            return;
        };
        self.free_slots.push(slot);
        if is_queued != [false; 2] {
            self.nics[nics[0] as usize]
                .turns
                .iter_mut()
                .for_each(|turns| turns.retain(|&other| other != slot));
        }
        let (index, end) = (record.info.index as usize, at + self.sender_latencies(record.info.index).write);
        let result = &mut self.results[index];
        result.fate = record.fate;
        self.running -= 1;
        if record.fate == Fate::Finished {
            result.duration = end - result.start;
            self.totals.finished += 1;
            self.activate(end, self.flows[index].on_sent);
        }
        if self.running == 0 && self.backlog.next_time().is_none() {
            self.end = end + AFTERMATH;
        }
    }

    pub(super) fn activate(&mut self, at: Time, trigger: Option<u32>) {
        for flow in trigger.map(|trigger| self.backlog.activate(trigger)).into_iter().flatten() {
            self.start(at, flow);
        }
    }

    /// Gives up on every open flow if none has opened, finished or placed a packet since the last look.
    pub(super) fn watch(&mut self, at: Time) {
        let progress = self.totals.placed_packets + self.totals.finished;
        if self.watched.replace(progress) == Some(progress) {
            for slot in 0..self.connections.len() {
                let Some(connection) = &mut self.connections[slot] else { continue };
                connection.record.fate = Fate::Stuck;
                self.close(at, slot as u32);
            }
        }
        self.is_watching = self.free_slots.len() < self.connections.len();
        if self.is_watching {
            self.fabric.schedule(at + self.patience, Chore::Watch);
        }
    }
}
