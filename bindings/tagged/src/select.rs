//! Choosing a protocol for each call site, from when each side posted and waited.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::{Choices, EAGER_LIMIT, Protocol, Request, Site};

/// A send or a receive that a rank has recorded.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub(crate) request: Request,
    pub(crate) site: Site,
    pub(crate) length: u32,
    pub(crate) posted: Duration,
    /// When it was first tested.
    pub(crate) waited: Option<Duration>,
}

/// What the steps of the protocols take, in microseconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Costs {
    /// From the posting of an empty SEND until its receive completes.
    pub message: f64,
    /// From the posting of a short WRITE and its notice until the sender's completion.
    pub write: f64,
    /// The same for a short READ.
    pub read: f64,
    /// What each byte adds on the way.
    pub wire_byte: f64,
    /// What each byte of a message's first packet adds besides, since every hop stores it whole.
    pub stored_byte: f64,
    /// The processor's time to copy a byte.
    pub copy_byte: f64,
    /// Its time to post a request or a receive.
    pub post: f64,
}

/// When one side posts and waits.
#[derive(Clone, Copy)]
struct Side {
    posts: f64,
    waits: f64,
}

impl Side {
    fn of(call: &Call) -> Self {
        let [posts, waits] =
            [call.posted, call.waited.unwrap_or(call.posted)].map(|at| at.as_secs_f64() * 1e6);
        Self { posts, waits }
    }

    /// When it acts on something that arrives at this time. Between its two calls it hears nothing.
    fn hears(self, at: f64) -> f64 {
        if at <= self.posts { self.posts } else { at.max(self.waits) }
    }

    fn waits_until(self, at: f64) -> f64 {
        (at - self.waits).max(0.0)
    }
}

impl Costs {
    /// The bytes of a packet.
    pub const PACKET: u32 = 4096;

    /// The time that both sides together would spend in their calls.
    fn predict(&self, protocol: Protocol, length: u32, sender: Side, receiver: Side) -> f64 {
        let wire =
            self.wire_byte * f64::from(length) + self.stored_byte * f64::from(length.min(Self::PACKET));
        let copy = self.copy_byte * f64::from(length);
        let announced = sender.posts + self.message;
        let written = |address: f64| {
            let start = sender.hears(address) + wire;
            sender.waits_until(start + self.write) + receiver.waits_until(start + self.message)
        };
        let read = |offered: f64| receiver.hears(offered) + self.read + wire;
        let (posts, rest) = match protocol {
            Protocol::Eager if length <= EAGER_LIMIT => {
                (2.0, 2.0 * copy + receiver.waits_until(announced + copy + wire))
            }
            Protocol::Eager | Protocol::Hybrid => (4.0, copy + receiver.waits_until(read(announced + copy))),
            Protocol::SenderRead => {
                let taken = read(announced).max(receiver.waits) + self.message;
                (5.0, receiver.waits_until(read(announced)) + sender.waits_until(taken))
            }
            Protocol::SenderWrite => (6.0, written(receiver.hears(announced) + self.message)),
            Protocol::ReceiverInitiated => {
                let address = receiver.posts + self.message;
                (if address <= sender.posts { 4.0 } else { 6.0 }, written(address))
            }
        };
        posts * self.post + rest
    }
}

/// For each rank's profile, in the order of the ranks' numbers, its choices.
///
/// Each site that sends gets the protocol with the least predicted time in calls, over all its messages and at
/// both ends. A site that receives from one that is receiver-initiated is so too.
pub fn select(profiles: &[Vec<Call>], costs: &Costs) -> Vec<Choices> {
    let calls = || (0..).zip(profiles).flat_map(|(rank, calls)| calls.iter().map(move |call| (rank, call)));
    let by_request = BTreeMap::from_iter(calls().map(|(rank, call)| ((rank, call.request), call)));
    let pairs =
        Vec::from_iter(calls().filter(|(_, call)| call.request.is_send).filter_map(|(rank, send)| {
            let other = Request { is_send: false, peer: rank, ..send.request };
            Some((rank as usize, send, *by_request.get(&(send.request.peer, other))?))
        }));

    let mut times = BTreeMap::new();
    for &(rank, send, receive) in &pairs {
        let sums = times.entry((rank, send.site)).or_insert(Protocol::ALL.map(|protocol| (protocol, 0.0)));
        for (protocol, sum) in sums {
            *sum += costs.predict(*protocol, send.length, Side::of(send), Side::of(receive));
        }
    }
    let mut choices = vec![Choices::new(); profiles.len()];
    for ((rank, site), sums) in times {
        // Of two that are equal the later is taken, since a long eager message is really hybrid.
        let best = sums.into_iter().rev().min_by(|one, other| one.1.total_cmp(&other.1));
        choices[rank].extend(best.map(|(protocol, _)| (site, protocol)));
    }
    for (rank, send, receive) in pairs {
        if choices[rank][&send.site] == Protocol::ReceiverInitiated {
            choices[send.request.peer as usize].entry(receive.site).or_insert(Protocol::ReceiverInitiated);
        }
    }
    choices
}
