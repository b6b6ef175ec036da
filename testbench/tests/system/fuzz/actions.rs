//! The things that are done to a NIC.

use plait_driver::Action as Verb;
use plait_testbench::Transfer;
use plait_wire::QpId;
use plait_wire::host::{Command, Register, doorbell};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::frames::{Mutation, mutation};
use super::software::{FIRST_PSN, Post};

#[derive(Clone, Debug)]
pub enum Action {
    Wait(u64),
    Post(Post),
    Read(u16),
    Write(Register, u32),
    WriteAnywhere(u16, u32),
    Command(Command, u16),
    /// Connects the last QP again, with one argument changed.
    Reconnect(Register, u32),
    /// Posts, and flips bits in one of the entries or lists just stored, after so many cycles.
    Garble {
        post: Post,
        delay: u64,
        store: Index,
        at: usize,
        bits: u8,
    },
    /// Flips bits anywhere in the driver's rings, atomic logs and page tables.
    Scribble {
        block: Index,
        at: Index,
        bits: u8,
    },
    Garbage(Vec<u8>),
    /// Gives the NIC a frame that was sent to it before, changed.
    Mutant(Index, Mutation),
    FailDma(Transfer),
    PauseWrites(u64),
    Reset,
}

pub fn value() -> impl Strategy<Value = u32> {
    prop_oneof![0..4u32, 0..600u32, (0..32u32).prop_map(|bit| 1 << bit), Just(u32::MAX), any::<u32>()]
}

pub fn bits() -> impl Strategy<Value = u8> {
    prop_oneof![(0..8u8).prop_map(|bit| 1 << bit), any::<u8>()]
}

/// Mostly the number of something that exists.
fn index() -> impl Strategy<Value = u16> {
    prop_oneof![6 => 0..3u16, 1 => 1022..1026u16, 1 => any::<u16>()]
}

pub fn registers() -> impl Strategy<Value = Action> {
    let arguments = Vec::from_iter(
        Register::ALL.iter().copied().filter(|r| r.address() >= Register::QpPeerMacLo.address()),
    );
    let address = || prop_oneof![0..0x300u16, any::<u16>()];
    let near_first = (0..24u16).prop_map(|count| count.wrapping_add(FIRST_PSN as u16));
    let tail = prop_oneof![3 => near_first, 1 => any::<u16>()];
    let doorbells = select(&[Register::SendDoorbell, Register::ReceiveDoorbell, Register::CqDoorbell]);
    let ring = |(register, qp, tail): (_, u16, _)| Action::Write(register, doorbell(QpId(qp.into()), tail));
    prop_oneof![
        2 => address().prop_map(Action::Read),
        6 => (select(Register::ALL), value()).prop_map(|(register, value)| Action::Write(register, value)),
        1 => (address(), value()).prop_map(|(address, value)| Action::WriteAnywhere(address, value)),
        2 => (doorbells, index(), tail).prop_map(ring),
        3 => (select(&Command::ALL), index()).prop_map(|(command, index)| Action::Command(command, index)),
        3 => (select(arguments), value()).prop_map(|(register, value)| Action::Reconnect(register, value)),
    ]
}

/// Most flips fail their QP, so they come among more traffic.
pub fn entries() -> impl Strategy<Value = Action> {
    let delay = prop_oneof![3 => Just(0), 1 => 0..1500u64];
    let garble = (post(), delay, any::<Index>(), prop_oneof![0..8usize, 0..64usize], bits())
        .prop_map(|(post, delay, store, at, bits)| Action::Garble { post, delay, store, at, bits });
    let scribble =
        (any::<[Index; 2]>(), bits()).prop_map(|([block, at], bits)| Action::Scribble { block, at, bits });
    prop_oneof![4 => (0..300u64).prop_map(Action::Wait), 1 => garble, 1 => scribble]
}

pub fn network() -> impl Strategy<Value = Action> {
    prop_oneof![
        1 => vec(any::<u8>(), 1..200).prop_map(Action::Garbage),
        16 => (any::<Index>(), mutation()).prop_map(|(frame, change)| Action::Mutant(frame, change)),
    ]
}

pub fn host() -> impl Strategy<Value = Action> {
    prop_oneof![
        8 => select(&[Transfer::RingRead, Transfer::RingWrite]).prop_map(Action::FailDma),
        4 => (0..2000u64).prop_map(Action::PauseWrites),
        1 => Just(Action::Reset),
    ]
}

prop_compose! {
    fn post()(
        connection in 0..2usize,
        verb in select(Verb::ALL),
        lengths in vec(prop_oneof![0..300u32, 0..5000u32], 0..=4),
        offset in 0..5000u64,
        (paged, fenced, unsignalled) in (any::<bool>(), prop::bool::weighted(0.1), prop::bool::weighted(0.2)),
        receives in 0..3usize,
    ) -> Post {
        Post { connection, verb, lengths, offset, paged, fenced, unsignalled, receives }
    }
}

/// Each action with its NIC: ordinary traffic, and `mischief` among it.
pub fn actions(mischief: impl Strategy<Value = Action>) -> impl Strategy<Value = Vec<(usize, Action)>> {
    let (wait, post) = ((0..500u64).prop_map(Action::Wait), post().prop_map(Action::Post));
    vec((0..2usize, prop_oneof![1 => wait, 1 => post, 3 => mischief]), 0..200)
}
