//! The hardware: two NICs on one clock, and the network between them.

use std::cell::{RefCell, RefMut};
use std::fmt::Display;
use std::ops::Range;
use std::rc::Rc;

use plait_driver::{Bus, BusError, DmaMemory};
use plait_fabric::{Link, Time};
use plait_wire::Address;
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

use crate::host::{Access, Memory};
use crate::nic::Nic;
use crate::record::{Events, Pcap};
use crate::wire::{self, Wire};
use crate::{
    BuiltSize, Captured, Dma, Failure, HostLink, Recorder, Recording, Setup, Transfer, WireStats, device,
};

/// The longest that a register read may take, with all the writes before it.
pub(crate) const BUS_PATIENCE: u64 = 1_000_000;

struct World {
    nics: [Nic; 2],
    wire: Wire,
    cycle: u64,
    events: Option<Events>,
}

impl World {
    #[inline]
    fn step(&mut self) -> Result<(), Failure> {
        let Self { nics, wire, cycle, events } = self;
        if wire.has_work(Time::CYCLE * *cycle) {
            if let Some(tap) = &mut wire.tap {
                tap.observe_waits(
                    Time::CYCLE * *cycle,
                    nics.each_ref().map(|nic| nic.around.transmitter.waited),
                );
            }
            wire.advance(Time::CYCLE * *cycle, |nic, frame| {
                events.iter_mut().for_each(|events| events.frame(*cycle, nic, "receives", &frame));
                nics[nic].receiver.push(frame, false);
            })?;
        }
        for (index, nic) in nics.iter_mut().enumerate() {
            let failure = |fault| Failure::Check { cycle: *cycle, nic: index, fault };
            let exchanged = nic.exchange(*cycle);
            events
                .iter_mut()
                .for_each(|events| events.ports(*cycle, index, &nic.inputs, nic.device.outputs()));
            exchanged.map_err(failure)?;
            if let Some((at, bytes)) = nic.around.transmitter.sent.take() {
                events.iter_mut().for_each(|events| events.frame(*cycle, index, "sends", &bytes));
                wire.send(Captured { at, nic: index, bytes }).map_err(failure)?;
            }
        }
        *cycle += 1;
        for (index, nic) in nics.iter_mut().enumerate() {
            nic.tick().map_err(|fault| Failure::Check { cycle: *cycle, nic: index, fault })?;
        }
        Ok(())
    }

    fn read_register(&mut self, nic: usize, address: u16) -> Result<u32, Failure> {
        self.nics[nic].around.start_access(Access::Read { address });
        for _ in 0..BUS_PATIENCE {
            self.step()?;
            if let Some(value) = self.nics[nic].around.bus.take_answer() {
                self.events
                    .iter_mut()
                    .for_each(|events| events.access(self.cycle, nic, "reads", address, value));
                return Ok(value);
            }
        }
        Err(Failure::unanswered(self.cycle, nic, address))
    }
}

/// Two NICs, numbered 0 and 1, with their memories and the network. A clone is the same hardware.
#[derive(Clone)]
pub struct Rig(Rc<RefCell<World>>);

impl Rig {
    /// Builds the hardware and resets it. The engines have the default size, and DMA is ideal.
    pub fn new(setup: &Setup, recording: &Recording) -> Result<Self, Failure> {
        Self::with_recorder(setup, &recording.clone().into())
    }

    /// The same, with a choice of what to record and when.
    pub fn with_recorder(setup: &Setup, recorder: &Recorder) -> Result<Self, Failure> {
        Self::build(setup, BuiltSize::Default, HostLink::Ideal, recorder)
    }

