//! The cycle model as a device.

use std::ops::Range;
use std::path::PathBuf;

use plait_engine::Engine;
use plait_engine::ports::{Inputs, Outputs};

use super::Device;
use super::waveform::Waveform;
use crate::{BuiltSize, Failure, Fault, Setup};

pub(super) struct Model {
    engine: Engine,
    waveform: Option<Waveform>,
    /// See [`Setup::planted_bug`].
    planted_bug: Option<u16>,
    /// What is shown in place of the engine's outputs, in the cycles in which that bug strikes.
    falsified: Option<Outputs>,
    last_inputs: Inputs,
}

impl Model {
    pub fn new(setup: &Setup, size: BuiltSize, vcd: Option<PathBuf>) -> Result<Self, Failure> {
        let create = |path: PathBuf| Waveform::create(&path).map_err(|cause| Failure::file(&path, cause));
        Ok(Self {
            engine: Engine::new(size.config()).map_err(|cause| Failure::invalid("config", cause))?,
            waveform: vcd.map(create).transpose()?,
            planted_bug: setup.planted_bug,
            falsified: None,
            last_inputs: Inputs::default(),
        })
    }

    fn draw(&mut self, inputs: &Inputs) -> Result<(), Fault> {
        let Some(waveform) = &mut self.waveform else { return Ok(()) };
        self.last_inputs = *inputs;
        waveform.draw(inputs, self.falsified.as_ref().unwrap_or(self.engine.outputs())).map_err(unwritable)
    }

    fn falsify(&self, longest: u16) -> Option<Outputs> {
        let mut outputs = *self.engine.outputs();
        outputs.write.as_mut().filter(|write| write.len > longest)?.len -= 1;
        Some(outputs)
    }
}

impl Device for Model {
    #[inline]
    fn outputs(&self) -> &Outputs {
        self.falsified.as_ref().unwrap_or(self.engine.outputs())
    }

    #[inline]
    fn tick(&mut self, inputs: &Inputs) -> Result<(), Fault> {
        self.draw(inputs)?;
        self.engine.tick(inputs);
        if let Some(longest) = self.planted_bug {
            self.falsified = self.falsify(longest);
        }
        Ok(())
    }

    fn draw_only(&mut self, cycles: Range<u64>) {
        if let Some(waveform) = &mut self.waveform {
            waveform.drawn = cycles;
        }
    }

    fn finish(&mut self) -> Result<(), Fault> {
        self.draw(&{ self.last_inputs })?;
        self.waveform.take().map_or(Ok(()), Waveform::finish).map_err(unwritable)
    }
}

fn unwritable(cause: std::io::Error) -> Fault {
    Fault::Simulator(format!("cannot write the model's waveform: {cause}"))
}
