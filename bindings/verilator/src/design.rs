//! One running instance of a top module.

use std::fmt;
use std::fs::File;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::pin::Pin;

use cxx::{Exception, UniquePtr};

use crate::bridge::{self, Simulation};
use crate::port::Storage;
use crate::{Direction, Error, Port, PortInfo};

/// How to start a [`Design`].
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Decides what every register and RAM holds before reset.
    pub seed: u64,
    /// Where to write a waveform. Cycle `n`'s inputs, and the outputs they meet, appear at `4n` ns.
    pub vcd: Option<PathBuf>,
}

/// One running instance of a top module, with assertions on.
///
/// A cycle is: [`set`](Self::set) the inputs, [`settle`](Self::settle), [`get`](Self::get) the
/// outputs, [`tick`](Self::tick). After one error the design is stopped and repeats that error.
pub struct Design {
    name: String,
    ports: Vec<PortInfo>,
    storage: Vec<Storage>,
    simulation: UniquePtr<Simulation>,
    /// Declared after the simulation, which writes to it until it is dropped.
    _vcd: Option<File>,
    cycle: u64,
    /// The clock is low, and no input has been set since the last evaluation.
    is_settled: bool,
    failure: Option<String>,
}

// SAFETY: a design owns all that its pointers reach, and the C++ side makes its context the
// thread's current one on every call.
unsafe impl Send for Design {}

impl Design {
    /// Makes an instance of the design `name`, with random state and all inputs zero.
    pub fn new(name: &str, options: &Options) -> Result<Self, Error> {
        let built = bridge::design_names();
        if !built.iter().any(|known| known == name) {
            return Err(Error::UnknownDesign { name: name.to_owned(), built });
        }
        let vcd = options.vcd.as_deref().map(create_vcd).transpose()?;
        let vcd_fd = vcd.as_ref().map_or(-1, File::as_raw_fd);
        let simulation = bridge::new_simulation(name, verilator_seed(options.seed), vcd_fd)
            .map_err(|exception| Error::Stopped { cycle: 0, message: exception.what().to_owned() })?;

        let raw = simulation.ports();
        // SAFETY: the simulation and the storage live and die together, and evaluation takes `&mut self`.
        let storage = raw.iter().map(|port| unsafe { Storage::new(port) }).collect();
        Ok(Self {
            name: name.to_owned(),
            ports: raw.into_iter().enumerate().map(|(index, port)| PortInfo::new(index, port)).collect(),
            storage,
            simulation,
            _vcd: vcd,
            cycle: 0,
            is_settled: false,
            failure: None,
        })
    }

    /// Every port, in order of name, except `clk_i`, which [`tick`](Self::tick) drives.
    pub fn ports(&self) -> &[PortInfo] {
        &self.ports
    }

    /// Looks up a port by its name in the RTL.
    pub fn port(&self, name: &str) -> Result<Port, Error> {
        let found = self.ports.iter().find(|info| info.name == name).map(|info| info.port);
        found.ok_or_else(|| Error::UnknownPort { design: self.name.clone(), port: name.to_owned() })
    }

    /// The number of ticks so far.
    pub fn cycle(&self) -> u64 {
        self.cycle
    }

    /// Leaves every other cycle out of the waveform. These keep their times.
    pub fn draw_only(&mut self, cycles: Range<u64>) {
        self.simulation.pin_mut().draw_only(cycles.start, cycles.end);
    }

    /// Drives an input with `value`, cut or zero-extended to its width.
    #[inline]
    pub fn set(&mut self, port: Port, value: u64) {
        self.input(port).set(value);
    }

    /// Drives an input with the little-endian `value`, cut or zero-extended to its width.
    #[inline]
    pub fn set_bytes(&mut self, port: Port, value: &[u8]) {
        self.input(port).set_bytes(value);
    }

    /// The lowest 64 bits of a port.
    #[inline]
    pub fn get(&self, port: Port) -> u64 {
        self.storage[port.0].get()
    }

    /// Reads a port into `value`: little-endian, cut or zero-extended to fit.
    #[inline]
    pub fn get_bytes(&self, port: Port, value: &mut [u8]) {
        self.storage[port.0].get_bytes(value);
    }

    /// Evaluates with the clock low, so that the outputs answer the current inputs.
    #[inline]
    pub fn settle(&mut self) -> Result<(), Error> {
        if !self.is_settled {
            self.call(Simulation::settle)?;
            self.is_settled = true;
        }
        Ok(())
    }

    /// Runs one clock: settles, if that is still to do, then evaluates the rising edge.
    #[inline]
    pub fn tick(&mut self) -> Result<(), Error> {
        self.settle()?;
        self.is_settled = false;
        self.call(Simulation::rise)?;
        self.cycle += 1;
        Ok(())
    }

    /// Completes the waveform. Dropping the design does so too, but cannot report a failed write.
    pub fn finish(mut self) -> Result<(), Error> {
        let closed = self.simulation.pin_mut().close_vcd();
        closed.map_err(|exception| Error::Stopped { cycle: self.cycle, message: exception.what().to_owned() })
    }

    #[inline]
    fn input(&mut self, port: Port) -> &mut Storage {
        debug_assert_eq!(self.ports[port.0].direction, Direction::Input, "{}", self.ports[port.0].name);
        self.is_settled = false;
        &mut self.storage[port.0]
    }

    /// Evaluates, unless a failure has left the model halfway through an evaluation.
    #[inline]
    fn call(&mut self, step: fn(Pin<&mut Simulation>) -> Result<(), Exception>) -> Result<(), Error> {
        if self.failure.is_none() {
            self.failure = step(self.simulation.pin_mut()).err().map(|exception| exception.what().to_owned());
        }
        match &self.failure {
            None => Ok(()),
            Some(message) => Err(Error::Stopped { cycle: self.cycle, message: message.clone() }),
        }
    }
}

impl fmt::Debug for Design {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Design").field("name", &self.name).field("cycle", &self.cycle).finish_non_exhaustive()
    }
}

fn create_vcd(path: &Path) -> Result<File, Error> {
    File::create(path).map_err(|cause| Error::CreateVcd { path: path.to_owned(), cause })
}

/// Verilator takes a positive `int`; zero would ask it for a seed that does not repeat.
fn verilator_seed(seed: u64) -> i32 {
    (seed % i32::MAX as u64) as i32 + 1
}
