//! One engine, with everything that is wired to its ports.

use plait_engine::ports::{Descriptor, Inputs};
use plait_fabric::Time;
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

use crate::device::Device;
use crate::host::{Access, BusMaster, Memory, Pcie, Reader, Writer};
use crate::mac::{Receiver, Transmitter};
use crate::monitor::Monitor;
use crate::stall::Stall;
use crate::{Dma, Fault, HostLink};

/// The control port never stalls more than this, so that a driver can always say what went wrong.
const MOST_BUS_STALL: f64 = 0.5;

/// The models that are reset together with the engine.
pub(crate) struct Surroundings {
    pub bus: BusMaster,
    pub writer: Writer,
    pub transmitter: Transmitter,
    pub monitor: Monitor,
    reader: Reader,
    link: Option<Pcie>,
}

impl Surroundings {
    fn new(stall: f64, link: HostLink, seeds: &mut Pcg64Mcg) -> Self {
        Self {
            bus: BusMaster::new(Stall::new(stall.min(MOST_BUS_STALL), seeds)),
            writer: Writer::new(Stall::new(stall, seeds)),
            transmitter: Transmitter::new(Stall::new(stall, seeds)),
            monitor: Monitor::new(),
            reader: Reader::new(Stall::new(stall, seeds)),
            link: (link == HostLink::Pcie3x16).then(Pcie::default),
        }
    }

    /// Sends a register access on its way to the engine.
    pub fn start_access(&mut self, access: Access) {
        match &mut self.link {
            Some(link) => link.start_access(access),
            None => self.bus.start(access),
        }
    }
}

pub(crate) struct Nic {
    pub device: Box<dyn Device>,
    pub memory: Memory,
    pub receiver: Receiver,
    pub around: Surroundings,
    /// Reset is high in the next cycle.
    pub resetting: bool,
    /// DMAs are kept here while it is `Some`.
    pub dmas: Option<Vec<Dma>>,
    pub inputs: Inputs,
    stall: f64,
    link: HostLink,
    seeds: Pcg64Mcg,
}

impl Nic {
    /// A NIC whose first cycle is a reset.
    pub fn new(device: Box<dyn Device>, stall: f64, link: HostLink, seeds: &mut Pcg64Mcg) -> Self {
        let mut seeds = Pcg64Mcg::from_rng(seeds);
        Self {
            device,
            memory: Memory::new(&mut seeds),
            receiver: Receiver::new(Stall::new(stall, &mut seeds)),
            around: Surroundings::new(stall, link, &mut seeds),
            resetting: true,
            dmas: None,
            inputs: Inputs::default(),
            stall,
            link,
            seeds,
        }
    }

    pub fn is_in_mid_frame(&self) -> bool {
        self.receiver.is_in_mid_frame() || self.around.transmitter.is_in_mid_frame()
    }

    /// Decides the inputs of cycle `now`, and checks its outputs.
    #[inline]
    pub fn exchange(&mut self, now: u64) -> Result<(), Fault> {
        if std::mem::take(&mut self.resetting) {
            self.around = Surroundings::new(self.stall, self.link, &mut self.seeds);
            self.inputs = Inputs { reset: true, rx: self.receiver.step(), ..Inputs::default() };
            return Ok(());
        }
        let Surroundings { bus, reader, writer, transmitter, monitor, link } = &mut self.around;
        if let Some(link) = link {
            link.advance(now);
            std::iter::from_fn(|| link.take_access()).for_each(|access| bus.start(access));
        }
        let (outputs, inputs) = (self.device.outputs(), &mut self.inputs);
        inputs.reset = false;
        inputs.bus = bus.step(&outputs.bus)?;
        inputs.rx = self.receiver.step();
        inputs.tx_ready = transmitter.step(Time::CYCLE * now, outputs.tx.as_ref())?;
        reader.step(now, &mut self.memory, link.as_mut(), outputs, inputs)?;
        writer.step(now, &mut self.memory, link.as_mut(), outputs, inputs)?;
        if let Some(dmas) = &mut self.dmas {
            let dma = |is_write| move |Descriptor { address, len, .. }| Dma { is_write, address, len };
            dmas.extend(outputs.read.filter(|_| inputs.read_ready).map(dma(false)));
            dmas.extend(outputs.write.filter(|_| inputs.write_ready).map(dma(true)));
        }
        monitor.check(outputs, inputs)
    }

    #[inline]
    pub fn tick(&mut self) -> Result<(), Fault> {
        self.device.tick(&self.inputs)
    }
}
