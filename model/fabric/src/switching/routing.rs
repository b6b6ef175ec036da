//! How a switch chooses among its ports: the trait to implement, and what it may see and do.

use rand_pcg::Pcg64Mcg;

use super::{Event, Fabric, Kind, Packet, Scar};
use crate::routes::Peer;
use crate::{Link, Time};

/// A load balancer. One value serves every switch of a network, and tells them apart by [`Switch::id`].
pub trait Routing {
    /// A packet has reached a switch. Give it to [`Switch::forward`] or [`Switch::consume`] exactly once,
    /// now or later.
    fn route(&mut self, switch: &mut Switch<'_>, packet: Packet);

    /// A time given to [`Switch::wake_at`] has come.
    fn timer(&mut self, _switch: &mut Switch<'_>, _token: u64) {}
}

/// One switch at one instant. Ports are numbered across the whole network, from 0 to [`Switch::ports`]:
/// link `n` of the topology has port `2n` at its first node, and `2n + 1` at its second.
#[derive(Debug)]
pub struct Switch<'a> {
    pub(super) fabric: &'a mut Fabric,
    pub(super) id: u32,
    pub(super) at: Time,
}

impl Switch<'_> {
    /// Its number, counting only switches.
    pub fn id(&self) -> u32 {
        self.id
    }

    /// The time, which never goes back.
    pub fn now(&self) -> Time {
        self.fabric.clock
    }

    /// The network's source of randomness.
    pub fn rng(&mut self) -> &mut Pcg64Mcg {
        &mut self.fabric.rng
    }

    /// How many ports the network has.
    pub fn ports(&self) -> usize {
        self.fabric.ports.len()
    }

    /// The switch that a NIC is linked to.
    pub fn switch_of(&self, nic: u32) -> Option<u32> {
        self.fabric.routes.switch_of(nic)
    }

    /// This switch's ports that lie on a shortest route for the packet. There is at least one.
    pub fn choices(&self, packet: &Packet) -> &[u32] {
        self.choices_at(self.id, packet.destination)
    }

    /// The same for any switch and NIC, so that a switch can plan a whole path.
    pub fn choices_at(&self, switch: u32, nic: u32) -> &[u32] {
        self.fabric.routes.choices(switch, nic)
    }

    /// The switch that a port leads to; `None` if it leads to a NIC.
    pub fn next_switch(&self, port: u32) -> Option<u32> {
        match self.fabric.routes.peers[port as usize] {
            Peer::Switch(switch) => Some(switch),
            Peer::Nic(_) => None,
        }
    }

    /// The link that a port sends on.
    pub fn link(&self, port: u32) -> &Link {
        &self.fabric.profile(port).link
    }

    /// Bytes of data that wait at a port.
    pub fn queued(&self, port: u32) -> u32 {
        self.fabric.ports[port as usize].queue.bytes
    }

    /// The port that ECMP chooses.
    pub fn ecmp(&self, packet: &Packet) -> u32 {
        self.fabric.hashed(self.id, packet, self.choices(packet))
    }

    /// Queues a packet at one of this switch's ports.
    pub fn forward(&mut self, packet: Packet, port: u32) {
        debug_assert_eq!(self.fabric.routes.peers[port as usize ^ 1], Peer::Switch(self.id));
        self.fabric.enqueue(self.at, self.id, port, packet);
    }

    /// Takes a packet out of the network.
    pub fn consume(&mut self, packet: Packet) {
        self.fabric.discard(self.at, &packet);
    }

    /// Says that data will be forwarded later. Where links have lanes, it fills its ingress's buffer meanwhile.
    pub fn hold(&mut self, packet: &Packet) {
        self.fabric.hold(self.at, packet);
    }

    /// Makes a packet that travels as feedback towards the source of `about`, for a switch on the way to
    /// consume. It has yet to be forwarded.
    pub fn control(&mut self, about: &Packet, size: u32) -> Packet {
        let mut packet =
            self.fabric.packet(about.destination, about.source, about.port, Kind::Feedback, size);
        packet.add(Scar::Control);
        packet
    }

    /// Asks for a call of [`Routing::timer`] on this switch. It cannot be cancelled.
    pub fn wake_at(&mut self, at: Time, token: u64) {
        self.fabric.agenda.push(at.max(self.now()), Event::Timer { switch: self.id, token });
    }
}
