//! A network for hosts that are simulated elsewhere, and hand over frames with any content.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::switching::{Fabric, News, Scar};
use crate::{Framing, Kind, LinkStats, Switches, Tags, Time, Topology};

/// A frame with what the switches read from it. `C` is its content: bytes, or a parsed packet.
#[derive(Clone, Debug)]
pub struct Frame<C> {
    /// The sending host.
    pub source: usize,
    /// The receiving host.
    pub destination: usize,
    /// The UDP source port.
    pub port: u16,
    /// Its kind.
    pub kind: Kind,
    /// Byte times on a link, with preamble, gap and FCS.
    pub size: usize,
    /// The content, which the network never touches.
    pub content: C,
}

/// A frame whose last bit has reached its host. The host applies the marks to the content.
#[derive(Clone, Debug)]
pub struct Delivery<C> {
    /// When.
    pub at: Time,
    /// The frame.
    pub frame: Frame<C>,
    /// A switch set its ECN mark.
    pub marked: bool,
    /// A link flipped a bit: this number, modulo the bits in the frame, says which.
    pub flipped_bit: Option<u32>,
    /// This is the extra copy that a link made.
    pub copy: bool,
}

/// A running network with the default [`Switches`] and ECMP. Hosts time their own transmissions, and take
/// frames as fast as they come. They are numbered from 0, once for each link that they have.
#[derive(Debug)]
pub struct Network<C> {
    fabric: Fabric,
    contents: Tags<Option<C>>,
    flips: Pcg64Mcg,
}

impl<C: Clone> Network<C> {
    /// An idle network. The seed decides the switches' hashes and every fault.
    ///
    /// # Panics
    ///
    /// If the topology is past the simulator's limits.
    pub fn new(topology: &Topology, seed: u64) -> Self {
        let fabric = Fabric::new(topology, Switches::default(), Framing::PLAIT, seed);
        let fabric = fabric.expect("the topology must be within the limits");
        Self { fabric, contents: Tags::default(), flips: Pcg64Mcg::seed_from_u64(!seed) }
    }

    /// Takes a frame whose last bit leaves its host at `at`, which is not in the past.
    pub fn send(&mut self, at: Time, frame: Frame<C>) {
        let Frame { source, destination, port, kind, size, content } = frame;
        let packet = self.fabric.packet(source as u32, destination as u32, port, kind, size as u32);
        self.contents.set(&packet, Some(content));
        self.fabric.send(at, packet);
    }

    /// When something next happens; `None` if the network is empty.
    pub fn next_event(&self) -> Option<Time> {
        self.fabric.next_event()
    }

    /// Runs to the next delivery, or to `until` if that comes first.
    pub fn next_delivery(&mut self, until: Time) -> Option<Delivery<C>> {
        let (at, News::Arrival(packet)) = self.fabric.run(until, &mut None, &())? else {
            unreachable!("this network has neither pauses nor chores");
        };
        let content = self.contents.of(&packet);
        let frame = Frame {
            source: packet.source as usize,
            destination: packet.destination as usize,
            port: packet.port,
            kind: packet.kind,
            size: packet.size as usize,
            content: if packet.has(Scar::Doubled) { content.clone() } else { content.take() }?,
        };
        let flipped_bit = packet.has(Scar::Corrupt).then(|| self.flips.random());
        Some(Delivery { at, frame, marked: packet.is_marked(), flipped_bit, copy: packet.has(Scar::Copy) })
    }

    /// The links between switches, in the order the topology was given them; both directions of each.
    /// For [`Topology::parallel_paths`] these are the paths, from host 0's side first.
    pub fn trunk_stats(&self) -> impl Iterator<Item = [LinkStats; 2]> {
        self.fabric.trunk_stats()
    }

    /// Byte times of data that a link of the topology has carried: from its first node, and towards it.
    pub fn carried(&self, link: usize) -> [u64; 2] {
        [2 * link, 2 * link + 1].map(|port| self.fabric.carried(port))
    }

    /// Data packets that queues and links have dropped.
    pub fn dropped(&self) -> u64 {
        self.fabric.losses().iter().sum()
    }
}
