//! What software posts to a sender.

use plait_transport::{Offer, QpSender};
use plait_wire::host::{Action, WorkEntry};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

#[derive(Clone, Copy, Debug)]
pub struct Load {
    /// In each message.
    pub packets: u32,
    /// Of a message's last packet, in 4,096ths of the MTU.
    pub last_payload: u32,
    /// From one turn to the next, in percent of the packet time.
    pub pace: u32,
    pub verbs: Verbs,
}

/// The chances are in percent.
#[derive(Clone, Copy, Debug)]
pub struct Verbs {
    pub among: &'static [Action],
    /// That a request need not have the verb of the one before.
    pub change: u32,
    pub fenced: u32,
    pub unsignalled: u32,
}

impl Verbs {
    pub const WRITES: Self = Self { among: &[Action::Write], change: 0, fenced: 0, unsignalled: 0 };
}

/// The request at a sender's cursor, which stays as it is until its last packet has been sent.
pub struct Work {
    pub request: WorkEntry,
    index: Option<u16>,
    random: Pcg64Mcg,
}

impl Work {
    pub fn new(seed: u16) -> Self {
        let request = WorkEntry { action: Some(Action::Write), ..WorkEntry::default() };
        Self { request, index: None, random: Pcg64Mcg::seed_from_u64(seed.into()) }
    }

    pub fn offer(&mut self, sender: &QpSender, Load { packets, last_payload, verbs, .. }: Load) -> Offer {
        let (cursor, mtu) = (sender.cursor(), sender.settings().mtu.bytes());
        if self.index.replace(cursor.entry) != Some(cursor.entry) && cursor.packet == 0 {
            let [change, fenced, unsignalled] = [verbs.change, verbs.fenced, verbs.unsignalled]
                .map(|chance| self.random.random_ratio(chance, 100));
            let same = self.request.action.filter(|action| !change && verbs.among.contains(action));
            let action = same.or_else(|| verbs.among.choose(&mut self.random).copied());
            self.request = WorkEntry { action, fenced, unsignalled, ..self.request };
        }
        let last = cursor.packet + 1 >= packets || self.request.action.is_some_and(Action::is_atomic);
        Offer { payload: if last { mtu * last_payload / 4096 } else { mtu }, last }
    }
}
