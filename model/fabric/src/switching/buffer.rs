//! Buffers that a switch's ports share, with dynamic thresholds and priority flow control.
//!
//! Only the data class is counted. Feedback has room of its own and is never paused.

use super::{COMMITMENT, Framing, Switches};
use crate::routes::{Peer, Routes};
use crate::{Error, Link, Topology};

/// An ingress is paused when it holds more than its reserve and this part of the free pool.
const INGRESS_SHARE: u64 = 16;

/// After a pause there still arrive a round trip of data, and the frame begun at each end of it.
pub(super) fn headroom(link: &Link, frame: u64) -> u64 {
    let round_trip = link.delay * 2 + link.faults.jitter + COMMITMENT * 2;
    round_trip.0.div_ceil(link.rate.time_for(1).0) + 3 * frame
}

#[derive(Clone, Copy, Debug, Default)]
struct Pool {
    /// The whole buffer, and what is left of it after the ports' reserves and headroom.
    total: u64,
    shared: u64,
    used: u64,
}

#[derive(Clone, Copy, Debug, Default)]
struct Ingress {
    held: u64,
    paused: bool,
}

#[derive(Debug)]
pub(super) struct Buffers {
    pfc: bool,
    /// What every ingress may hold, however full the pool is.
    reserve: u64,
    /// By switch.
    pools: Vec<Pool>,
    /// By the port that feeds it.
    ingresses: Vec<Ingress>,
}

impl Buffers {
    /// `None` if every queue has its own buffer.
    pub fn new(
        topology: &Topology,
        routes: &Routes,
        switches: &Switches,
        framing: &Framing,
    ) -> Result<Option<Self>, Error> {
        if !switches.pfc && switches.shared_buffer.is_none() {
            return Ok(None);
        }
        let frame = u64::from(framing.full());
        let mut sizes = vec![(0, 0); routes.switch_nodes.len()];
        for (hop, peer) in topology.hops().zip(&routes.peers) {
            let &Peer::Switch(switch) = peer else { continue };
            let (total, set_aside) = &mut sizes[switch as usize];
            *total += switches.limits(topology.queues, hop.link.rate).capacity as u64;
            *set_aside += 2 * frame + if switches.pfc { headroom(&hop.link, frame) } else { 0 };
        }
        let pool = |(&(capacities, needed), &node): (&(u64, u64), &usize)| {
            let total = switches.shared_buffer.unwrap_or(capacities);
            let shared = total.checked_sub(needed).ok_or(Error::Buffer { node, buffer: total, needed })?;
            Ok(Pool { total, shared, used: 0 })
        };
        Ok(Some(Self {
            pfc: switches.pfc,
            reserve: 2 * frame,
            pools: sizes.iter().zip(&routes.switch_nodes).map(pool).collect::<Result<_, _>>()?,
            ingresses: vec![Ingress::default(); routes.peers.len()],
        }))
    }

    /// Whether a queue that holds `queued` bytes may take `size` more.
    #[inline]
    pub fn admits(&self, switch: u32, queued: u32, size: u32) -> bool {
        let Pool { total, shared, used } = self.pools[switch as usize];
        if self.pfc {
            used + u64::from(size) <= total
        } else {
            u64::from(queued) + u64::from(size) <= self.reserve + shared.saturating_sub(used)
        }
    }

    /// Counts a packet in. Returns whether the port that it came `via` must now be paused.
    #[inline]
    pub fn hold(&mut self, switch: u32, via: u32, size: u32) -> bool {
        self.pools[switch as usize].used += u64::from(size);
        self.pfc && {
            self.ingresses[via as usize].held += u64::from(size);
            self.turns(switch, via, true)
        }
    }

    /// Counts a packet out. Returns whether the port that it came `via` may now resume.
    #[inline]
    pub fn release(&mut self, switch: u32, via: u32, size: u32) -> bool {
        self.pools[switch as usize].used -= u64::from(size);
        self.pfc && {
            self.ingresses[via as usize].held -= u64::from(size);
            self.turns(switch, via, false)
        }
    }

    /// Makes an ingress `paused`, if it is not and should be. Returns whether it did.
    #[inline]
    fn turns(&mut self, switch: u32, via: u32, paused: bool) -> bool {
        let (pool, ingress) = (&self.pools[switch as usize], &mut self.ingresses[via as usize]);
        let is_over = ingress.held > self.reserve + pool.shared.saturating_sub(pool.used) / INGRESS_SHARE;
        is_over == paused && std::mem::replace(&mut ingress.paused, paused) != paused
    }
}
