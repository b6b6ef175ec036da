//! LetFlow.

use plait_fabric::sim::Setup;
use plait_fabric::{FlowKey, Packet, Routing, Switch, Tags, Time};

use super::path::{Leaves, Path, forward_by_ecmp};
use super::table::Table;
use crate::stretch::Stretch;

/// The silence that ends a flowlet.
pub(super) const FLOWLET_GAP: Time = Time::from_us(100);

/// A flow's first leaf gives it a new random path after each silence.
#[derive(Debug)]
pub struct LetFlow {
    flowlets: Table<FlowKey, Path>,
    /// What each packet has left of its path.
    paths: Tags<Path>,
}

impl LetFlow {
    /// With a flowlet gap that suits this network.
    pub fn new(setup: &Setup) -> Self {
        Self { flowlets: Table::new(Stretch::for_network(setup).of(FLOWLET_GAP)), paths: Tags::default() }
    }
}

impl Routing for LetFlow {
    fn route(&mut self, switch: &mut Switch<'_>, packet: Packet) {
        let Some(leaves) = Leaves::of(switch, &packet).filter(|_| !packet.is_urgent()) else {
            return forward_by_ecmp(switch, packet);
        };
        if switch.id() == leaves.first {
            let path = self.flowlets.touch(switch.now(), packet.flow(), || Path::random(switch, &packet));
            self.paths.set(&packet, *path);
        }
        let port = self.paths.of(&packet).step(switch, &packet);
        switch.forward(packet, port);
    }
}
