//! What ConWeave does at a flow's first leaf: time its path, and change it.

use plait_fabric::{FlowKey, Packet, Switch, Time};
use rustc_hash::FxHashMap;

use super::timers::Timers;
use super::{Control, Epoch, Header, Role};
use crate::routing::path::{Leaves, Path};
use crate::routing::table::Table;

#[derive(Clone, Copy, Debug)]
enum State {
    /// The next packet opens an epoch.
    Settled,
    /// The reply is due by this time.
    Asked(Time),
    /// The tail left at this time, and has yet to be cleared.
    Moved(Time),
}

#[derive(Debug)]
struct Flow {
    state: State,
    epoch: Epoch,
    path: Path,
    /// How long a reply may take.
    patience: Time,
}

#[derive(Debug)]
pub(super) struct Sources {
    timers: Timers,
    flows: Table<FlowKey, Flow>,
    busy: Table<(Leaves, Path), ()>,
    patience: FxHashMap<Leaves, Time>,
    epochs: Epoch,
}

impl Sources {
    pub fn new(timers: Timers) -> Self {
        let (flows, busy) = (Table::new(timers.inactive), Table::new(timers.busy));
        Self { timers, flows, busy, patience: FxHashMap::default(), epochs: 0 }
    }

    /// The header for a packet that has come from its host.
    #[inline]
    pub fn stamp(&mut self, switch: &mut Switch<'_>, packet: &Packet, leaves: Leaves) -> Header {
        let now = switch.now();
        // The first of two random paths that is not busy.
        let mut sample = |switch: &mut Switch<'_>| {
            let mut paths = std::iter::repeat_with(|| Path::random(switch, packet)).take(2);
            paths.find(|&path| self.busy.get(now, &(leaves, path)).is_none())
        };
        let flow = self.flows.touch(now, packet.flow(), || Flow {
            state: State::Settled,
            epoch: 0,
            path: sample(switch).unwrap_or_else(|| Path::random(switch, packet)),
            patience: *self.patience.entry(leaves).or_insert_with(|| self.timers.reply(switch, packet)),
        });
        let path = flow.path;
        let role = match flow.state {
            State::Settled => {
                self.epochs += 1;
                (flow.state, flow.epoch) = (State::Asked(now + flow.patience), self.epochs);
                Role::Request
            }
            State::Asked(deadline) if now <= deadline => Role::Ordinary,
            State::Asked(_) => {
                (flow.state, flow.path) = (State::Moved(now), sample(switch).unwrap_or(path));
                Role::Tail
            }
            State::Moved(tail) => Role::Rerouted(tail),
        };
        Header { epoch: flow.epoch, role, sent: now, path, rest: path }
    }

    /// Takes what the last leaf has sent back about a flow between `leaves`.
    pub fn hear(&mut self, now: Time, carrier: &Packet, leaves: Leaves, control: Control) {
        if let Control::Notify(path) = control {
            return *self.busy.touch(now, (leaves, path), || ());
        }
        let FlowKey { source: destination, destination: source, port } = carrier.flow();
        let Some(flow) = self.flows.get(now, &FlowKey { source, destination, port }) else { return };
        let is_settled = match (control, flow.state) {
            (Control::Reply(epoch), State::Asked(deadline)) => epoch == flow.epoch && now < deadline,
            (Control::Clear(epoch), State::Moved(_)) => epoch == flow.epoch,
            _ => false,
        };
        if is_settled {
            flow.state = State::Settled;
        }
    }
}
