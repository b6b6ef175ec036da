//! One simulated NIC, plugged into something real.

mod backlog;
mod bridge;
mod cable;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use plait_driver::{Bus, BusError, DmaMemory};

use crate::host::Access;
use crate::record::Pcap;
use crate::rig::BUS_PATIENCE;
use crate::{Failure, Recording, Setup};
use bridge::Bridge;
pub use cable::Cable;

/// What [`Port::serve`] simulates: a microsecond.
const SLICE: u64 = 250;
/// The longest that it then sleeps.
const NAP: Duration = Duration::from_millis(1);
/// Cycles without a frame after which the engine is taken to be waiting: a few DMAs in a row.
const QUIET: u64 = 2000;

/// The RoCEv2 frames that a [`Port`] has handled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PortStats {
    /// Sent by the engine.
    pub sent: u64,
    /// Of those, dropped on purpose.
    pub lost_outward: u64,
    /// Given to the engine.
    pub received: u64,
    /// Dropped on purpose on their way to it.
    pub lost_inward: u64,
    /// Left out because two copies of the same packet were already waiting.
    pub surplus: u64,
}

/// A NIC with its host's memory, whose frames go through a [`Cable`]. A driver runs on it, as on a
/// [`Host`](crate::Host). A clone is the same hardware.
///
/// The engine is given the RoCEv2 frames, at line rate; all others, ARP among them, bypass it. A slow peer
/// pauses the engine's transmitter, and a fast one is held back. The capture is taken at the NIC's connector:
/// it has every frame that the engine sent, lost or not, and every frame that it was given.
///
/// The engine's clock moves only in [`Port::serve`], [`Port::run_for`] and register reads.
#[derive(Clone)]
pub struct Port(Rc<RefCell<Bridge>>);

impl Port {
    /// Builds the NIC and resets it. The paths of `setup` play no part.
    pub fn new(cable: Cable, setup: &Setup, recording: &Recording) -> Result<Self, Failure> {
        setup.check()?;
        let port = Self(Rc::new(RefCell::new(Bridge::new(cable, setup, recording)?)));
        port.run_for(1).inspect_err(|_| drop(port.finish()))?;
        Ok(port)
    }

    /// Drops each RoCEv2 frame with this chance, in both directions. The seed decides which in the
    /// sequence they are.
    pub fn set_loss(&self, chance: f64) -> Result<(), Failure> {
        if !(0.0..=1.0).contains(&chance) {
            return Err(Failure::invalid("loss", format!("{chance} is not from 0 to 1")));
        }
        self.0.borrow_mut().loss = chance;
        Ok(())
    }

    /// Runs this many cycles, as fast as it can.
    pub fn run_for(&self, cycles: u64) -> Result<(), Failure> {
        let mut bridge = self.0.borrow_mut();
        (0..cycles).try_for_each(|_| bridge.step())?;
        bridge.cable.flush()
    }

    /// Runs for a microsecond; then, if the link is quiet, sleeps for a millisecond or until a frame comes.
    /// Call it in a loop. A timeout of 200 µs thus gives a silent peer about 0.2 s, even on a fast machine.
    pub fn serve(&self) -> Result<(), Failure> {
        self.run_for(SLICE)?;
        let bridge = self.0.borrow();
        if bridge.cycle - bridge.last_activity < QUIET { Ok(()) } else { bridge.cable.wait(NAP) }
    }

    /// Sends a frame for the host's own network stack. Returns false if the peer has no room for it.
    pub fn send_bypass(&self, frame: Vec<u8>) -> Result<bool, Failure> {
        let mut bridge = self.0.borrow_mut();
        if bridge.cable.is_full() {
            return Ok(false);
        }
        let frame = bridge.record(frame)?;
        bridge.cable.send(frame);
        bridge.cable.flush().map(|()| true)
    }

    /// The next frame that was not RoCEv2. Up to 256 are kept.
    pub fn receive_bypass(&self) -> Option<Vec<u8>> {
        self.0.borrow_mut().bypassed.pop_front()
    }

    /// Clock cycles so far.
    pub fn cycle(&self) -> u64 {
        self.0.borrow().cycle
    }

    /// What has passed so far.
    pub fn stats(&self) -> PortStats {
        self.0.borrow().stats
    }

    /// Completes the files of the [`Recording`]. The hardware cannot run after this.
    pub fn finish(&self) -> Result<(), Failure> {
        let Bridge { nic, pcap, cycle, .. } = &mut *self.0.borrow_mut();
        let waveforms = nic.device.finish().map_err(|fault| Failure::Check { cycle: *cycle, nic: 0, fault });
        pcap.take().map_or(Ok(()), Pcap::finish).and(waveforms)
    }
}

impl Bus for Port {
    fn read(&mut self, address: u16) -> Result<u32, BusError> {
        let mut bridge = self.0.borrow_mut();
        bridge.nic.around.start_access(Access::Read { address });
        for _ in 0..BUS_PATIENCE {
            bridge.step()?;
            if let Some(value) = bridge.nic.around.bus.take_answer() {
                return Ok(value);
            }
        }
        Err(Failure::unanswered(bridge.cycle, 0, address).into())
    }

    fn write(&mut self, address: u16, value: u32) -> Result<(), BusError> {
        let mut bridge = self.0.borrow_mut();
        bridge.last_activity = bridge.cycle;
        bridge.nic.around.start_access(Access::Write { address, value });
        Ok(())
    }
}

impl DmaMemory for Port {
    fn allocate(&mut self, len: usize) -> Option<u64> {
        self.0.borrow_mut().nic.memory.allocate(len)
    }

    fn free(&mut self, address: u64) {
        self.0.borrow_mut().nic.memory.unmap(address);
    }

    fn load(&self, address: u64, bytes: &mut [u8]) {
        self.0.borrow_mut().nic.memory.load(address, bytes);
    }

    fn store(&mut self, address: u64, bytes: &[u8]) {
        self.0.borrow_mut().nic.memory.store(address, bytes);
    }
}
