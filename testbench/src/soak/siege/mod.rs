//! Two QPs whose process and whose peer are both hostile, in a protection domain of their own.
//!
//! They may come to any end. But memory stays guarded, so a DMA outside their rings and regions fails the run;
//! and the other QPs of the NIC must not notice.
//!
//! What only a kernel can do is left out: registering memory, placing rings, and changing the NIC's address,
//! rate or clock. So are frames that name another QP with its present epoch, since nothing tells those from
//! its peer's.

mod entries;
mod estate;
mod frames;
mod target;

use plait_driver::Mode;
use plait_wire::host::{Command, Mode as Access, Register, doorbell};
use plait_wire::{Headers, QpId, RoceFrame};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use self::estate::{CQ, Estate};
use self::target::Target;
use super::Tally;
use crate::{BuiltSize, Failure, Rig};

/// The chance that a step reconnects a target that has refused an RC request, and any other.
const RECONNECTIONS: [f64; 2] = [0.05, 0.002];
/// The share of frames and entries that are spoilt. The others bring the targets to states worth attacking.
const SPOILT: f64 = 0.6;

pub(super) struct Siege {
    estate: Estate,
    targets: [Target; 2],
    qps: u32,
    /// The NIC's other QPs, with their epochs.
    bystanders: Vec<(QpId, u8)>,
    rng: Pcg64Mcg,
}

impl Siege {
    pub fn begin(
        rig: &Rig,
        nic: usize,
        size: BuiltSize,
        bystanders: Vec<(QpId, u8)>,
        seed: u64,
    ) -> Result<Self, Failure> {
        let (mut rng, qps) = (Pcg64Mcg::seed_from_u64(seed), size.config().qps as u32);
        let mut estate = Estate::new(rig, nic, &mut rng)?;
        // The driver gives out the highest numbers last, on either NIC.
        let mut targets = [(Mode::Multipath, qps - 1), (Mode::Rc, qps - 2)]
            .map(|(mode, number)| Target::new(&mut estate, mode, QpId(number)));
        targets.iter_mut().try_for_each(|target| target.connect(&mut estate, &mut rng))?;
        rig.capture();
        Ok(Self { estate, targets, qps, bystanders, rng })
    }

    /// Does one thing to one target.
    pub fn act(&mut self, tally: &mut Tally) -> Result<(), Failure> {
        self.listen();
        let Self { estate, targets, rng, .. } = self;
        let (target, is_spoilt) = (&mut targets[rng.random_range(0..2)], rng.random_bool(SPOILT));
        if rng.random_bool(RECONNECTIONS[usize::from(!target.has_refused)]) {
            return target.connect(estate, rng);
        }
        match rng.random_range(0..20) {
            0 => target.post_request(estate, is_spoilt, rng)?,
            1 => target.post_receive(estate, is_spoilt, rng)?,
            2 => {
                tally.garbage_writes += 1;
                let (address, value) = self.garbage_write();
                return self.estate.write(address, value);
            }
            _ if estate.rig.nic(estate.nic).receiver.is_empty() => {
                let frame = frames::forge(target, estate, is_spoilt, rng);
                if !self.impersonates(&frame) {
                    tally.hostile_frames += u64::from(is_spoilt);
                    self.estate.rig.inject(self.estate.nic, frame, false);
                }
                return Ok(());
            }
            _ => return Ok(()),
        }
        tally.garbage_entries += u64::from(is_spoilt);
        Ok(())
    }

    /// The targets must stop when they are told to, whatever state they are in.
    pub fn end(mut self) -> Result<(), Failure> {
        self.estate.rig.wire().kept = None;
        for target in &self.targets {
            self.estate.command(Command::Reset, target.qp.0)?;
        }
        self.estate.release();
        Ok(())
    }

    /// Lets each target's peer hear what it has sent.
    fn listen(&mut self) {
        for frame in self.estate.rig.capture().iter().filter(|frame| frame.nic == self.estate.nic) {
            let headers = RoceFrame::check(&frame.bytes, None).and_then(|frame| Headers::parse(&frame));
            headers.iter().for_each(|(headers, _)| self.targets.iter_mut().for_each(|it| it.hear(headers)));
        }
    }

    fn impersonates(&self, frame: &[u8]) -> bool {
        let whole = RoceFrame::check(frame, None).and_then(|frame| Headers::parse(&frame));
        let headers =
            whole.ok().map(|(headers, _)| headers).or_else(|| Headers::parse_trimmed(frame, None, None));
        let name = |headers: Headers| {
            if headers.opcode.is_rc() { headers.qp.from_rc_wire() } else { Some((headers.qp, headers.epoch)) }
        };
        headers.and_then(name).is_some_and(|name| self.bystanders.contains(&name))
    }

    fn garbage_write(&mut self) -> (u16, u32) {
        use Register::{CqDoorbell, ReceiveDoorbell, SendDoorbell};
        let rng = &mut self.rng;
        let (target, unused) = (self.targets[rng.random_range(0..2)].qp.0, self.qps - 3);
        // Past every table, with the low bits of an entry that is in use.
        let alias = rng.random_range(1..8) << 13 | rng.random_range(0..4);
        let ring = |bell: Register, index, tail| (bell.address(), doorbell(QpId(index), tail));
        let order =
            |command: Command, index: u32| (Register::Command.address(), command.to_word(index as u16));
        let (bell, queue) =
            (pick(rng, &[SendDoorbell, ReceiveDoorbell]), pick(rng, &[target, unused, alias]));
        match rng.random_range(0..20) {
            0..2 => ring(bell, queue, rng.random()),
            2 => ring(CqDoorbell, pick(rng, &[CQ, alias]), rng.random()),
            3 => order(pick(rng, &[Command::CapSlot, Command::CapSlot, Command::Flush]), queue),
            4 => order(pick(rng, &Command::ALL), alias),
            5 => (Register::Command.address(), pick(rng, &[0, 7]) << 16 | rng.random_range(0..4)),
            _ => loop {
                let address = if rng.random() { rng.random_range(0..0x300) } else { rng.random() };
                let acts = |register: Register| {
                    register.mode() != Access::R && register.address() < Register::RegionKey.address()
                };
                if !Register::at(address).is_some_and(acts) {
                    break (address, word(rng));
                }
            },
        }
    }
}

fn pick<T: Copy>(rng: &mut impl Rng, choices: &[T]) -> T {
    *choices.choose(rng).expect("there are choices")
}

/// Any word, and often one at an edge.
fn word(rng: &mut impl Rng) -> u32 {
    let (bit, small, any) = (1u32 << rng.random_range(0..32), rng.random_range(0..600), rng.random());
    pick(rng, &[0, 1, small, small, bit, bit - 1, bit + 1, u32::MAX, any])
}
