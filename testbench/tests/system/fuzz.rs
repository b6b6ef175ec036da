//! Software and a network that do anything at all. Nothing is promised of the result, but the RTL and the
//! model must stay equal, keep the rules of their ports, and go on answering.

use std::cell::RefCell;
use std::collections::BTreeSet;

use plait_driver::{Bus, Counter, Error};
use plait_testbench::{Captured, End, Failure, Message, QpOptions, Rig, Setup, System, Transfer};
use plait_wire::QpId;
use plait_wire::host::{Command, Register, doorbell};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::{collection, option};

use crate::harness::{Done, impatient, on_rig, reseal, setup, smallest_failure, try_on_rig};

const CONNECTIONS: usize = 2;
const FIRST_PSN: u32 = 0xff_fff8;
/// Bytes in the longest header.
const HEADER: usize = 90;
/// 8 Gb/s. A reset waits for frames to leave, which takes ever longer as the line rate nears zero.
const LEAST_LINE_RATE: u32 = 1024;

#[derive(Clone, Debug)]
enum Action {
    Wait(u64),
    Post {
        connection: usize,
        message: Message,
        receives: usize,
    },
    Read(u16),
    Write(Register, u32),
    WriteAnywhere(u16, u32),
    Command(Command, u16),
    /// Connects the last QP again, with one argument changed.
    Reconnect(Register, u32),
    Garbage(Vec<u8>),
    /// Gives the NIC a frame that was sent to it before, with some of its header's bits flipped.
    Mutant {
        original: Index,
        flips: Vec<(usize, u8)>,
        resealed: bool,
        len: Option<usize>,
        bad_fcs: bool,
    },
    FailDma(Transfer),
    PauseWrites(u64),
    Reset,
}

fn value() -> impl Strategy<Value = u32> {
    prop_oneof![0..4u32, 0..600u32, (0..32u32).prop_map(|bit| 1 << bit), Just(u32::MAX), any::<u32>()]
}

/// Mostly the number of something that exists.
fn index() -> impl Strategy<Value = u16> {
    prop_oneof![6 => 0..3u16, 1 => 1022..1026u16, 1 => any::<u16>()]
}

fn software() -> impl Strategy<Value = Action> {
    let arguments = Vec::from_iter(
        Register::ALL.iter().copied().filter(|r| r.address() >= Register::QpPeerMacLo.address()),
    );
    let address = || prop_oneof![0..0x300u16, any::<u16>()];
    let tail = prop_oneof![3 => (0..24u16).prop_map(|count| count.wrapping_add(FIRST_PSN as u16)), 1 => any::<u16>()];
    let ring = (select(&[Register::SendDoorbell, Register::ReceiveDoorbell]), index(), tail);
    prop_oneof![
        2 => address().prop_map(Action::Read),
        6 => (select(Register::ALL), value()).prop_map(|(register, value)| Action::Write(register, value)),
        1 => (address(), value()).prop_map(|(address, value)| Action::WriteAnywhere(address, value)),
        2 => ring.prop_map(|(register, qp, tail)| Action::Write(register, doorbell(QpId(qp.into()), tail))),
        3 => (select(&Command::ALL), index()).prop_map(|(command, index)| Action::Command(command, index)),
        3 => (select(arguments), value()).prop_map(|(register, value)| Action::Reconnect(register, value)),
    ]
}

fn network() -> impl Strategy<Value = Action> {
    let flip = (
        prop_oneof![1 => 0..HEADER, 3 => 47..HEADER],
        prop_oneof![(0..8u8).prop_map(|bit| 1 << bit), any::<u8>()],
    );
    let len = option::weighted(0.15, prop_oneof![1..200usize, 1..5000usize]);
    let mutant = (
        any::<Index>(),
        collection::vec(flip, 0..3),
        prop::bool::weighted(0.9),
        len,
        prop::bool::weighted(0.03),
    );
    prop_oneof![
        1 => collection::vec(any::<u8>(), 1..200).prop_map(Action::Garbage),
        12 => mutant.prop_map(|(original, flips, resealed, len, bad_fcs)| Action::Mutant { original, flips, resealed, len, bad_fcs }),
    ]
}

fn host() -> impl Strategy<Value = Action> {
    let transfers = &[Transfer::RingRead, Transfer::PayloadRead, Transfer::RingWrite, Transfer::PayloadWrite];
    prop_oneof![
        8 => select(transfers).prop_map(Action::FailDma),
        4 => (0..2000u64).prop_map(Action::PauseWrites),
        1 => Just(Action::Reset),
    ]
}

/// Each action with its NIC: ordinary traffic, and `mischief` among it.
fn actions(mischief: impl Strategy<Value = Action>) -> impl Strategy<Value = Vec<(usize, Action)>> {
    let post = (0..CONNECTIONS, prop_oneof![0..300u32, 0..20_000u32], any::<bool>(), 0..3usize);
    let post = post.prop_map(|(connection, length, immediate, receives)| Action::Post {
        connection,
        message: Message { immediate, ..Message::write(length) },
        receives,
    });
    let action = prop_oneof![1 => (0..500u64).prop_map(Action::Wait), 1 => post, 3 => mischief];
    collection::vec((0..2usize, action), 0..200)
}

struct Victim {
    system: System,
    connections: Vec<[End; 2]>,
    /// By the NIC that they were sent to.
    frames: [Vec<Vec<u8>>; 2],
}

