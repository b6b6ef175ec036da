//! NICs that come and go, on one clock.

mod host;
mod world;

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use plait_driver::{Mode, Mtu, Settings};
use plait_wire::Address;
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;
use serde::{Deserialize, Serialize};

pub use self::host::LanHost;
use self::world::World;
use crate::nic::Nic;
use crate::record::Pcap;
use crate::scenario::SavedMode;
use crate::{
    BuiltSize, Failure, HostLink, Message, Op, QpOptions, Recorder, Scenario, Setup, Traffic, Trial, device,
    wire,
};

/// All of a [`Trial`] but its traffic.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LanSetup {
    /// The paths between every two NICs, and what stands for each NIC.
    pub setup: Setup,
    /// The bitmap and the span of each QP.
    pub options: QpOptions,
    /// The transport of each QP.
    #[serde(with = "SavedMode")]
    pub mode: Mode,
    /// The configuration of each engine.
    pub size: BuiltSize,
    /// What lies between each NIC and its host.
    pub link: HostLink,
}

impl From<Trial> for LanSetup {
    fn from(Trial { scenario: Scenario { setup, options, .. }, mode, size, link, .. }: Trial) -> Self {
        Self { setup, options, mode, size, link }
    }
}

impl LanSetup {
    /// Refuses the first setting that is out of range or does not go with the others, by name.
    pub fn check(&self) -> Result<(), Failure> {
        let Self { setup, options, mode, size, link } = self.clone();
        device::check(setup.engine)?;
        let scenario = Scenario { options, ..Scenario::new(setup, Traffic::of(1, Message::write(0))) };
        Trial { size, link, ..Trial::new(scenario, Op::Write, mode) }.check()
    }
}

/// Up to [`Lan::NICS`] NICs, each on a switch of its own. Every two switches are joined by the same paths.
///
/// The rules of the ports are checked, and so is lock step. Payloads are the software's own, and are not.
/// A clone is the same hardware.
#[derive(Clone)]
pub struct Lan(Rc<RefCell<World>>);

impl Lan {
    /// Places for a NIC, numbered from 0.
    pub const NICS: usize = 16;

    /// A network with no NIC yet, of the paths and the seed of `setup`.
    pub fn new(setup: &Setup) -> Result<Self, Failure> {
        setup.check()?;
        Ok(Self(Rc::new(RefCell::new(World::new(setup)))))
    }

    /// The address at which the network expects a NIC.
    pub fn address(nic: usize) -> Address {
        wire::address(nic)
    }

    /// Builds a NIC in a free place, and resets it. Its waveforms are named as those of NIC `named`, and
    /// count from now.
    pub fn plug(
        &self,
        nic: usize,
        LanSetup { setup, size, link, .. }: &LanSetup,
        (recorder, named): (&Recorder, usize),
    ) -> Result<LanHost, Failure> {
        setup.check()?;
        let world = &mut *self.0.borrow_mut();
        let Some(place @ None) = world.nics.get_mut(nic) else {
            return Err(Failure::invalid("nic", format!("{nic} is not a free place")));
        };
        let mut device = device::build(setup, *size, named, &recorder.files)?;
        device.draw_only(recorder.drawn.clone());
        let mut seeds = Pcg64Mcg::from_rng(&mut world.rng);
        *place = Some(Box::new(Nic::new(device, setup.stall, *link, &mut seeds)));
        world.step().map(|()| LanHost::new(self.clone(), nic))
    }

    /// Removes a NIC, and completes its waveforms. Frames for it are lost, and its host must not be used.
    pub fn unplug(&self, nic: usize) -> Result<(), Failure> {
        let World { nics, cycle, .. } = &mut *self.0.borrow_mut();
        let finished = nics[nic].take().map_or(Ok(()), |mut removed| removed.device.finish());
        finished.map_err(|fault| Failure::Check { cycle: *cycle, nic, fault })
    }

    /// Replaces the paths and the seed. Failures count from now, and frames in the old paths are lost.
    pub fn lay_paths(&self, setup: &Setup) -> Result<(), Failure> {
        setup.check().map(|()| self.0.borrow_mut().lay_paths(setup))
    }

    /// What suits a QP on these paths, as in a [`Trial`].
    pub fn settings(&self, options: &QpOptions, mtu: Mtu) -> Result<Settings, Failure> {
        let World { paths, rng, .. } = &mut *self.0.borrow_mut();
        Ok(QpOptions { mtu: mtu.bytes(), ..*options }.draw_one(paths, rng)?.0)
    }

    /// Clock cycles so far.
    pub fn cycle(&self) -> u64 {
        self.0.borrow().cycle
    }

    /// Runs this many cycles, or until an engine has written to memory that its host allocated. Returns
    /// whether one has since the last call.
    pub fn run_to_news(&self, cycles: u64) -> Result<bool, Failure> {
        let mut world = self.0.borrow_mut();
        for _ in 0..cycles {
            if world.take_news() {
                return Ok(true);
            }
            world.step()?;
        }
        Ok(world.take_news())
    }

    /// Whether no frame is on its way to an engine.
    pub fn is_quiet(&self) -> bool {
        self.0.borrow().is_quiet()
    }

    /// Starts a pcap file of every frame as it leaves any NIC.
    pub fn start_capture(&self, path: &Path) -> Result<(), Failure> {
        let pcap = Pcap::create(path, 0..u64::MAX)?;
        self.0.borrow_mut().captures.insert(path.to_owned(), Ok(pcap));
        Ok(())
    }

    /// Completes that file. A failure to write it shows only here, and stops nothing else.
    pub fn end_capture(&self, path: &Path) -> Result<(), Failure> {
        self.0.borrow_mut().captures.remove(path).map_or(Ok(()), |pcap| pcap?.finish())
    }
}
