//! What the tests ask of either end of a connection, so that each is written once for both roles.

use std::ops::Range;

use plait_driver::{Action, Address, Location, Mtu, Psn, Queue, Rights, Status};

/// The bytes of memory that a side has.
pub const MEMORY: usize = 4 << 20;
/// The depth of its queues.
pub const DEPTH: usize = 256;

/// The RNR limit that means any number.
pub const RNR_FOREVER: u8 = 7;

/// What both ends of a connection agree on.
#[derive(Clone, Copy, Debug)]
pub struct Terms {
    pub mtu: Mtu,
    /// The first PSN of each.
    pub first_psn: Psn,
    /// Without this nothing is sent again for want of an answer, so every frame must count.
    pub has_timeout: bool,
    /// The RNR NAKs in a row that a requester survives.
    pub rnr_limit: u8,
    pub rnr_code: u8,
}

impl Terms {
    pub fn clean(mtu: u32) -> Self {
        let mtu = Mtu::new(mtu).unwrap();
        Self { mtu, first_psn: Psn::new(0), has_timeout: false, rnr_limit: 0, rnr_code: 1 }
    }

    /// With RNR retries too, since the engine answers an atomic with an RNR NAK while it is busy.
    pub fn lossy(mtu: u32) -> Self {
        Self { has_timeout: true, rnr_limit: RNR_FOREVER, ..Self::clean(mtu) }
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    pub id: u64,
    pub action: Action,
    /// Offsets in the requester's memory.
    pub local: Range<usize>,
    pub remote: Location,
    /// The immediate, the addend or the value to swap in.
    pub operand: u64,
    pub compare: u64,
}

#[derive(Clone, Debug)]
pub struct Receive {
    pub id: u64,
    pub buffer: Range<usize>,
}

/// A completion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Done {
    pub queue: Queue,
    pub id: u64,
    pub status: Status,
    /// What a receive that succeeded took in: the verb, its length and its immediate.
    pub message: Option<(Action, u32, Option<u32>)>,
}

/// A host with registered memory and one RC QP at a time.
pub trait Side {
    fn address(&self) -> Address;
    /// Where the peer finds this offset of memory, with every right.
    fn at(&self, offset: usize) -> Location;
    /// Registers part of the memory again, with only these rights, and returns its start.
    fn register(&mut self, part: Range<usize>, rights: Rights) -> Location;
    fn store(&mut self, offset: usize, bytes: &[u8]);
    /// The first `len` bytes of memory.
    fn load(&mut self, len: usize) -> Vec<u8>;
    /// Replaces the QP with a new one, and returns its number.
    fn open(&mut self, terms: &Terms) -> u32;
    fn connect(&mut self, peer: Address, qp: u32, first_psn: Psn, terms: &Terms);
    fn has_failed(&mut self) -> bool;
    fn post(&mut self, requests: &[Request]);
    fn post_receives(&mut self, receives: &[Receive]);
    /// Lets a little time pass, and returns what has completed.
    fn poll(&mut self) -> Vec<Done>;

    fn is_engine(&self) -> bool {
        self.address() == super::ENGINE
    }

    fn name(&self) -> &'static str {
        if self.is_engine() { "the engine" } else { "Linux" }
    }
}
