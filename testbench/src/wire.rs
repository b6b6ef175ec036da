//! The network between the two NICs, carrying real bytes.

use std::collections::VecDeque;
use std::net::Ipv4Addr;

use plait_fabric::{Delivery, Frame, Kind, Link, LinkStats, Network, Time, Topology};
use plait_wire::{Address, Body, FrameError, LINE_OVERHEAD, Packet, RoceFrame, mark_congestion};

use crate::capture::Pcap;
use crate::trace::Tap;
use crate::{Captured, Failure, Fault, Trace};

/// The address of NIC 0 or 1: locally administered, and from a range kept for documentation.
pub(crate) fn address(nic: usize) -> Address {
    let host = nic as u8 + 1;
    Address { mac: [0x02, 0x70, 0x6c, 0x61, 0x69, host], ip: Ipv4Addr::new(192, 0, 2, host) }
}

/// What the network has carried, in both directions. It is counted from the frames, not by the engines.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WireStats {
    /// Data packets sent for the first time.
    pub data_packets: u64,
    /// Data packets sent again.
    pub retransmits: u64,
    /// Data packets lost, dropped by a queue, or corrupted beyond use.
    pub dropped: u64,
    /// Usable copies of data packets that the network made itself.
    pub copies: u64,
    /// Each path since it was laid, from NIC 0's side first.
    pub paths: Vec<[LinkStats; 2]>,
}

pub(crate) struct Wire {
    pub pcap: Option<Pcap>,
    /// Frames must be addressed to the other NIC. Either way, that is where they go.
    pub is_guarded: bool,
    /// Frames are kept here while it is `Some`.
    pub kept: Option<Vec<Captured>>,
    pub tap: Option<Tap>,
    network: Network<Vec<u8>>,
    /// Frames whose last bit has not left yet, in the order in which it will.
    leaving: VecDeque<(Captured, Packet)>,
    /// Nothing leaves or arrives before this.
    next_event: Option<Time>,
    stats: WireStats,
    seed: u64,
}

impl Wire {
    pub fn new(paths: &[Link], seed: u64, pcap: Option<Pcap>) -> Self {
        let network = Network::new(&Topology::parallel_paths(paths), seed);
        let (leaving, stats) = (VecDeque::new(), WireStats::default());
        Self {
            pcap,
            is_guarded: true,
            kept: None,
            tap: None,
            network,
            leaving,
            next_event: None,
            stats,
            seed,
        }
    }

    /// Replaces the paths, whose failures count from `now`. Frames in the old ones are lost.
    pub fn relay(&mut self, now: Time, paths: &[Link]) {
        let mut paths = paths.to_vec();
        for failure in paths.iter_mut().filter_map(|path| path.faults.fails_at.as_mut()) {
            *failure += now;
        }
        self.stats.dropped += self.network.dropped();
        self.network = Network::new(&Topology::parallel_paths(&paths), self.seed);
    }

    /// Takes a frame from a MAC. An engine sends only well-formed frames, and only to the other NIC.
    pub fn send(&mut self, frame: Captured) -> Result<(), Fault> {
        let packet =
            parse(&frame.bytes, self.is_guarded.then(|| address(1 - frame.nic))).map_err(|cause| {
                Fault::Port(format!("sent a bad frame, {cause}: {:02x?}", head(&frame.bytes)))
            })?;
        self.next_event = Some(self.next_event.map_or(frame.at, |next| next.min(frame.at)));
        let place = self.leaving.partition_point(|(other, _)| other.at <= frame.at);
        self.leaving.insert(place, (frame, packet));
        Ok(())
    }

    #[inline]
    pub fn has_work(&self, now: Time) -> bool {
        self.next_event.is_some_and(|next| next <= now)
    }

    pub fn is_empty(&self) -> bool {
        self.next_event.is_none()
    }

