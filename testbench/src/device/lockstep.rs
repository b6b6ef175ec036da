//! The RTL and the model, given the same inputs and held to the same outputs.

use std::ops::Range;

use plait_engine::ports::{Inputs, Outputs};

use super::model::Model;
use super::rtl::Rtl;
use super::{Device, signals};
use crate::Fault;

pub(super) struct LockStep {
    pub rtl: Rtl,
    pub model: Model,
}

impl Device for LockStep {
    fn outputs(&self) -> &Outputs {
        self.rtl.outputs()
    }

    fn tick(&mut self, inputs: &Inputs) -> Result<(), Fault> {
        self.model.tick(inputs)?;
        self.rtl.tick(inputs)?;
        let (rtl, model) = (self.rtl.outputs(), self.model.outputs());
        if rtl == model {
            return Ok(());
        }
        let (signal, [rtl, model]) = signals::first_difference(rtl, model);
        Err(Fault::Mismatch { signal, rtl, model })
    }

    fn draw_only(&mut self, cycles: Range<u64>) {
        self.rtl.draw_only(cycles.clone());
        self.model.draw_only(cycles);
    }

    fn finish(&mut self) -> Result<(), Fault> {
        self.rtl.finish().and(self.model.finish())
    }
}
