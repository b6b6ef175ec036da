//! What the sender knows about each packet that it has sent.

use std::collections::{BTreeSet, VecDeque};

use plait_fabric::Time;
use plait_fabric::sim::FlowInfo;

use super::Ack;

/// A packet's last transmission.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sent {
    pub at: Time,
    pub entropy: u16,
    pub resends: u8,
    state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    InFlight,
    Lost,
    Acknowledged,
}

#[derive(Debug)]
pub(super) struct Scoreboard {
    flow: FlowInfo,
    /// The receiver's first missing packet, and every packet from there on.
    oldest: u64,
    packets: VecDeque<Sent>,
    /// Transmissions in the order of their time. Those at the front that are settled are dropped lazily.
    order: VecDeque<(u64, Time)>,
    lost: BTreeSet<u64>,
    /// The bytes sent and not thought lost, and those that the receiver has counted.
    sent_bytes: u64,
    received_bytes: u64,
}

impl Scoreboard {
    pub fn new(flow: FlowInfo) -> Self {
        let (packets, order, lost) = Default::default();
        Self { flow, oldest: 0, packets, order, lost, sent_bytes: 0, received_bytes: 0 }
    }

    pub fn oldest(&self) -> u64 {
        self.oldest
    }

    /// The first packet that has never been sent.
    pub fn next(&self) -> u64 {
        self.oldest + self.packets.len() as u64
    }

    pub fn first_lost(&self) -> Option<u64> {
        self.lost.first().copied()
    }

    pub fn size(&self, psn: u64) -> u32 {
        self.flow.payload(psn) + self.flow.framing.header
    }

    /// In bytes. It is negative while packets that were thought lost are counted and not yet named.
    pub fn in_flight(&self) -> f64 {
        self.sent_bytes.wrapping_sub(self.received_bytes) as i64 as f64
    }

    /// A packet, if it is in flight.
    pub fn get(&self, psn: u64) -> Option<Sent> {
        let sent = self.packets.get(psn.checked_sub(self.oldest)? as usize)?;
        (sent.state == State::InFlight).then_some(*sent)
    }

    /// The packet that has been in flight longest.
    pub fn earliest(&mut self) -> Option<(u64, Sent)> {
        loop {
            let &(psn, at) = self.order.front()?;
            match self.get(psn).filter(|sent| sent.at == at) {
                Some(sent) => return Some((psn, sent)),
                None => self.order.pop_front(),
            };
        }
    }

    /// Sends the next packet, or one that is lost.
    pub fn send(&mut self, psn: u64, at: Time, entropy: u16) {
        let sent = Sent { at, entropy, resends: 0, state: State::InFlight };
        match self.packets.get_mut((psn - self.oldest) as usize) {
            Some(last) => {
                *last = Sent { resends: last.resends.saturating_add(1), ..sent };
                self.lost.remove(&psn);
            }
            None => self.packets.push_back(sent),
        }
        self.order.push_back((psn, at));
        self.sent_bytes += u64::from(self.size(psn));
    }

    /// Queues a packet to be sent again, if it is in flight.
    pub fn lose(&mut self, psn: u64) {
        if self.get(psn).is_some() {
            self.packets[(psn - self.oldest) as usize].state = State::Lost;
            self.lost.insert(psn);
            self.sent_bytes -= u64::from(self.size(psn));
        }
    }

    /// Returns the bytes that the acknowledgement is the first to report.
    pub fn acknowledge(&mut self, ack: &Ack) -> u64 {
        while self.oldest < ack.cumulative {
            self.settle(self.oldest);
            self.packets.pop_front();
            self.oldest += 1;
        }
        let mut sack = ack.sack;
        while sack != 0 {
            self.settle(ack.sack_base + u64::from(sack.trailing_zeros()));
            sack &= sack - 1;
        }
        let bytes = ack.received_bytes.saturating_sub(self.received_bytes);
        self.received_bytes += bytes;
        bytes
    }

    fn settle(&mut self, psn: u64) {
        let Some(index) = psn.checked_sub(self.oldest) else { return };
        if std::mem::replace(&mut self.packets[index as usize].state, State::Acknowledged) == State::Lost {
            self.lost.remove(&psn);
            self.sent_bytes += u64::from(self.size(psn));
        }
    }
}
