//! Two NICs at work, to which actions are done.

use std::collections::BTreeSet;

use plait_driver::{Action as Verb, Bus, Counters, DmaMemory, Error, Mode, Status, Vlan};
use plait_testbench::{Captured, Failure, Rig, Transfer};
use plait_wire::host::{Command, Register};
use proptest::sample::Index;

use super::actions::Action;
use super::software::{Post, Software};
use crate::harness::Done;

const LAST_QP: u16 = 1;
/// 8 Gb/s. A reset waits for frames to leave, which takes ever longer as the line rate nears zero.
const LEAST_LINE_RATE: u32 = 1024;
/// Cycles in which mended engines must complete a request of each verb.
const PATIENCE: u64 = 100_000;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The mode of the first connection. The last has the other.
    pub rc_first: bool,
    pub tagged: bool,
}

pub struct Victim {
    rig: Rig,
    software: Software,
    /// By the NIC that they were sent to.
    frames: [Vec<Vec<u8>>; 2],
    /// Every QP that may have been connected, on either NIC.
    qps: BTreeSet<u16>,
}

impl Victim {
    pub fn new(rig: &Rig, Options { rc_first, tagged }: Options) -> Result<Self, Failure> {
        let modes = if rc_first { [Mode::Rc, Mode::Multipath] } else { [Mode::Multipath, Mode::Rc] };
        let software = Software::start(rig, modes, tagged.then_some(Vlan(0x6123)), 0)?;
        rig.lift_guards();
        rig.capture();
        Ok(Self { rig: rig.clone(), software, frames: Default::default(), qps: (0..=LAST_QP).collect() })
    }

    pub fn suffer(&mut self, nic: usize, action: &Action) -> Done {
        let rig = self.rig.clone();
        let footprint = self.software.0[nic].footprint.clone();
        match *action {
            Action::Wait(cycles) => rig.run_for(cycles)?,
            Action::Post(ref post) => self.software.post(nic, post)?,
            Action::Read(address) => drop(rig.host(nic).read(address).map_err(Error::Bus)?),
            Action::Write(register, value) => self.write(nic, register.address(), value)?,
            Action::WriteAnywhere(address, value) => self.write(nic, address, value)?,
            Action::Command(command, index) => self.command(nic, command, index)?,
            Action::Reconnect(register, value) => {
                self.command(nic, Command::Reset, LAST_QP)?;
                self.write(nic, register.address(), value)?;
                self.command(nic, Command::Connect, LAST_QP)?;
            }
            Action::Garble { ref post, delay, store, at, bits } => {
                self.software.0.iter().for_each(|station| station.footprint.borrow_mut().stores.clear());
                self.software.post(nic, post)?;
                rig.run_for(delay)?;
                let of = |nic: usize| self.software.0[nic].footprint.borrow().stores.clone();
                let stores = (0..2).flat_map(|nic| of(nic).into_iter().map(move |store| (nic, store)));
                let &(nic, (address, len)) = store.get(&Vec::from_iter(stores));
                self.flip(nic, address + (at % len) as u64, bits);
            }
            Action::Scribble { block, at, bits } => {
                let &(address, len) = block.get(&footprint.borrow().blocks);
                self.flip(nic, address + at.index(len) as u64, bits);
            }
            Action::Garbage(ref bytes) => rig.inject(nic, bytes.clone(), false),
            Action::Mutant(original, ref mutation) => {
                let Some(frame) = self.recent_frame(nic, original) else { return Ok(()) };
                rig.inject(nic, mutation.apply(frame), mutation.bad_fcs);
            }
            Action::FailDma(transfer) => rig.fail_dma(nic, transfer, 0),
            Action::PauseWrites(cycles) => rig.pause_writes(nic, cycles),
            Action::Reset => rig.reset(nic),
        }
        rig.run_for(2)
    }

    pub fn counters(&mut self) -> Result<Vec<Counters>, Error> {
        self.software.0.iter_mut().map(|station| station.driver.counters()).collect()
    }

    /// Resets the QPs, though not the engines, and has new drivers complete every verb in both modes.
    pub fn recover(mut self) -> Done {
        for nic in 0..2 {
            self.rig.fail_dma(nic, Transfer::RingRead, usize::MAX);
            self.write(nic, Register::LineRate.address(), 12_800)?;
            self.write(nic, Register::ClockStep.address(), 256)?;
            self.qps.clone().into_iter().try_for_each(|qp| self.command(nic, Command::Reset, qp))?;
        }
        let mut software = Software::start(&self.rig, [Mode::Multipath, Mode::Rc], None, 0x55)?;
        for (nic, &verb) in (0..2).flat_map(|nic| Verb::ALL.iter().map(move |verb| (nic, verb))) {
            let (lengths, receives) = (vec![1500, 7], verb.needs_receive().into());
            let (connection, paged, fenced, unsignalled) = (nic, true, false, false);
            software.post(
                nic,
                &Post { connection, verb, lengths, offset: 4000, paged, fenced, unsignalled, receives },
            )?;
        }
        let (mut statuses, deadline) = (Vec::new(), self.rig.cycle() + PATIENCE);
        while statuses.len() < 2 * Verb::ALL.len() && self.rig.cycle() < deadline {
            self.rig.run_for(50)?;
            for station in &mut software.0 {
                statuses.extend(station.driver.poll(station.cq)?.map(|completion| completion.status));
            }
        }
        assert_eq!(statuses, vec![Status::Ok; 2 * Verb::ALL.len()]);
        Ok(())
    }

    fn write(&mut self, nic: usize, address: u16, value: u32) -> Done {
        let is_rate = address == Register::LineRate.address();
        let value = if is_rate { (value & Register::LineRate.max()).max(LEAST_LINE_RATE) } else { value };
        if address == Register::Command.address() {
            self.qps
                .extend(Command::from_word(value).filter(|it| it.0 == Command::Connect).map(|(_, qp)| qp));
        }
        Ok(self.rig.host(nic).write(address, value).map_err(Error::Bus)?)
    }

    fn command(&mut self, nic: usize, command: Command, index: u16) -> Done {
        self.write(nic, Register::Command.address(), command.to_word(index))
    }

    fn flip(&self, nic: usize, address: u64, bits: u8) {
        let (mut host, mut byte) = (self.rig.host(nic), [0]);
        host.load(address, &mut byte);
        host.store(address, &[byte[0] ^ bits]);
    }

    /// A recent frame may still be on its way, so its mutant can arrive first.
    fn recent_frame(&mut self, nic: usize, which: Index) -> Option<&[u8]> {
        for Captured { nic, bytes, .. } in self.rig.capture() {
            self.frames[1 - nic].push(bytes);
        }
        self.frames[nic].rchunks(16).next().map(|recent| &which.get(recent)[..])
    }
}
