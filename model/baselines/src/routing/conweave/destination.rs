//! What ConWeave does at a flow's last leaf: put its packets back in order.

use plait_fabric::{FlowKey, Packet, Switch, Time};
use rustc_hash::FxHashMap;

use super::timers::Timers;
use super::{Epoch, Header, Role};
use crate::routing::path::forward_by_ecmp;
use crate::routing::table::Table;

#[derive(Debug, Default)]
struct Flow {
    epoch: Epoch,
    /// How long the latest packet on the old path took from leaf to leaf.
    transit: Option<Time>,
    /// The tail has come, or has been given up.
    is_clear: bool,
}

/// Rerouted packets that have come before their tail.
#[derive(Debug)]
struct Queue {
    packets: Vec<Packet>,
    /// When the tail was sent, and when it will be given up.
    tail: Time,
    deadline: Time,
}

#[derive(Debug)]
pub(super) struct Destinations {
    timers: Timers,
    flows: Table<FlowKey, Flow>,
    queues: FxHashMap<Epoch, Queue>,
}

impl Destinations {
    pub fn new(timers: Timers) -> Self {
        Self { timers, flows: Table::new(timers.inactive * 2), queues: FxHashMap::default() }
    }

    /// Sends a packet to its host, now or once its turn has come. Returns whether it is of the flow's
    /// latest epoch.
    #[inline]
    pub fn deliver(&mut self, switch: &mut Switch<'_>, packet: Packet, header: &Header) -> bool {
        let (now, Header { epoch, role, sent, .. }) = (switch.now(), *header);
        let Timers { grace, blind_wait, .. } = self.timers;
        let flow = self.flows.touch(now, packet.flow(), Flow::default);
        if epoch > flow.epoch {
            release(switch, self.queues.remove(&flow.epoch));
            *flow = Flow { epoch, ..Flow::default() };
        }
        match role {
            _ if epoch < flow.epoch || flow.is_clear => forward_by_ecmp(switch, packet),
            Role::Request | Role::Ordinary => {
                flow.transit = Some(now - sent);
                if let Some(queue) = self.queues.get_mut(&epoch) {
                    let deadline = queue.tail + (now - sent) + grace;
                    if deadline < std::mem::replace(&mut queue.deadline, deadline) {
                        switch.wake_at(deadline, epoch);
                    }
                }
                forward_by_ecmp(switch, packet);
            }
            Role::Tail => {
                flow.is_clear = true;
                forward_by_ecmp(switch, packet);
                release(switch, self.queues.remove(&epoch));
            }
            Role::Rerouted(tail) => {
                let queue = self.queues.entry(epoch).or_insert_with(|| {
                    let deadline = flow.transit.map_or(now + blind_wait, |transit| tail + transit) + grace;
                    switch.wake_at(deadline, epoch);
                    Queue { packets: Vec::new(), tail, deadline }
                });
                queue.packets.push(packet);
            }
        }
        epoch == flow.epoch
    }

    /// Gives up on the tail of an epoch, unless it has come or is now expected later.
    pub fn timer(&mut self, switch: &mut Switch<'_>, epoch: Epoch) {
        let Some(queue) = self.queues.get(&epoch) else { return };
        if switch.now() < queue.deadline {
            return switch.wake_at(queue.deadline, epoch);
        }
        if let Some(flow) = self.flows.get(switch.now(), &queue.packets[0].flow()) {
            flow.is_clear |= flow.epoch == epoch;
        }
        release(switch, self.queues.remove(&epoch));
    }
}

fn release(switch: &mut Switch<'_>, queue: Option<Queue>) {
    queue.into_iter().flat_map(|queue| queue.packets).for_each(|packet| forward_by_ecmp(switch, packet));
}