    pub(crate) fn build(
        setup: &Setup,
        size: BuiltSize,
        link: HostLink,
        Recorder { files, events, drawn, told }: &Recorder,
    ) -> Result<Self, Failure> {
        setup.check()?;
        let mut seeds = Pcg64Mcg::seed_from_u64(!setup.seed);
        let mut nic = |index| {
            let mut device = device::build(setup, size, index, files)?;
            device.draw_only(drawn.clone());
            Ok::<_, Failure>(Nic::new(device, setup.stall, link, &mut seeds))
        };
        let pcap = files.pcap.as_deref().map(|path| Pcap::create(path, told.clone())).transpose()?;
        let events = events.as_deref().map(|path| Events::create(path, told.clone())).transpose()?;
        let world = World {
            nics: [nic(0)?, nic(1)?],
            wire: Wire::new(2, &setup.paths, setup.seed, pcap),
            cycle: 0,
            events,
        };
        let rig = Self(Rc::new(RefCell::new(world)));
        rig.run_for(1).inspect_err(|_| drop(rig.finish()))?;
        Ok(rig)
    }

    /// What the driver of a NIC runs on.
    pub fn host(&self, nic: usize) -> Host {
        Host { rig: self.clone(), nic }
    }

    /// The address at which the network expects a NIC.
    pub fn address(nic: usize) -> Address {
        wire::address(nic)
    }

    /// Clock cycles so far.
    pub fn cycle(&self) -> u64 {
        self.0.borrow().cycle
    }

    /// Runs this many cycles.
    pub fn run_for(&self, cycles: u64) -> Result<(), Failure> {
        let mut world = self.0.borrow_mut();
        (0..cycles).try_for_each(|_| world.step())
    }

    /// Replaces the paths, whose failure times count from now. Frames in the old ones are lost.
    pub fn lay_paths(&self, paths: &[Link]) {
        let now = Time::CYCLE * self.cycle();
        self.0.borrow_mut().wire.relay(now, paths);
    }

    /// Gives a frame to a NIC's MAC, as if it had just arrived.
    pub fn inject(&self, nic: usize, frame: Vec<u8>, bad_fcs: bool) {
        let World { nics, cycle, events, .. } = &mut *self.0.borrow_mut();
        events.iter_mut().for_each(|events| events.frame(*cycle, nic, "is given", &frame));
        nics[nic].receiver.push(frame, bad_fcs);
    }

    /// Makes one DMA of this kind fail, after `spared` more have succeeded.
    pub fn fail_dma(&self, nic: usize, transfer: Transfer, spared: usize) {
        self.memory(nic).doom = Some((transfer, spared));
    }

    /// From now on, [`Rig::fail_dma`] neither counts nor fails DMAs that start outside these bus addresses.
    pub fn confine_dma_failures(&self, nic: usize, addresses: Range<u64>) {
        self.memory(nic).doomed_addresses = addresses;
    }

    /// Holds a NIC in reset for the next cycle. Its host forgets the DMAs and accesses that are open.
    pub fn reset(&self, nic: usize) {
        self.nic(nic).resetting = true;
    }

    /// Lets DMAs go to any address and frames to any NIC, for tests that misconfigure the engines.
    /// The rules of the ports still hold, and so does lock step.
    pub fn lift_guards(&self) {
        let World { nics, wire, .. } = &mut *self.0.borrow_mut();
        nics.iter_mut().for_each(|nic| nic.memory.is_guarded = false);
        wire.is_guarded = false;
    }

    /// Has a host take no DMA writes for this many cycles.
    pub fn pause_writes(&self, nic: usize, cycles: u64) {
        let until = self.cycle() + cycles;
        self.nic(nic).around.writer.paused_until = until;
    }

    /// Stores these bytes in place of the start of the next entry that a driver writes.
    pub fn garble_next_entry(&self, nic: usize, bytes: &[u8]) {
        self.memory(nic).garble = Some(bytes.to_vec());
    }

    /// Returns the frames that have left since the last call; the first call starts the capture.
    pub fn capture(&self) -> Vec<Captured> {
        self.0.borrow_mut().wire.kept.replace(Vec::new()).unwrap_or_default()
    }

    /// The same for the DMAs that a NIC has started.
    pub fn capture_dmas(&self, nic: usize) -> Vec<Dma> {
        self.nic(nic).dmas.replace(Vec::new()).unwrap_or_default()
    }

