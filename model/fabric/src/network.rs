//! Frames in transit: store-and-forward switches with ECMP, ECN and two traffic classes.

use std::collections::VecDeque;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::agenda::Agenda;
use crate::topology::Hop;
use crate::{Queues, Time, Topology};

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

/// What one direction of a link has seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LinkStats {
    /// Data packets routed to it.
    pub packets: u64,
    /// Those dropped by its full queue.
    pub overflowed: u64,
    /// Those lost on the link itself.
    pub lost: u64,
    /// Those it marked.
    pub marked: u64,
}

#[derive(Debug)]
enum Event<C> {
    Arrival { node: usize, transit: Delivery<C> },
    PortIdle { port: usize },
    Copy(Delivery<C>),
}

#[derive(Debug)]
struct Queue<C> {
    frames: VecDeque<Delivery<C>>,
    bytes: usize,
}

#[derive(Debug)]
struct Port<C> {
    hop: Hop,
    limits: Queues,
    /// Feedback, then the rest.
    queues: [Queue<C>; 2],
    busy: bool,
    stats: LinkStats,
}

/// A running network. Hosts time their own transmissions, and take frames as fast as they come.
#[derive(Debug)]
pub struct Network<C> {
    hosts: usize,
    ports: Vec<Port<C>>,
    /// By destination host, then node: the ports to choose among.
    routes: Vec<Vec<Vec<usize>>>,
    agenda: Agenda<Event<C>>,
    rng: Pcg64Mcg,
    hash_seed: u64,
}

impl<C: Clone> Network<C> {
    /// An idle network. The seed decides the switches' hashes and every fault.
    pub fn new(topology: &Topology, seed: u64) -> Self {
        let port = |&hop: &Hop| Port {
            hop,
            limits: topology.queues.scaled_to(hop.link.rate),
            queues: std::array::from_fn(|_| Queue { frames: VecDeque::new(), bytes: 0 }),
            busy: false,
            stats: LinkStats::default(),
        };
        let mut rng = Pcg64Mcg::seed_from_u64(seed);
        Self {
            hosts: topology.hosts,
            ports: topology.hops.iter().map(port).collect(),
            routes: (0..topology.hosts).map(|host| topology.routes_to(host)).collect(),
            agenda: Agenda::new(),
            hash_seed: rng.random(),
            rng,
        }
    }

    /// Takes a frame whose last bit leaves its host at `at`, which is not in the past.
    pub fn send(&mut self, at: Time, frame: Frame<C>) {
        let port = 2 * frame.source;
        self.ports[port].stats.packets += u64::from(frame.kind == Kind::Data);
        self.propagate(port, Delivery { at, frame, marked: false, flipped_bit: None, copy: false });
    }

    /// When something next happens; `None` if the network is empty.
    pub fn next_event(&self) -> Option<Time> {
        self.agenda.next_time()
    }

    /// Runs to the next delivery, or to `until` if that comes first.
    pub fn next_delivery(&mut self, until: Time) -> Option<Delivery<C>> {
        loop {
            match self.agenda.pop(until)? {
                (now, Event::PortIdle { port }) => self.transmit_next(now, port),
                (_, Event::Arrival { node, transit }) if node >= self.hosts => self.switch(node, transit),
                (now, Event::Arrival { node, mut transit }) => {
                    // A copy is made only now, so that it cannot stand in for a lost original.
                    if std::mem::take(&mut transit.copy) {
                        let copy = Delivery { copy: true, ..transit.clone() };
                        self.agenda.push(now, Event::Copy(copy));
                    }
                    debug_assert_eq!(node, transit.frame.destination);
                    return Some(transit);
                }
                (_, Event::Copy(copy)) => return Some(copy),
            }
        }
    }

    /// The links between switches, in the order the topology was given them; both directions of each.
    /// For [`Topology::parallel_paths`] these are the paths, from host 0's side first.
    pub fn trunk_stats(&self) -> impl Iterator<Item = [LinkStats; 2]> {
        self.ports[2 * self.hosts..].chunks_exact(2).map(|pair| [pair[0].stats, pair[1].stats])
    }

    /// Data packets that queues and links have dropped.
    pub fn dropped(&self) -> u64 {
        self.ports.iter().map(|port| port.stats.overflowed + port.stats.lost).sum()
    }

    fn switch(&mut self, node: usize, mut transit: Delivery<C>) {
        let Frame { source, destination, port, kind, size, .. } = transit.frame;
        let choices = &self.routes[destination][node];
        let flow = (node as u64) << 48 ^ (source as u64) << 32 ^ (destination as u64) << 16 ^ u64::from(port);
        let Some(&index) = choices.get((mix(flow ^ self.hash_seed) % choices.len().max(1) as u64) as usize)
        else {
            return;
        };
        let Port { limits, queues, stats, busy, .. } = &mut self.ports[index];
        let is_data = u64::from(kind == Kind::Data);
        let queue = &mut queues[usize::from(kind != Kind::Feedback)];
        stats.packets += is_data;
        if queue.bytes + size > limits.capacity {
            stats.overflowed += is_data;
            return;
        }
        if kind != Kind::Feedback
            && queue.bytes > limits.mark_from
            && self.rng.random_range(limits.mark_from..=limits.mark_all) < queue.bytes
        {
            transit.marked = true;
            stats.marked += is_data;
        }
        let now = transit.at;
        queue.bytes += size;
        queue.frames.push_back(transit);
        if !*busy {
            self.transmit_next(now, index);
        }
    }

    fn transmit_next(&mut self, now: Time, index: usize) {
        let port = &mut self.ports[index];
        let next = port.queues.iter_mut().find_map(|queue| {
            let transit = queue.frames.pop_front()?;
            queue.bytes -= transit.frame.size;
            Some(transit)
        });
        port.busy = next.is_some();
        if let Some(mut transit) = next {
            transit.at = now + port.hop.link.rate.time_for(transit.frame.size);
            self.agenda.push(transit.at, Event::PortIdle { port: index });
            self.propagate(index, transit);
        }
    }

    /// Carries a frame that has left `port` to the other end of the link.
    fn propagate(&mut self, port: usize, mut transit: Delivery<C>) {
        let Port { hop: Hop { to, link, .. }, stats, .. } = &mut self.ports[port];
        let mut happens = |probability: f64| probability > 0.0 && self.rng.random::<f64>() < probability;
        if link.faults.fails_at.is_some_and(|failure| transit.at >= failure) || happens(link.faults.loss) {
            stats.lost += u64::from(transit.frame.kind == Kind::Data);
            return;
        }
        transit.copy |= happens(link.faults.duplicate);
        if happens(link.faults.corrupt) {
            transit.flipped_bit = Some(self.rng.random());
        }
        transit.at += link.delay;
        if link.faults.jitter > Time::ZERO {
            transit.at += Time(self.rng.random_range(0..=link.faults.jitter.0));
        }
        self.agenda.push(transit.at, Event::Arrival { node: *to, transit });
    }
}

/// Stands in for a switch's hash: every input bit affects every output bit.
fn mix(value: u64) -> u64 {
    let fold = |value: u64| (value ^ value >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    fold(fold(fold(value))) >> 16
}
