//! Ultra Ethernet's reliable unordered delivery under NSCC, as the consortium's htsim simulates it.
//!
//! Packets are sprayed over 64 entropy values. The window follows ECN marks and queueing delay together.
//! A trimmed packet is resent on its NACK. Where packets can vanish, SLEEK finds them from how many the
//! receiver holds out of order, and with probes.
//!
//! It departs from htsim only where that would stop or stall:
//! - a timeout counts against the path that the packet took, and doubles while resent packets time out;
//! - a timeout during SLEEK's recovery resends its packet, and one before any answer starts the probes;
//! - without trimming, REPS freezes only on a timeout that queueing does not explain.

mod paths;
mod receiver;
mod scoreboard;
mod sender;
mod sleek;
mod window;

use plait_fabric::sim::{Context, Incoming, Outgoing, Setup, Transport};
use plait_fabric::{Error, Queues};

use self::receiver::Receiver;
use self::sender::Sender;
use crate::has_lossy_link;

/// How the sender chooses each packet's entropy value, which is its UDP source port.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum PathChoice {
    /// A value that came back unmarked, or else the next that has no penalty. This is htsim's default.
    #[default]
    Mixed,
    /// One of the last eight values that came back unmarked, or else a random one.
    Reps,
}

/// NSCC's settings. The default suits the default switches, which drop.
#[derive(Clone, Debug)]
pub struct Options {
    paths: PathChoice,
    bitmap: Option<u32>,
    trims: bool,
    uses_sleek: bool,
    /// The most bytes that a switch's queue holds.
    queue: u64,
}

impl Default for Options {
    fn default() -> Self {
        let queue = Queues::default().capacity as u64;
        Self { paths: PathChoice::Mixed, bitmap: None, trims: false, uses_sleek: true, queue }
    }
}

impl Options {
    /// For these switches and links. The target delay depends on trimming and the timeout on the queues,
    /// and SLEEK is on if a packet can vanish.
    pub fn new(setup: &Setup) -> Self {
        let switches = setup.switches;
        Self {
            trims: switches.trim,
            uses_sleek: !(switches.trim || switches.pfc) || has_lossy_link(setup),
            queue: switches.shared_buffer.map_or(setup.topology.queues.capacity as u64, |bytes| bytes / 2),
            ..Self::default()
        }
    }

    /// With this choice of paths.
    #[must_use]
    pub fn with_paths(self, paths: PathChoice) -> Self {
        Self { paths, ..self }
    }

    /// With a receiver that tracks this many packets. The sender knows, and waits rather than overrun it.
    /// There is no bound otherwise.
    pub fn with_bitmap(self, packets: u32) -> Result<Self, Error> {
        if packets == 0 {
            return Err(Error::Setting("NSCC's bitmap must hold at least one packet".to_owned()));
        }
        Ok(Self { bitmap: Some(packets), ..self })
    }
}

/// What NSCC's packets carry.
#[derive(Clone, Copy, Debug)]
pub struct Header(Message);

#[derive(Clone, Copy, Debug)]
enum Message {
    Request(Request),
    Ack(Ack),
    Nack(Nack),
}

#[derive(Clone, Copy, Debug)]
enum Request {
    Data {
        psn: u64,
        is_resend: bool,
        wants_ack: bool,
    },
    /// SLEEK's, with its serial number.
    Probe(u64),
    /// Asks for an acknowledgement, when a timeout finds the window shut.
    ReadyToSend,
}

#[derive(Clone, Copy, Debug)]
struct Ack {
    /// The packet that caused it, and how that travelled.
    cause: Request,
    entropy: u16,
    is_marked: bool,
    /// The first packet that is missing, and how many later ones have come.
    cumulative: u64,
    out_of_order: u64,
    /// One bit for each packet from `sack_base` on.
    sack_base: u64,
    sack: u64,
    /// The size of all the distinct packets that have come.
    received_bytes: u64,
}

/// The answer to a trimmed packet.
#[derive(Clone, Copy, Debug)]
struct Nack {
    psn: u64,
    entropy: u16,
    is_marked: bool,
    at_last_hop: bool,
}

/// The Ultra Ethernet transport.
#[derive(Debug)]
pub struct Nscc {
    sender: Sender,
    receiver: Receiver,
}

impl Transport for Nscc {
    type Shared = Options;
    type Header = Header;

    fn open(context: &mut Context<'_, Self>) -> Self {
        Self { sender: Sender::new(context), receiver: Receiver::default() }
    }

    fn turn(&mut self, context: &mut Context<'_, Self>) -> Option<Outgoing<Header>> {
        let (request, entropy) = self.sender.turn(context)?;
        let header = Header(Message::Request(request));
        Some(match request {
            Request::Data { psn, .. } => context.data(psn, entropy, header),
            Request::Probe(_) | Request::ReadyToSend => context.probe(entropy, header),
        })
    }

    fn receive(&mut self, context: &mut Context<'_, Self>, packet: &Incoming<Header>) {
        if let Header(Message::Request(request)) = packet.header
            && let Some(answer) = self.receiver.receive(context, request, packet)
        {
            context.answer(packet.port, Header(answer));
        }
    }

    fn feedback(&mut self, context: &mut Context<'_, Self>, Header(message): &Header) {
        match message {
            Message::Ack(ack) => self.sender.ack(context, ack),
            Message::Nack(nack) => self.sender.nack(context, nack),
            Message::Request(_) => {}
        }
    }

    fn timer(&mut self, context: &mut Context<'_, Self>) {
        self.sender.timer(context);
    }
}
