//! How the switches are built and configured.

use crate::Rate;

/// The output queues of the switches, in bytes, for a 100 Gb/s port. A slower port has them scaled down
/// with its rate, to a quarter at least. [`Switches`] can change both rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Queues {
    /// A frame that does not fit in this is dropped.
    pub capacity: usize,
    /// Frames that meet this much are marked with probability zero,
    pub mark_from: usize,
    /// rising to one for this much.
    pub mark_all: usize,
}

impl Default for Queues {
    fn default() -> Self {
        Self { capacity: 500_000, mark_from: 25_000, mark_all: 100_000 }
    }
}

impl Queues {
    /// All three limits times `scale`.
    pub fn scaled(self, scale: f64) -> Self {
        let scaled = |bytes: usize| (bytes as f64 * scale) as usize;
        Self {
            capacity: scaled(self.capacity),
            mark_from: scaled(self.mark_from),
            mark_all: scaled(self.mark_all),
        }
    }
}

/// What the switches do beyond their [`Queues`]. The default is the switch of `plait run`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Switches {
    /// The rate at which a port has its [`Queues`] in full. `None` gives every port the same.
    pub full_rate: Option<Rate>,
    /// Each switch shares this many bytes among its ports, in place of [`Queues::capacity`].
    /// A queue may then grow while it is shorter than what is left free.
    pub shared_buffer: Option<u64>,
    /// The probability of a mark just below [`Queues::mark_all`]. Above it, every frame is marked.
    pub mark_ramp: f64,
    /// A frame is marked by the queue that it leaves behind, not by the one that it finds.
    pub mark_on_departure: bool,
    /// Half the time, a full queue gives up its newest frame for the one that arrives. This keeps flows
    /// that are in step from losing every time.
    pub evict: bool,
    /// Priority flow control: pause the sender of data rather than drop it. Without a `shared_buffer`,
    /// a switch shares the capacities of its queues.
    pub pfc: bool,
    /// Data that does not fit loses its payload, and goes on with the feedback.
    pub trim: bool,
    /// Links have credits, as InfiniBand's do, in place of PFC. [`Queues::capacity`] is then the buffer of each
    /// ingress, and a port takes its ingresses in turn.
    pub credits: bool,
    /// With credits: InfiniBand's marking, in place of ECN.
    pub fecn: Option<Fecn>,
}

/// When an InfiniBand switch marks a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fecn {
    /// `Threshold`: a port is congested once it has over 16 less this many sixteenths of an ingress's buffer
    /// waiting, and until it has a quarter of that. So 15 is the most aggressive. With 0 it never is.
    pub threshold: u8,
    /// `Marking_Rate`: the mean number of packets that a congested port lets pass between two marks.
    pub marking_rate: u32,
    /// `Packet_Size`: packets of fewer credits, of 64 bytes, are not marked.
    pub packet_size: u32,
    /// `Victim_Mask`: with bit `n`, each switch's `n`th port from 1 marks even while it lacks credit.
    pub victim_mask: u64,
}

impl Default for Fecn {
    fn default() -> Self {
        Self { threshold: 15, marking_rate: 1, packet_size: 8, victim_mask: 0 }
    }
}

impl Default for Switches {
    fn default() -> Self {
        Self {
            full_rate: Some(Rate::LINE),
            shared_buffer: None,
            mark_ramp: 1.0,
            mark_on_departure: false,
            evict: false,
            pfc: false,
            trim: false,
            credits: false,
            fecn: None,
        }
    }
}

impl Switches {
    pub(super) fn limits(&self, queues: Queues, rate: Rate) -> Queues {
        let scale = self.full_rate.map_or(1.0, |full| (rate.as_gbps() / full.as_gbps()).clamp(0.25, 1.0));
        let limits = queues.scaled(scale);
        Queues { capacity: self.shared_buffer.map_or(limits.capacity, |bytes| bytes as usize), ..limits }
    }
}

/// The sizes of frames, in byte times on a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Framing {
    /// The payload of a full packet.
    pub mtu: u32,
    /// What a data packet has beyond its payload. A probe or a trimmed packet is this long.
    pub header: u32,
    /// The whole of an acknowledgement.
    pub feedback: u32,
}

impl Framing {
    /// plait's own frames, with preamble, gap and FCS.
    pub const PLAIT: Self = {
        let header = plait_wire::DATA_OVERHEAD as u32;
        Self { mtu: plait_wire::Mtu::MAX.bytes(), header, feedback: header }
    };

    /// A full data packet.
    pub const fn full(&self) -> u32 {
        self.mtu + self.header
    }
}
