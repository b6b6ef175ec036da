//! A packet, as the switches see it.

/// What a frame is, as far as the network cares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A data packet.
    Data,
    /// A probe, or anything else that shares the data's queues.
    Probe,
    /// Feedback, which has its own queues and goes first.
    Feedback,
}

/// What can happen to a packet on its way.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Scar {
    Marked = 1,
    Trimmed = 2,
    TrimmedAtLastHop = 4,
    Corrupt = 8,
    /// A link doubled it. The copy is made on delivery, so that it cannot stand in for a lost original.
    Doubled = 16,
    Copy = 32,
    /// A switch made it, and no host will take it.
    Control = 64,
}

/// The headers that a switch reads. What the hosts put in a packet stays with them, under its [`id`].
///
/// [`id`]: Packet::id
#[derive(Clone, Copy, Debug)]
pub struct Packet {
    pub(crate) source: u32,
    pub(crate) destination: u32,
    pub(crate) id: u32,
    pub(crate) size: u32,
    /// The port that it left last.
    pub(crate) via: u32,
    pub(crate) port: u16,
    pub(crate) kind: Kind,
    pub(crate) scars: u8,
}

/// The fields by which a switch tells flows apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FlowKey {
    /// The sending NIC.
    pub source: u32,
    /// The receiving NIC.
    pub destination: u32,
    /// The UDP source port.
    pub port: u16,
}

impl Packet {
    /// A small number that no other packet in the network has. Use it to index what a routing adds to
    /// packets, as a header of its own would carry it.
    pub fn id(&self) -> usize {
        self.id as usize
    }

    /// Its addresses and source port.
    pub fn flow(&self) -> FlowKey {
        FlowKey { source: self.source, destination: self.destination, port: self.port }
    }

    /// Its kind.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Byte times on a link.
    pub fn size(&self) -> u32 {
        self.size
    }

    /// Whether it has an ECN mark.
    pub fn is_marked(&self) -> bool {
        self.has(Scar::Marked)
    }

    /// Whether it comes from [`Switch::control`](crate::Switch::control).
    pub fn is_control(&self) -> bool {
        self.has(Scar::Control)
    }

    /// Whether it takes the queue that goes first, as feedback and trimmed packets do.
    pub fn is_urgent(&self) -> bool {
        (self.kind == Kind::Feedback) | self.has(Scar::Trimmed)
    }

    /// Whether it is data that still has its payload.
    pub(crate) fn has_payload(&self) -> bool {
        (self.kind == Kind::Data) & !self.has(Scar::Trimmed)
    }

    pub(crate) fn has(&self, scar: Scar) -> bool {
        self.scars & scar as u8 != 0
    }

    pub(crate) fn add(&mut self, scar: Scar) {
        self.scars |= scar as u8;
    }

    pub(crate) fn remove(&mut self, scar: Scar) {
        self.scars &= !(scar as u8);
    }
}

/// Something kept for each packet in the network, under its [`Packet::id`].
#[derive(Clone, Debug)]
pub struct Tags<T>(Vec<T>);

impl<T> Default for Tags<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Clone> Tags<T> {
    pub(crate) fn all(&self) -> &[T] {
        &self.0
    }

    /// Tags a packet.
    #[inline]
    pub fn set(&mut self, packet: &Packet, tag: T) {
        match self.0.get_mut(packet.id()) {
            Some(place) => *place = tag,
            None => self.0.resize(packet.id() + 1, tag),
        }
    }

    /// The tag of a packet.
    ///
    /// # Panics
    ///
    /// It may, if the packet was never tagged.
    #[inline]
    pub fn of(&mut self, packet: &Packet) -> &mut T {
        &mut self.0[packet.id()]
    }
}
