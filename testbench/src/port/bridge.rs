//! One NIC's clock, and the frames between its MAC and a cable.

use std::collections::VecDeque;

use plait_fabric::{Rate, Time};
use plait_wire::LINE_OVERHEAD;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::backlog::{Backlog, Fingerprint};
use super::cable::padded;
use super::{Cable, PortStats};
use crate::nic::Nic;
use crate::record::Pcap;
use crate::{BuiltSize, Captured, Failure, HostLink, Recording, Setup, device};

/// Cycles from one visit to the cable to the next, since each costs system calls.
const CABLE_PERIOD: u64 = 50;
/// The most frames read in a visit, so that a flood cannot stop the clock.
const MOST_READ: usize = 512;
/// Frames that may wait for the host's own network stack.
const MOST_BYPASSED: usize = 256;

pub(super) struct Bridge {
    pub nic: Nic,
    pub cable: Cable,
    pub cycle: u64,
    /// When a frame last passed, or software last wrote a register.
    pub last_activity: u64,
    pub loss: f64,
    pub stats: PortStats,
    pub bypassed: VecDeque<Vec<u8>>,
    pub pcap: Option<Pcap>,
    backlog: Backlog,
    /// When the line will have carried the last frame that the engine was given.
    line_free: Time,
    outward_dice: Pcg64Mcg,
    inward_dice: Pcg64Mcg,
}

impl Bridge {
    pub fn new(cable: Cable, setup: &Setup, recording: &Recording) -> Result<Self, Failure> {
        let mut seeds = Pcg64Mcg::seed_from_u64(!setup.seed);
        Ok(Self {
            nic: Nic::new(
                device::build(setup, BuiltSize::Default, 0, recording)?,
                setup.stall,
                HostLink::Ideal,
                &mut seeds,
            ),
            cable,
            cycle: 0,
            last_activity: 0,
            loss: 0.0,
            stats: PortStats::default(),
            bypassed: VecDeque::new(),
            pcap: recording.pcap.as_deref().map(|path| Pcap::create(path, 0..u64::MAX)).transpose()?,
            backlog: Backlog::default(),
            line_free: Time::ZERO,
            outward_dice: Pcg64Mcg::from_rng(&mut seeds),
            inward_dice: Pcg64Mcg::from_rng(&mut seeds),
        })
    }

    pub fn step(&mut self) -> Result<(), Failure> {
        if self.cycle.is_multiple_of(CABLE_PERIOD) {
            self.visit_cable()?;
        }
        if self.line_free <= self.now() && self.nic.receiver.is_empty() {
            self.deliver()?;
        }
        self.nic.exchange(self.cycle).map_err(|fault| Failure::Check { cycle: self.cycle, nic: 0, fault })?;
        if let Some((_, frame)) = self.nic.around.transmitter.sent.take() {
            self.transmit(frame)?;
        }
        self.cycle += 1;
        self.nic.tick().map_err(|fault| Failure::Check { cycle: self.cycle, nic: 0, fault })
    }

    /// Pads a frame that has passed the NIC's connector, and copies it to the capture.
    pub fn record(&mut self, frame: Vec<u8>) -> Result<Vec<u8>, Failure> {
        self.last_activity = self.cycle;
        let frame = Captured { at: self.now(), nic: 0, bytes: padded(frame) };
        self.pcap.as_mut().map_or(Ok(()), |pcap| pcap.write(&frame))?;
        Ok(frame.bytes)
    }

    fn now(&self) -> Time {
        Time::CYCLE * self.cycle
    }

    fn visit_cable(&mut self) -> Result<(), Failure> {
        self.cable.flush()?;
        self.nic.around.transmitter.is_paused = self.cable.is_full();
        for _ in 0..MOST_READ {
            if self.backlog.is_full() {
                break;
            }
            let Some(frame) = self.cable.receive()? else { break };
            if let Some(fingerprint) = Fingerprint::of(&frame) {
                self.stats.surplus += u64::from(!self.backlog.push(fingerprint, frame));
            } else if self.bypassed.len() < MOST_BYPASSED {
                let frame = self.record(frame)?;
                self.bypassed.push_back(frame);
            }
        }
        Ok(())
    }

    fn deliver(&mut self) -> Result<(), Failure> {
        let Some(frame) = self.backlog.pop() else { return Ok(()) };
        if self.inward_dice.random_bool(self.loss) {
            self.stats.lost_inward += 1;
            return Ok(());
        }
        self.stats.received += 1;
        self.line_free = self.now() + Rate::LINE.time_for(frame.len() + LINE_OVERHEAD);
        let frame = self.record(frame)?;
        self.nic.receiver.push(frame, false);
        Ok(())
    }

    fn transmit(&mut self, frame: Vec<u8>) -> Result<(), Failure> {
        self.stats.sent += 1;
        let frame = self.record(frame)?;
        if self.outward_dice.random_bool(self.loss) {
            self.stats.lost_outward += 1;
        } else {
            self.cable.send(frame);
        }
        Ok(())
    }
}