impl Victim {
    fn new(rig: &Rig, setup: &Setup) -> Result<Self, Failure> {
        let options = QpOptions { mtu: 1024, start_psn: Some(FIRST_PSN), depth: 256, ..impatient() };
        let mut system = System::new(rig, setup, 2 * CONNECTIONS * options.depth)?;
        let connections = (0..CONNECTIONS).map(|_| system.connect(&options)).collect::<Result<_, _>>()?;
        rig.lift_guards();
        rig.capture();
        Ok(Self { system, connections, frames: Default::default() })
    }

    fn write(&self, nic: usize, address: u16, value: u32) -> Done {
        let is_rate = address == Register::LineRate.address();
        let value = if is_rate { (value & Register::LineRate.max()).max(LEAST_LINE_RATE) } else { value };
        Ok(self.system.rig().host(nic).write(address, value).map_err(Error::Bus)?)
    }

    fn command(&self, nic: usize, command: Command, index: u16) -> Done {
        self.write(nic, Register::Command.address(), command.to_word(index))
    }

    fn suffer(&mut self, nic: usize, action: &Action) -> Done {
        let rig = self.system.rig().clone();
        match *action {
            Action::Wait(cycles) => rig.run_for(cycles)?,
            Action::Post { connection, message, receives } => {
                let end = self.connections[connection][nic];
                self.system.post_receives(end.peer(), receives)?;
                self.system.post(end, &[message])?;
            }
            Action::Read(address) => drop(rig.host(nic).read(address).map_err(Error::Bus)?),
            Action::Write(register, value) => self.write(nic, register.address(), value)?,
            Action::WriteAnywhere(address, value) => self.write(nic, address, value)?,
            Action::Command(command, index) => self.command(nic, command, index)?,
            Action::Reconnect(register, value) => {
                self.command(nic, Command::Reset, CONNECTIONS as u16 - 1)?;
                self.write(nic, register.address(), value)?;
                self.command(nic, Command::Connect, CONNECTIONS as u16 - 1)?;
            }
            Action::Garbage(ref bytes) => rig.inject(nic, bytes.clone(), false),
            Action::Mutant { original, ref flips, resealed, len, bad_fcs } => {
                let Some(mut frame) = self.recent_frame(nic, original) else { return Ok(()) };
                let size = frame.len();
                flips.iter().for_each(|&(at, bits)| frame[at % size] ^= bits);
                if resealed {
                    reseal(&mut frame);
                }
                frame.resize(len.unwrap_or(size), 0);
                rig.inject(nic, frame, bad_fcs);
            }
            Action::FailDma(transfer) => rig.fail_dma(nic, transfer, 0),
            Action::PauseWrites(cycles) => rig.pause_writes(nic, cycles),
            Action::Reset => rig.reset(nic),
        }
        rig.run_for(2)
    }

    /// A recent frame may still be on its way, so its mutant can arrive first.
    fn recent_frame(&mut self, nic: usize, which: Index) -> Option<Vec<u8>> {
        for Captured { nic, bytes, .. } in self.system.rig().capture() {
            self.frames[1 - nic].push(bytes);
        }
        self.frames[nic].rchunks(16).next().map(|recent| which.get(recent).clone())
    }
}

/// Between them, the cases must make each of the `expected` counters move, or they show too little.
fn fuzz(cases: u32, mischief: impl Strategy<Value = Action>, expected: &[Counter]) {
    let moved = RefCell::new(BTreeSet::<Counter>::new());
    let play = |rig: &Rig, (setup, actions): &(Setup, Vec<(usize, Action)>)| {
        let mut victim = Victim::new(rig, setup)?;
        actions.iter().try_for_each(|(nic, action)| victim.suffer(*nic, action))?;
        rig.run_for(3000)?;
        for nic in 0..2 {
            let counters = victim.system.driver(nic).counters()?;
            moved.borrow_mut().extend(Counter::ALL.iter().filter(|&&counter| counters[counter] > 0));
        }
        Ok(())
    };
    let setups = (any::<u64>().no_shrink(), select(&[0.0, 0.3])).prop_map(|(seed, stall)| Setup {
        seed,
        stall,
        ..setup()
    });
    let test = |case: &(Setup, _)| try_on_rig(&case.0, |rig| play(rig, case));
    if let Some(case @ (setup, actions)) = &smallest_failure(cases, (setups, actions(mischief)), test) {
        println!("the smallest failing case, with seed {} and stall {}:", setup.seed, setup.stall);
        actions.iter().for_each(|(nic, action)| println!("  NIC {nic}: {action:?}"));
        on_rig(setup, |rig| play(rig, case));
        panic!("the failure did not repeat");
    }
    let still = Vec::from_iter(expected.iter().filter(|counter| !moved.borrow().contains(*counter)));
    assert!(still.is_empty(), "no case moved {still:?}");
}

#[test]
fn any_register_access_keeps_lock_step() {
    use Counter::*;
    fuzz(24, software(), &[RxPlaced, RxStale, RxForeign, TxFaults, QpFailures, Completions]);
}

#[test]
fn any_frame_keeps_lock_step() {
    use Counter::*;
    let refusals = [RxMacErrors, RxTruncated, RxForeign, RxMalformed, RxBadIcrc, RxNoSuchQp, RxStale];
    let deeper = [RxPlaced, RxDuplicates, RxBitmapOverflows, RxNotReady, RxRefused, StaleFeedback];
    fuzz(24, network(), &[&refusals[..], &deeper].concat());
}

#[test]
fn everything_at_once_keeps_lock_step() {
    use Counter::*;
    fuzz(
        24,
        prop_oneof![2 => software(), 4 => network(), 1 => host()],
        &[RxPlaced, TxFaults, DmaWriteErrors],
    );
}
