//! Warms the cache for events that are about to happen. It changes no result.
//!
//! In a large network each event touches memory that has gone cold since it was scheduled, and waiting for
//! that would take most of the time. Each address is found from the last, so there are two looks.

use prefetch_index::prefetch_index;

use super::{Event, Fabric, Packet};
use crate::routes::Peer;
use crate::sim::Chore;

/// How many events ahead each look is taken.
const DISTANCES: [usize; 2] = [8, 4];
/// With fewer events than this in a cycle, the network is small enough to stay in the cache.
const CROWDED: usize = 96;
const CACHE_LINE: usize = 64;

/// What the hosts will need. `look` counts from 0, and what earlier looks asked for is warm.
pub(crate) trait Foresight {
    fn arrival(&self, _look: usize, _packet: &Packet) {}
    fn chore(&self, _look: usize, _chore: Chore) {}
}

impl Foresight for () {}

/// Asks for all the cache lines of an item, which need not exist.
#[inline(always)]
pub(crate) fn warm<T>(items: &[T], index: u32) {
    let start = items.as_ptr().wrapping_add(index as usize).addr();
    let lines = (size_of::<T>() + CACHE_LINE - align_of::<T>().min(CACHE_LINE)).div_ceil(CACHE_LINE);
    // A prefetch reads nothing and takes any address. Counting from an empty slice of bytes names one.
    let origin: &[u8] = &[];
    for line in 0..lines {
        prefetch_index(origin, (start + line * CACHE_LINE).wrapping_sub(origin.as_ptr().addr()));
    }
}

impl Fabric {
    #[inline(always)]
    pub(super) fn look_ahead(&self, hosts: &impl Foresight) {
        if self.agenda.crowd() >= CROWDED {
            self.look::<0>(hosts);
            self.look::<1>(hosts);
        }
    }

    #[inline(always)]
    fn look<const LOOK: usize>(&self, hosts: &impl Foresight) {
        match self.agenda.ahead(DISTANCES[LOOK]) {
            Some(Event::Arrival(packet)) => match self.routes.peers[packet.via as usize] {
                Peer::Nic(_) => hosts.arrival(LOOK, packet),
                Peer::Switch(switch) if LOOK == 0 => self.routes.warm(switch, packet.destination),
                Peer::Switch(switch) if LOOK == 1 => {
                    let choices = self.routes.choices(switch, packet.destination);
                    if !choices.is_empty() {
                        warm(&self.ports, self.hashed(switch, packet, choices));
                    }
                }
                Peer::Switch(_) => {}
            },
            Some(&Event::Idle(port)) if LOOK == 0 => warm(&self.ports, port),
            Some(&Event::Idle(port)) if LOOK == 1 => self.cells.warm_first(&self.ports[port as usize].queue),
            Some(&Event::Chore(chore)) => hosts.chore(LOOK, chore),
            _ => {}
        }
    }
}
