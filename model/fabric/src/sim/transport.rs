//! The trait that a transport implements, and what it may see and do.

use rand_pcg::Pcg64Mcg;

use super::ledger::Ledger;
use super::{Fate, Totals};
use crate::{Framing, Rate, Time};

/// Both ends of one flow. The simulator makes one when the flow starts and drops it when the flow ends.
///
/// The two ends must learn of each other only through packets. The simulator counts retransmissions
/// itself, and checks that each packet is placed exactly once before the sender finishes.
pub trait Transport: Sized {
    /// Settings, and anything else that all flows share.
    type Shared;
    /// What its packets carry, in both directions.
    type Header: Copy;

    /// The flow starts. It has asked for a turn already.
    fn open(context: &mut Context<'_, Self>) -> Self;

    /// The sender's link is free: send one packet, or none. Flows take turns, so ask again to send more.
    fn turn(&mut self, context: &mut Context<'_, Self>) -> Option<Outgoing<Self::Header>>;

    /// Data or a probe has reached the receiver.
    fn receive(&mut self, context: &mut Context<'_, Self>, packet: &Incoming<Self::Header>);

    /// An answer has reached the sender.
    fn feedback(&mut self, context: &mut Context<'_, Self>, header: &Self::Header);

    /// The time given to [`Context::wake_at`] has come.
    fn timer(&mut self, context: &mut Context<'_, Self>);

    /// A packet leaves a NIC this long after its turn, or after the arrival of the packet that it answers.
    fn held(_header: &mut Self::Header, _time: Time) {}
}

/// What a transport is told about its flow.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct FlowInfo {
    /// Its place in the workload.
    pub index: u32,
    /// Bytes of payload.
    pub size: u64,
    /// How many packets that takes; at least one.
    pub packets: u64,
    /// The sizes of its frames.
    pub framing: Framing,
    /// The rate of the sender's link.
    pub rate: Rate,
    /// The round trip of a full packet and its answer on the fastest route, in an idle network.
    pub base_rtt: Time,
    /// The same between the two hosts that are farthest apart.
    pub network_rtt: Time,
    /// What the two hosts add to each round trip.
    pub host_delay: Time,
    /// A UDP source port for a transport that keeps to one. Each host counts them from 10,000.
    pub port: u16,
}

impl FlowInfo {
    /// The payload of a packet, counted from 0.
    pub fn payload(&self, number: u64) -> u32 {
        let mtu = u64::from(self.framing.mtu);
        self.size.saturating_sub(number * mtu).min(mtu) as u32
    }
}

/// A packet for the receiver. [`Context::data`] and [`Context::probe`] make them.
#[derive(Clone, Copy, Debug)]
pub struct Outgoing<H> {
    pub(crate) number: Option<u64>,
    pub(crate) payload: u32,
    pub(crate) size: u32,
    pub(crate) port: u16,
    pub(crate) header: H,
}

/// A packet at the receiver.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Incoming<H> {
    /// Which packet of the flow it is; `None` for a probe.
    pub number: Option<u64>,
    /// Its UDP source port.
    pub port: u16,
    /// A switch set its ECN mark.
    pub marked: bool,
    /// A switch cut off its payload.
    pub trimmed: bool,
    /// That switch was the receiver's own.
    pub trimmed_at_last_hop: bool,
    /// What the sender put in it.
    pub header: H,
}

/// What the simulator keeps about a flow in progress, and what its transport has asked for.
#[derive(Debug)]
pub(super) struct Record {
    pub info: FlowInfo,
    pub ledger: Ledger,
    /// When the transport wants its timer.
    pub deadline: Option<Time>,
    /// It wants a turn: an urgent one, and an ordinary one.
    pub wants: [bool; 2],
    pub fate: Fate,
}

/// A transport's view of the simulation, during one call.
pub struct Context<'a, T: Transport> {
    /// What all flows share.
    pub shared: &'a mut T::Shared,
    /// The hosts' source of randomness.
    pub rng: &'a mut Pcg64Mcg,
    pub(super) now: Time,
    pub(super) record: &'a mut Record,
    pub(super) totals: &'a mut Totals,
    /// The number and payload of the packet being received, until it is placed.
    pub(super) arrival: Option<(u64, u32)>,
    pub(super) answers: &'a mut Vec<(u16, T::Header)>,
}

impl<T: Transport> Context<'_, T> {
    /// The time, which never goes back.
    pub fn now(&self) -> Time {
        self.now
    }

    /// The flow.
    pub fn flow(&self) -> &FlowInfo {
        &self.record.info
    }

    /// Asks for a call of [`Transport::turn`], unless one is due already.
    pub fn want_turn(&mut self) {
        self.record.wants[1] = true;
    }

    /// Asks for a turn ahead of the host's ordinary ones.
    pub fn want_urgent_turn(&mut self) {
        self.record.wants[0] = true;
    }

    /// Asks for a call of [`Transport::timer`], or for none. This replaces the last such wish, and is cheap.
    pub fn wake_at(&mut self, at: Option<Time>) {
        self.record.deadline = at;
    }

    /// A data packet, counted from 0, from this UDP source port.
    pub fn data(&self, number: u64, port: u16, header: T::Header) -> Outgoing<T::Header> {
        let payload = self.flow().payload(number);
        Outgoing { number: Some(number), payload, size: payload + self.flow().framing.header, port, header }
    }

    /// A packet with no payload that queues with the data.
    pub fn probe(&self, port: u16, header: T::Header) -> Outgoing<T::Header> {
        Outgoing { number: None, payload: 0, size: self.flow().framing.header, port, header }
    }

    /// Sends feedback from the receiver, ahead of its host's data.
    pub fn answer(&mut self, port: u16, header: T::Header) {
        self.answers.push((port, header));
    }

    /// The receiver writes the payload of the packet that it is receiving to memory.
    pub fn place(&mut self) {
        match self.arrival.take().filter(|&(number, _)| !self.record.ledger.holds(number)) {
            Some((number, payload)) => {
                self.record.ledger.place(number);
                self.totals.placed_packets += 1;
                self.totals.placed_bytes += u64::from(payload);
            }
            None => self.record.fate = Fate::Wrong,
        }
    }

    /// The receiver drops that packet for being beyond its bitmap.
    pub fn count_overflow(&mut self) {
        self.totals.bitmap_overflows += 1;
    }

    /// The sender's retransmission timeout has expired.
    pub fn count_timeout(&mut self) {
        self.totals.timeouts += 1;
    }

    /// The sender knows that everything has arrived.
    pub fn finish(&mut self) {
        self.end(if self.placed() == self.flow().packets { Fate::Finished } else { Fate::Wrong });
    }

    /// The sender gives up.
    pub fn fail(&mut self) {
        self.end(Fate::Failed);
    }

    /// How many packets are in memory with none missing before them. This is for checks, not for decisions.
    pub(crate) fn placed(&self) -> u64 {
        self.record.ledger.cumulative()
    }

    fn end(&mut self, fate: Fate) {
        if self.record.fate == Fate::Running {
            self.record.fate = fate;
        }
    }
}
