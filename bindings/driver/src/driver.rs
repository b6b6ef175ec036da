//! Opening and closing an engine, and what concerns it as a whole.

use std::ops::Index;

use plait_wire::host::{Counter, ENGINE_ID, INTERFACE_VERSION, Register, SEGMENTS};
use plait_wire::{Address, Timestamp, Vlan};

use crate::control::Control;
use crate::cq::CqRecord;
use crate::error::check_range;
use crate::qp::QpRecord;
use crate::region::RegionRecord;
use crate::table::Table;
use crate::{Bus, DmaMemory, Error, Qp};

/// The sizes that an engine was built with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sizes {
    /// Queue pairs.
    pub qps: u32,
    /// The largest bitmap and span, in packets.
    pub bitmap: u32,
    /// Path slots per QP.
    pub slots: u32,
    /// Memory regions.
    pub regions: u32,
    /// Completion queues.
    pub cqs: u32,
}

impl Sizes {
    fn read(bus: &mut impl Bus) -> Result<Self, Error> {
        let mut size = |name, register| {
            let value = bus.get(register)?;
            check_range(name, value.into(), 1..=1 << u16::BITS).map(|()| value)
        };
        Ok(Self {
            qps: size("the engine's QP count", Register::Qps)?,
            bitmap: size("the engine's bitmap", Register::Bitmap)?,
            slots: size("the engine's slot count", Register::Slots)?,
            regions: size("the engine's region count", Register::Regions)?,
            cqs: size("the engine's completion queue count", Register::Cqs)?,
        })
    }
}

/// A reading of every counter. Index it with a [`Counter`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counters(Vec<u32>);

impl Index<Counter> for Counters {
    type Output = u32;

    fn index(&self, counter: Counter) -> &u32 {
        &self.0[counter as usize]
    }
}

/// The driver of one engine.
///
/// Dropping it leaves the engine running and its rings allocated; [`Driver::close`] stops and frees.
#[derive(Debug)]
pub struct Driver<H> {
    pub(crate) host: H,
    pub(crate) address: Address,
    pub(crate) sizes: Sizes,
    segments: u32,
    pub(crate) regions: Table<RegionRecord>,
    pub(crate) cqs: Table<CqRecord>,
    pub(crate) qps: Table<QpRecord>,
}

impl<H: Bus + DmaMemory> Driver<H> {
    /// Takes over an engine that has been reset or closed, and gives it its address, on no VLAN.
    ///
    /// Epochs and keys count up from `nonce`. Pass a random one, so that packets still on their way to
    /// an earlier driver's QPs are refused.
    pub fn open(mut host: H, address: Address, nonce: u32) -> Result<Self, Error> {
        match host.get(Register::Id)? {
            ENGINE_ID => {}
            other => return Err(Error::NotAnEngine(other)),
        }
        match host.get(Register::Version)? {
            INTERFACE_VERSION => {}
            other => return Err(Error::Version(other)),
        }
        let sizes = Sizes::read(&mut host)?;
        let segments = host.get(Register::Segments)?;
        host.wait_until_idle()?;
        host.set_mac([Register::MacLo, Register::MacHi], address.mac)?;
        host.set(Register::Ip, address.ip.to_bits())?;
        host.set(Register::Vlan, Vlan::to_word(None))?;
        Ok(Self {
            host,
            address,
            sizes,
            segments,
            regions: Table::new("region", sizes.regions, nonce),
            cqs: Table::new("completion queue", sizes.cqs, nonce),
            qps: Table::new("QP", sizes.qps, nonce),
        })
    }

    /// Destroys every QP, region and completion queue, and gives the host back.
    /// Completions that have not been polled are dropped.
    pub fn close(mut self) -> Result<H, Error> {
        for handle in self.qps.handles() {
            self.destroy_qp(Qp(handle))?;
        }
        for handle in self.regions.handles() {
            self.revoke(handle)?;
        }
        for handle in self.cqs.handles() {
            self.host.free(self.cqs.remove(handle)?.ring.base);
        }
        Ok(self.host)
    }

    /// The sizes that the engine was built with.
    pub fn sizes(&self) -> Sizes {
        self.sizes
    }

    /// Tags every frame that the NIC sends, and has it take only those of that VLAN; or only untagged ones.
    pub fn set_vlan(&mut self, vlan: Option<Vlan>) -> Result<(), Error> {
        vlan.map_or(Ok(()), |_| self.require_verbs())?;
        self.host.set(Register::Vlan, Vlan::to_word(vlan))
    }

    /// Reads one counter.
    pub fn counter(&mut self, counter: Counter) -> Result<u32, Error> {
        self.host.read(counter.address()).map_err(Error::Bus)
    }

    /// Reads every counter, one after another.
    pub fn counters(&mut self) -> Result<Counters, Error> {
        Counter::ALL.iter().map(|&counter| self.counter(counter)).collect::<Result<_, _>>().map(Counters)
    }

    /// Reads the clock that the engine's timers run on.
    pub fn clock(&mut self) -> Result<Timestamp, Error> {
        self.host.get(Register::Clock).map(Timestamp::new)
    }

    /// Presets the clock. Timers that are running see the jump.
    pub fn set_clock(&mut self, now: Timestamp) -> Result<(), Error> {
        self.host.set(Register::Clock, now.get())
    }

    /// Sets what a cycle adds to the clock, in 1/256 ticks: 256 at 250 MHz.
    pub fn set_clock_step(&mut self, step: u16) -> Result<(), Error> {
        check_range("the clock step", step.into(), 1..=u16::MAX.into())?;
        self.host.set(Register::ClockStep, step.into())
    }

    /// Refuses an engine that has only multipath WRITEs. It would ignore the newer registers and flags.
    pub(crate) fn require_verbs(&self) -> Result<(), Error> {
        let needed = SEGMENTS as u64;
        check_range("the engine's count of segments in a list", self.segments.into(), needed..=needed)
    }
}
