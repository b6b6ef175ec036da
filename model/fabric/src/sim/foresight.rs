//! What the hosts will touch for an event that is about to happen.

use super::hosts::{Connection, Content};
use super::nic::Nic;
use super::{Chore, Transport};
use crate::Packet;
use crate::switching::foresight::{Foresight, warm};

pub(super) struct Hosts<'a, T: Transport> {
    pub nics: &'a [Nic],
    pub contents: &'a [Content<T::Header>],
    pub connections: &'a [Option<Connection<T>>],
}

impl<T: Transport> Foresight for Hosts<'_, T> {
    #[inline(always)]
    fn arrival(&self, look: usize, packet: &Packet) {
        match (look, self.contents.get(packet.id())) {
            (0, _) => {
                warm(self.contents, packet.id);
                warm(self.nics, packet.destination);
            }
            (1, Some(content)) => warm(self.connections, content.slot),
            _ => {}
        }
    }

    #[inline(always)]
    fn chore(&self, look: usize, chore: Chore) {
        match (look, chore) {
            (0, Chore::Attend(nic)) => warm(self.nics, nic),
            (1, Chore::Attend(nic)) => warm(self.connections, self.nics[nic as usize].last_turn),
            (1, Chore::Alarm(slot)) => warm(self.connections, slot),
            _ => {}
        }
    }
}
