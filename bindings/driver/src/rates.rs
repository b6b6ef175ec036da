//! What software can say about rates: caps on path slots, and DCQCN.

use plait_wire::host::{Command, Register};
use plait_wire::{DATA_OVERHEAD, Mtu, TICK_NS, Ticks};

use crate::control::Control;
use crate::error::check_range;
use crate::{Bus, DmaMemory, Driver, Error, Qp, QpState};

/// The congestion control of a NIC's RC QPs. The default is what the engine starts with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dcqcn {
    /// The least time between two CNPs of a QP.
    pub cnp_gap: Ticks,
    /// The time from one rise of a rate to the next.
    pub period: Ticks,
    /// The additive step of a rise, in 1/256 bytes per cycle: 7.8 Mb/s at 250 MHz.
    pub step: u8,
}

impl Default for Dcqcn {
    fn default() -> Self {
        Self { cnp_gap: 50_000 / TICK_NS, period: 55_000 / TICK_NS, step: 5 }
    }
}

impl<H: Bus + DmaMemory> Driver<H> {
    /// Holds a path slot of a connected QP to a rate on the wire, or with `None` lifts its cap.
    pub fn cap_slot(&mut self, qp: Qp, slot: u32, bits_per_second: Option<u64>) -> Result<(), Error> {
        let record = self.qps.get(qp.0)?;
        if matches!(record.state, QpState::Init | QpState::Error) {
            return Err(Error::NotConnected);
        }
        check_range("the slot", slot.into(), 0..=u64::from(self.sizes.slots) - 1)?;
        let gap = bits_per_second.map_or(Ok(0), |rate| ticks_per_frame(record.mtu, rate))?;
        self.host.set(Register::CapSlot, slot)?;
        self.host.set(Register::CapGap, gap)?;
        self.host.command(Command::CapSlot, qp.0.index)
    }

    /// Tunes DCQCN, for every RC QP.
    pub fn set_dcqcn(&mut self, Dcqcn { cnp_gap, period, step }: Dcqcn) -> Result<(), Error> {
        self.require_verbs()?;
        let fields = [
            ("cnp_gap", Register::CnpGap, cnp_gap, 0),
            ("period", Register::DcqcnPeriod, period, 1),
            ("step", Register::DcqcnStep, step.into(), 0),
        ];
        for (name, register, value, least) in fields {
            check_range(name, value.into(), least..=register.max().into())?;
        }
        fields.into_iter().try_for_each(|(_, register, value, _)| self.host.set(register, value))
    }
}

/// The ticks from one full frame to the next at this rate, rounded up so that a cap is never exceeded.
fn ticks_per_frame(mtu: Mtu, bits_per_second: u64) -> Result<u32, Error> {
    let ticks_per_second = 1_000_000_000 / u64::from(TICK_NS);
    let fastest = 8 * (u64::from(mtu.bytes()) + DATA_OVERHEAD as u64) * ticks_per_second;
    let slowest = fastest.div_ceil(Register::CapGap.max().into());
    check_range("the cap in bits per second", bits_per_second, slowest..=fastest)?;
    Ok(fastest.div_ceil(bits_per_second) as u32)
}