    /// Runs up to `now`, and gives `deliver` each frame that has arrived, with its NIC.
    pub fn advance(&mut self, now: Time, mut deliver: impl FnMut(usize, Vec<u8>)) -> Result<(), Failure> {
        while self.leaving.front().is_some_and(|(frame, _)| frame.at <= now) {
            self.leaving.pop_front().map_or(Ok(()), |(frame, packet)| self.depart(frame, &packet))?;
        }
        while let Some(delivery) = self.network.next_delivery(now) {
            deliver(delivery.frame.destination, self.arrive(delivery));
        }
        self.observe(now);
        let departure = self.leaving.front().map(|(frame, _)| frame.at);
        self.next_event = departure.into_iter().chain(self.network.next_event()).min();
        Ok(())
    }

    pub fn stats(&self) -> WireStats {
        let dropped = self.stats.dropped + self.network.dropped();
        WireStats { dropped, paths: self.network.trunk_stats().collect(), ..self.stats }
    }

    /// Lets the tap take a sample.
    pub fn observe(&mut self, now: Time) {
        if let Some(tap) = &mut self.tap {
            tap.observe(now, |link| self.network.carried(link));
        }
    }

    /// Removes the tap.
    pub fn trace(&mut self, elapsed: Time) -> Option<Trace> {
        Some(self.tap.take()?.finish(elapsed, |link| self.network.carried(link)))
    }

    fn depart(&mut self, frame: Captured, packet: &Packet) -> Result<(), Failure> {
        self.pcap.as_mut().map_or(Ok(()), |pcap| pcap.write(&frame))?;
        if let Some(kept) = &mut self.kept {
            kept.push(frame.clone());
        }
        if let Some(tap) = &mut self.tap {
            tap.depart(frame.nic, packet);
        }
        let kind = match packet.body {
            Body::Write(_) => Kind::Data,
            Body::Probe => Kind::Probe,
            Body::Feedback(_) => Kind::Feedback,
        };
        self.stats.data_packets += u64::from(kind == Kind::Data && !packet.stamp.resend);
        self.stats.retransmits += u64::from(kind == Kind::Data && packet.stamp.resend);
        let Captured { at, nic: source, bytes: content } = frame;
        let (port, size) = (packet.stamp.port, content.len() + LINE_OVERHEAD);
        self.network.send(at, Frame { source, destination: 1 - source, port, kind, size, content });
        Ok(())
    }

    /// Applies what the network did to a frame.
    fn arrive(&mut self, Delivery { frame, marked, flipped_bit, copy, .. }: Delivery<Vec<u8>>) -> Vec<u8> {
        let mut bytes = frame.content;
        if marked {
            mark_congestion(&mut bytes);
        }
        if let Some(bit) = flipped_bit.map(|bit| bit as usize % (8 * bytes.len())) {
            bytes[bit / 8] ^= 1 << (bit % 8);
        }
        // The ICRC leaves out the fields that switches rewrite, so a flip there does no harm.
        let is_usable = flipped_bit.is_none() || parse(&bytes, Some(address(frame.destination))).is_ok();
        self.stats.dropped += u64::from(frame.kind == Kind::Data && !is_usable && !copy);
        self.stats.copies += u64::from(frame.kind == Kind::Data && is_usable && copy);
        if let Some(tap) = self.tap.as_mut().filter(|_| is_usable)
            && let Ok((packet, payload)) =
                RoceFrame::check(&bytes, None).and_then(|frame| Packet::parse(&frame))
        {
            tap.arrive(frame.destination, &packet, payload.len());
        }
        bytes
    }
}

fn parse(frame: &[u8], destination: Option<Address>) -> Result<Packet, FrameError> {
    Packet::parse(&RoceFrame::check(frame, destination)?).map(|(packet, _)| packet)
}

/// Enough of a frame to show all its headers.
fn head(frame: &[u8]) -> &[u8] {
    &frame[..frame.len().min(96)]
}
