//! The network between the NICs, carrying real bytes.

use std::collections::VecDeque;
use std::net::Ipv4Addr;

use plait_fabric::{Delivery, Frame, Kind, Link, LinkStats, Network, Time, Topology};
use plait_wire::{Address, FrameError, Headers, LINE_OVERHEAD, RoceFrame, Vlan, mark_congestion};

use crate::census::{self, Repeats};
use crate::record::Pcap;
use crate::trace::Tap;
use crate::{Captured, Failure, Fault, Trace};

/// The address of a NIC: locally administered, and from a range kept for documentation.
pub(crate) fn address(nic: usize) -> Address {
    let host = nic as u8 + 1;
    Address { mac: [0x02, 0x70, 0x6c, 0x61, 0x69, host], ip: Ipv4Addr::new(192, 0, 2, host) }
}

/// What the network has carried, in both directions. It is counted from the frames, not by the engines.
/// Data packets are those of WRITEs and SENDs, the responses to READs, and the requests of atomics.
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
    /// Frames must be addressed to the other of two NICs. Either way, that is where they go. With more NICs
    /// they go by their address.
    pub is_guarded: bool,
    /// Frames are kept here while it is `Some`.
    pub kept: Option<Vec<Captured>>,
    pub tap: Option<Tap>,
    nics: usize,
    network: Network<Vec<u8>>,
    /// Frames whose last bit has not left yet, in the order in which it will.
    leaving: VecDeque<(Captured, Headers)>,
    /// Nothing leaves or arrives before this.
    next_event: Option<Time>,
    stats: WireStats,
    repeats: Repeats,
    pub seed: u64,
}

impl Wire {
    pub fn new(nics: usize, paths: &[Link], seed: u64, pcap: Option<Pcap>) -> Self {
        let network = Network::new(&Topology::mesh(nics, paths), seed);
        let (leaving, stats) = (VecDeque::new(), WireStats::default());
        Self {
            pcap,
            nics,
            is_guarded: nics == 2,
            kept: None,
            tap: None,
            network,
            leaving,
            next_event: None,
            stats,
            repeats: Repeats::default(),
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
        self.network = Network::new(&Topology::mesh(self.nics, &paths), self.seed);
    }

    /// Takes a frame from a MAC. An engine sends only well-formed frames, and only to the other NIC.
    pub fn send(&mut self, frame: Captured) -> Result<(), Fault> {
        let destination = self.is_guarded.then(|| address(1 - frame.nic));
        let (headers, _) = parse(&frame.bytes, destination, Vlan::of(&frame.bytes)).map_err(|cause| {
            Fault::Port(format!("sent a bad frame, {cause}: {:02x?}", head(&frame.bytes)))
        })?;
        self.next_event = Some(self.next_event.map_or(frame.at, |next| next.min(frame.at)));
        let place = self.leaving.partition_point(|(other, _)| other.at <= frame.at);
        self.leaving.insert(place, (frame, headers));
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
            self.leaving.pop_front().map_or(Ok(()), |(frame, headers)| self.depart(frame, &headers))?;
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

    fn depart(&mut self, frame: Captured, headers: &Headers) -> Result<(), Failure> {
        self.pcap.as_mut().map_or(Ok(()), |pcap| pcap.write(&frame))?;
        if let Some(kept) = &mut self.kept {
            kept.push(frame.clone());
        }
        if let Some(tap) = &mut self.tap {
            tap.depart(frame.nic, headers);
        }
        let kind = census::kind(headers);
        if kind == Kind::Data {
            let is_repeat = self.repeats.note(frame.nic, headers);
            self.stats.data_packets += u64::from(!is_repeat);
            self.stats.retransmits += u64::from(is_repeat);
        }
        let Captured { at, nic: source, bytes: content } = frame;
        let (port, size) = (headers.stamp.port, content.len() + LINE_OVERHEAD);
        let destination = match self.nics {
            2 => Some(1 - source),
            nics => (0..nics).find(|&nic| content.starts_with(&address(nic).mac)),
        };
        if let Some(destination) = destination {
            self.network.send(at, Frame { source, destination, port, kind, size, content });
        }
        Ok(())
    }

    /// Applies what the network did to a frame.
    fn arrive(&mut self, Delivery { frame, marked, flipped_bit, copy, .. }: Delivery<Vec<u8>>) -> Vec<u8> {
        let (vlan, mut bytes) = (Vlan::of(&frame.content), frame.content);
        if marked {
            mark_congestion(&mut bytes);
        }
        if let Some(bit) = flipped_bit.map(|bit| bit as usize % (8 * bytes.len())) {
            bytes[bit / 8] ^= 1 << (bit % 8);
        }
        // The ICRC leaves out the fields that switches rewrite, so a flip there does no harm.
        let parsed = || parse(&bytes, Some(address(frame.destination)), vlan);
        let is_usable = flipped_bit.is_none() || parsed().is_ok();
        self.stats.dropped += u64::from(frame.kind == Kind::Data && !is_usable && !copy);
        self.stats.copies += u64::from(frame.kind == Kind::Data && is_usable && copy);
        if let Some(tap) = self.tap.as_mut().filter(|_| frame.kind == Kind::Data)
            && let Ok((headers, payload)) = parsed()
        {
            tap.arrive(frame.destination, &headers, payload.len());
        }
        bytes
    }
}

fn parse(frame: &[u8], to: Option<Address>, vlan: Option<Vlan>) -> Result<(Headers, &[u8]), FrameError> {
    Headers::parse(&RoceFrame::check_on(frame, to, vlan)?)
}

/// Enough of a frame to show all its headers.
fn head(frame: &[u8]) -> &[u8] {
    &frame[..frame.len().min(96)]
}
