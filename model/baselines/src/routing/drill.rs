//! DRILL(2, 1).

use plait_fabric::{Packet, Routing, Switch, Time};
use rand::Rng;

use super::path::forward_by_ecmp;
use super::table::Table;

/// How long a switch remembers its last choice for a destination that has had no traffic since.
const MEMORY: Time = Time::from_us(10_000);

/// Every switch sends each packet to the shortest of three queues: two drawn at random, and the one that
/// it chose last for that destination.
#[derive(Debug)]
pub struct Drill {
    /// By switch and destination NIC.
    winners: Table<(u32, u32), u32>,
}

impl Default for Drill {
    fn default() -> Self {
        Self { winners: Table::new(MEMORY) }
    }
}

impl Routing for Drill {
    fn route(&mut self, switch: &mut Switch<'_>, packet: Packet) {
        let count = switch.choices(&packet).len();
        if count == 1 || packet.is_urgent() {
            return forward_by_ecmp(switch, packet);
        }
        let first = switch.rng().random_range(0..count);
        let second = (first + switch.rng().random_range(1..count)) % count;
        let samples = [first, second].map(|choice| switch.choices(&packet)[choice]);
        let winner =
            self.winners.touch(switch.now(), (switch.id(), packet.flow().destination), || samples[0]);
        for port in samples {
            if switch.queued(port) < switch.queued(*winner) {
                *winner = port;
            }
        }
        switch.forward(packet, *winner);
    }
}
