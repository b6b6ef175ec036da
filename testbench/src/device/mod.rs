//! One interface to the cycle model, the RTL, and both in lock step.

#[cfg(feature = "rtl")]
mod lockstep;
mod model;
#[cfg(feature = "rtl")]
mod rtl;
mod signals;
mod waveform;

use std::ops::Range;

use plait_engine::ports::{Inputs, Outputs};

use crate::{BuiltSize, Engine, Failure, Fault, Recording, Setup};

/// A clocked engine.
pub(crate) trait Device {
    /// What the ports show in the current cycle. Undefined until a tick with reset.
    fn outputs(&self) -> &Outputs;

    /// The clock edge that ends the cycle.
    fn tick(&mut self, inputs: &Inputs) -> Result<(), Fault>;

    /// Leaves every other cycle out of the waveform.
    fn draw_only(&mut self, cycles: Range<u64>);

    /// Completes the waveform, if there is one, with the current cycle.
    fn finish(&mut self) -> Result<(), Fault>;
}

/// The engine of NIC `nic`, before its reset.
pub(crate) fn build(
    setup: &Setup,
    size: BuiltSize,
    nic: usize,
    recording: &Recording,
) -> Result<Box<dyn Device>, Failure> {
    let vcd = |kind| recording.waveforms.as_ref().map(|folder| folder.join(format!("nic{nic}-{kind}.vcd")));
    let model = || model::Model::new(setup, size, vcd("model"));
    #[cfg(feature = "rtl")]
    let rtl = || rtl::Rtl::new(size, setup.seed.wrapping_mul(2) | nic as u64, setup.junk, vcd("rtl"));
    match check(setup.engine)? {
        #[cfg(feature = "rtl")]
        Engine::Rtl => Ok(Box::new(rtl()?)),
        #[cfg(feature = "rtl")]
        Engine::Cosim => Ok(Box::new(lockstep::LockStep { rtl: rtl()?, model: model()? })),
        _ => Ok(Box::new(model()?)),
    }
}

/// Refuses an engine that cannot be built.
pub(crate) fn check(engine: Engine) -> Result<Engine, Failure> {
    let refuse = |reason| Err(Failure::invalid("engine", reason));
    match engine {
        Engine::Rtl | Engine::Cosim if !cfg!(feature = "rtl") => {
            refuse("this build has no RTL; use model or packet, or the `rtl` feature")
        }
        Engine::Packet => refuse("the packet engine has no ports to drive"),
        _ => Ok(engine),
    }
}
