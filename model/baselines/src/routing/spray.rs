//! Packet spraying.

use plait_fabric::{Packet, Routing, Switch};
use rand::Rng;

use super::path::forward_by_ecmp;

/// Every switch sends each packet to a random port.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spray;

impl Routing for Spray {
    fn route(&mut self, switch: &mut Switch<'_>, packet: Packet) {
        let count = switch.choices(&packet).len();
        if count == 1 || packet.is_urgent() {
            return forward_by_ecmp(switch, packet);
        }
        let choice = switch.rng().random_range(0..count);
        switch.forward(packet, switch.choices(&packet)[choice]);
    }
}
