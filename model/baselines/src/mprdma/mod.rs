//! MP-RDMA (Lu et al., NSDI 2018): one window, clocked over many paths by the acknowledgements.
//!
//! A path is a UDP source port. Each acknowledgement releases the next packet on the path that it came by,
//! unless that path has fallen more than Delta packets behind. The only fast sign of loss is that the
//! receiver's bitmap overflows.
//!
//! Where the paper is silent, the choice favours it:
//! - the bitmap slides with each packet, not with each message;
//! - the sender remembers which packets were acknowledged, and does not resend those;
//! - a NACK clocks out a packet, and restarts recovery only if it is about a packet sent since that began;
//! - early retransmission takes only packets that are overdue;
//! - the window does not grow while the host's link holds the flow back;
//! - on a lossless network, the timeout is too long for a pause to set it off.

mod sender;

use plait_fabric::Error;
use plait_fabric::sim::{Context, FlowInfo, Incoming, Outgoing, Setup, Transport};

use self::sender::Sender;
use crate::arrivals::Arrivals;
use crate::has_lossy_link;

/// MP-RDMA's settings. The default is the paper's: a bitmap of 64 packets, and a Delta of 32.
#[derive(Clone, Debug)]
pub struct Options {
    /// `None` scales it to the network.
    bitmap: Option<u32>,
    prunes: bool,
    is_lossless: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { bitmap: Some(Self::PAPER_BITMAP), prunes: true, is_lossless: false }
    }
}

impl Options {
    const PAPER_BITMAP: u32 = 64;

    /// The paper's settings, with the timeout that suits these switches and links.
    pub fn new(setup: &Setup) -> Self {
        Self { is_lossless: setup.switches.pfc && !has_lossy_link(setup), ..Self::default() }
    }

    /// With a bitmap of this many packets, and a Delta of half as many.
    pub fn with_bitmap(self, packets: u32) -> Result<Self, Error> {
        if packets == 0 {
            return Err(Error::Setting("MP-RDMA's bitmap must hold at least one packet".to_owned()));
        }
        Ok(Self { bitmap: Some(packets), ..self })
    }

    /// With a bitmap that holds the network's bandwidth-delay product, as the paper's did on its testbed:
    /// the next power of two, and at least 64. Delta is half of it.
    #[must_use]
    pub fn with_scaled_bitmap(self) -> Self {
        Self { bitmap: None, ..self }
    }

    /// With slow paths left in use, as in the paper's ablation.
    #[must_use]
    pub fn without_pruning(self) -> Self {
        Self { prunes: false, ..self }
    }

    fn bitmap(&self, flow: &FlowInfo) -> u64 {
        let scaled = || bandwidth_delay(flow).next_power_of_two().max(Self::PAPER_BITMAP.into());
        self.bitmap.map_or_else(scaled, u64::from)
    }
}

/// The network's bandwidth-delay product, in packets.
fn bandwidth_delay(flow: &FlowInfo) -> u64 {
    (flow.network_rtt + flow.host_delay).0.div_ceil(flow.rate.time_for(flow.framing.full() as usize).0)
}

/// What MP-RDMA's packets carry. An answer repeats the header of its packet.
#[derive(Clone, Copy, Debug, Default)]
pub struct Header {
    psn: u64,
    /// The first packet that the receiver lacks.
    cumulative: u64,
    /// How many times the sender had entered recovery.
    round: u32,
    path: u16,
    is_resend: bool,
    is_marked: bool,
    is_nack: bool,
}

/// The MP-RDMA transport.
#[derive(Debug)]
pub struct MpRdma {
    sender: Sender,
    arrivals: Arrivals,
    bitmap: u64,
}

impl Transport for MpRdma {
    type Shared = Options;
    type Header = Header;

    fn open(context: &mut Context<'_, Self>) -> Self {
        let bitmap = context.shared.bitmap(context.flow());
        let delta = if context.shared.prunes { bitmap.div_ceil(2) } else { u64::MAX };
        Self { sender: Sender::new(context, delta), arrivals: Arrivals::default(), bitmap }
    }

    fn turn(&mut self, context: &mut Context<'_, Self>) -> Option<Outgoing<Header>> {
        let header = self.sender.turn(context)?;
        Some(context.data(header.psn, header.path, header))
    }

    fn receive(&mut self, context: &mut Context<'_, Self>, packet: &Incoming<Header>) {
        if packet.trimmed {
            return;
        }
        let is_nack = packet.header.psn >= self.arrivals.cumulative() + self.bitmap;
        if is_nack {
            context.count_overflow();
        } else if self.arrivals.insert(packet.header.psn) {
            context.place();
        }
        let cumulative = self.arrivals.cumulative();
        context
            .answer(packet.port, Header { cumulative, is_marked: packet.marked, is_nack, ..packet.header });
    }

    fn feedback(&mut self, context: &mut Context<'_, Self>, header: &Header) {
        self.sender.feedback(context, header);
    }

    fn timer(&mut self, context: &mut Context<'_, Self>) {
        self.sender.timer(context);
    }
}