    /// What the network has carried.
    pub fn wire_stats(&self) -> WireStats {
        self.0.borrow().wire.stats()
    }

    /// Adds a line to the [`Recorder`]'s events, if it has any.
    pub fn note(&self, what: impl Display) {
        self.note_at(None, what);
    }

    /// Completes the files of the [`Recording`]. The hardware cannot run after this.
    pub fn finish(&self) -> Result<(), Failure> {
        let World { nics, wire, cycle, events } = &mut *self.0.borrow_mut();
        let [first, second] = [0, 1].map(|nic| {
            nics[nic].device.finish().map_err(|fault| Failure::Check { cycle: *cycle, nic, fault })
        });
        let told = events.take().map_or(Ok(()), Events::finish);
        wire.pcap.take().map_or(Ok(()), Pcap::finish).and(told).and(first).and(second)
    }

    /// Finishes, with any failure as the last event.
    pub(crate) fn conclude(&self, result: Result<(), Failure>) -> Result<(), Failure> {
        result.inspect_err(|failure| self.note(format_args!("FAILED: {failure}"))).and(self.finish())
    }

    pub(crate) fn note_at(&self, nic: Option<usize>, what: impl Display) {
        if let World { events: Some(events), cycle, .. } = &mut *self.0.borrow_mut() {
            events.note(*cycle, nic, what);
        }
    }

    /// Runs until either engine writes to a ring, or up to cycle `until`. Returns whether one has.
    pub(crate) fn run_to_news(&self, until: u64) -> Result<bool, Failure> {
        let mut world = self.0.borrow_mut();
        while !world.nics.iter().any(|nic| nic.memory.has_news) {
            if world.cycle >= until {
                return Ok(false);
            }
            world.step()?;
        }
        world.nics.iter_mut().for_each(|nic| nic.memory.has_news = false);
        Ok(true)
    }

    /// Whether no frame is on its way to an engine.
    pub(crate) fn is_quiet(&self) -> bool {
        let world = self.0.borrow();
        world.wire.is_empty() && world.nics.iter().all(|nic| nic.receiver.is_empty())
    }

    pub(crate) fn wire(&self) -> RefMut<'_, Wire> {
        RefMut::map(self.0.borrow_mut(), |world| &mut world.wire)
    }

    pub(crate) fn nic(&self, nic: usize) -> RefMut<'_, Nic> {
        RefMut::map(self.0.borrow_mut(), |world| &mut world.nics[nic])
    }

    pub(crate) fn memory(&self, nic: usize) -> RefMut<'_, Memory> {
        RefMut::map(self.nic(nic), |nic| &mut nic.memory)
    }
}

/// The register bus and the memory of one NIC. Writes are posted; a read runs the whole [`Rig`] until
/// its answer comes.
///
/// A load or store outside an allocated block panics, as it would fault on a real host.
#[derive(Clone)]
pub struct Host {
    rig: Rig,
    nic: usize,
}

impl Bus for Host {
    fn read(&mut self, address: u16) -> Result<u32, BusError> {
        Ok(self.rig.0.borrow_mut().read_register(self.nic, address)?)
    }

    fn write(&mut self, address: u16, value: u32) -> Result<(), BusError> {
        let World { nics, cycle, events, .. } = &mut *self.rig.0.borrow_mut();
        events.iter_mut().for_each(|events| events.access(*cycle, self.nic, "writes", address, value));
        nics[self.nic].around.start_access(Access::Write { address, value });
        Ok(())
    }
}

impl DmaMemory for Host {
    fn allocate(&mut self, len: usize) -> Option<u64> {
        self.rig.memory(self.nic).allocate(len)
    }

    fn free(&mut self, address: u64) {
        self.rig.memory(self.nic).unmap(address);
    }

    fn load(&self, address: u64, bytes: &mut [u8]) {
        self.rig.memory(self.nic).load(address, bytes);
    }

    fn store(&mut self, address: u64, bytes: &[u8]) {
        self.rig.memory(self.nic).store(address, bytes);
    }
}
