//! ConWeave: the header that its leaves exchange, and which of them acts on a packet.

mod destination;
mod source;
mod timers;

use plait_fabric::sim::Setup;
use plait_fabric::{Packet, Routing, Switch, Tags, Time};

use self::destination::Destinations;
use self::source::Sources;
use self::timers::Timers;
use super::path::{Leaves, Path, forward_by_ecmp};

/// Byte times in a packet from leaf to leaf.
const CONTROL_SIZE: u32 = 64;

/// A stretch of a flow with at most one change of path. Later ones have higher numbers, and no two flows
/// share a number, so a leaf may forget a flow at any time.
type Epoch = u64;

/// A packet's part in its epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    /// The first, which asks for a reply.
    Request,
    Ordinary,
    /// The last on the old path.
    Tail,
    /// It is on the new path, and must not overtake the tail that was sent at this time.
    Rerouted(Time),
}

/// What the first leaf adds to a packet.
#[derive(Clone, Copy, Debug)]
struct Header {
    epoch: Epoch,
    role: Role,
    sent: Time,
    path: Path,
    /// What is left of the path.
    rest: Path,
}

/// What the last leaf tells the first.
#[derive(Clone, Copy, Debug)]
enum Control {
    /// The request of this epoch has arrived.
    Reply(Epoch),
    /// Its tail has.
    Clear(Epoch),
    /// A packet on this path had an ECN mark.
    Notify(Path),
}

/// A flow's first leaf times a packet in each round trip, and changes the path if the reply is late. The last
/// leaf holds packets from the new path until the old one is empty, so the host gets them in order.
#[derive(Debug)]
pub struct ConWeave {
    sources: Sources,
    destinations: Destinations,
    headers: Tags<Header>,
    controls: Tags<Control>,
}

impl ConWeave {
    /// With timers that suit this network.
    pub fn new(setup: &Setup) -> Self {
        let timers = Timers::new(setup);
        Self {
            sources: Sources::new(timers),
            destinations: Destinations::new(timers),
            headers: Tags::default(),
            controls: Tags::default(),
        }
    }

    fn leave(&mut self, switch: &mut Switch<'_>, packet: Packet) {
        let header = *self.headers.of(&packet);
        if !self.destinations.deliver(switch, packet, &header) {
            return;
        }
        let answer = match header.role {
            Role::Request => Some(Control::Reply(header.epoch)),
            Role::Tail => Some(Control::Clear(header.epoch)),
            Role::Ordinary | Role::Rerouted(_) => None,
        };
        for control in packet.is_marked().then_some(Control::Notify(header.path)).into_iter().chain(answer) {
            let carrier = switch.control(&packet, CONTROL_SIZE);
            self.controls.set(&carrier, control);
            forward_by_ecmp(switch, carrier);
        }
    }
}

impl Routing for ConWeave {
    fn route(&mut self, switch: &mut Switch<'_>, packet: Packet) {
        match Leaves::of(switch, &packet) {
            Some(leaves) if packet.is_control() && switch.id() == leaves.last => {
                self.sources.hear(switch.now(), &packet, leaves.reversed(), *self.controls.of(&packet));
                switch.consume(packet);
            }
            Some(leaves) if !packet.is_urgent() => {
                if switch.id() == leaves.last {
                    return self.leave(switch, packet);
                } else if switch.id() == leaves.first {
                    self.headers.set(&packet, self.sources.stamp(switch, &packet, leaves));
                }
                let port = self.headers.of(&packet).rest.step(switch, &packet);
                switch.forward(packet, port);
            }
            _ => forward_by_ecmp(switch, packet),
        }
    }

    fn timer(&mut self, switch: &mut Switch<'_>, epoch: Epoch) {
        self.destinations.timer(switch, epoch);
    }
}
