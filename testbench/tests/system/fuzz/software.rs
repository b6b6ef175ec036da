//! Two hosts that use every verb correctly, on one connection of each mode.

use std::cell::RefCell;
use std::rc::Rc;

use plait_driver::{Action, Bus, BusError, Cq, DmaMemory, Domain, Driver, Error, Memory, Mode, Mtu, Psn, Qp};
use plait_driver::{QpConfig, QpProfile, Region, Rights, Settings, Vlan, Work};
use plait_testbench::{Host, Rig};
use plait_wire::host::PAGE_BYTES;

use crate::harness::SHORT_TIMEOUT;

pub const FIRST_PSN: u32 = 0xff_fff8;
/// Room for all that a case can post, since nothing is polled.
const DEPTH: usize = 512;
const PAGES: u64 = 8;
const REGION_BYTES: u64 = PAGES * PAGE_BYTES;
const REGION_START: u64 = 0x7fff_ffff_e000;
/// Segments of a list start this far apart.
const PITCH: u64 = 5003;

#[derive(Clone, Debug)]
pub struct Post {
    pub connection: usize,
    pub verb: Action,
    /// Of its segments.
    pub lengths: Vec<u32>,
    pub offset: u64,
    /// The local region is paged and the remote one is not, or the other way round.
    pub paged: bool,
    pub fenced: bool,
    pub unsignalled: bool,
    /// How many the peer posts first.
    pub receives: usize,
}

/// Addresses and lengths of what a driver has allocated and stored.
#[derive(Default)]
pub struct Footprint {
    pub blocks: Vec<(u64, usize)>,
    pub stores: Vec<(u64, usize)>,
}

/// A host that keeps its driver's footprint.
pub struct Watched(Host, Rc<RefCell<Footprint>>);

impl Bus for Watched {
    fn read(&mut self, address: u16) -> Result<u32, BusError> {
        self.0.read(address)
    }

    fn write(&mut self, address: u16, value: u32) -> Result<(), BusError> {
        self.0.write(address, value)
    }
}

impl DmaMemory for Watched {
    fn allocate(&mut self, len: usize) -> Option<u64> {
        self.0.allocate(len).inspect(|&address| self.1.borrow_mut().blocks.push((address, len)))
    }

    fn free(&mut self, address: u64) {
        self.1.borrow_mut().blocks.retain(|&(block, _)| block != address);
        self.0.free(address);
    }

    fn load(&self, address: u64, bytes: &mut [u8]) {
        self.0.load(address, bytes);
    }

    fn store(&mut self, address: u64, bytes: &[u8]) {
        self.1.borrow_mut().stores.push((address, bytes.len()));
        self.0.store(address, bytes);
    }
}

pub struct Station {
    pub driver: Driver<Watched>,
    pub footprint: Rc<RefCell<Footprint>>,
    /// For requests. Receives go to a guarded queue, which soon overruns.
    pub cq: Cq,
    qps: Vec<Qp>,
    /// Contiguous, then paged.
    regions: [Region; 2],
}

impl Station {
    fn boot(rig: &Rig, nic: usize, modes: [Mode; 2], vlan: Option<Vlan>, nonce: u32) -> Result<Self, Error> {
        let footprint = Rc::<RefCell<Footprint>>::default();
        let mut driver = Driver::open(Watched(rig.host(nic), footprint.clone()), Rig::address(nic), nonce)?;
        driver.set_vlan(vlan)?;
        let (cq, receive_cq) = (driver.create_cq(2 * DEPTH)?, driver.create_guarded_cq(3)?);
        let allocate = |len: u64| rig.host(nic).allocate(len as usize).unwrap();
        let memory = Memory { start: REGION_START, bus_address: allocate(REGION_BYTES), len: REGION_BYTES };
        let pages = Vec::from_iter((0..PAGES).map(|_| allocate(PAGE_BYTES)));
        let regions = [
            driver.register_in(Domain(0), memory, Rights::all())?,
            driver.register_pages(Domain(0), REGION_START, REGION_BYTES, &pages, Rights::all())?,
        ];
        let first_psn = Psn::new(FIRST_PSN);
        let config = QpConfig { send_cq: cq, receive_cq, send_depth: DEPTH, receive_depth: DEPTH, first_psn };
        let qps = modes.map(|mode| driver.create_qp_with(config, QpProfile::of(mode)));
        Ok(Self { driver, footprint, cq, qps: qps.into_iter().collect::<Result<_, _>>()?, regions })
    }
}

pub struct Software(pub [Station; 2]);

impl Software {
    pub fn start(rig: &Rig, modes: [Mode; 2], vlan: Option<Vlan>, nonce: u32) -> Result<Self, Error> {
        let boot = |nic| Station::boot(rig, nic, modes, vlan, nonce);
        let mut stations = [boot(0)?, boot(1)?];
        let usual = Settings::for_path(Mtu::new(1024).unwrap(), 100_000_000_000, 1200, 550);
        let settings = Settings { timeout: SHORT_TIMEOUT, rnr_delay: 1000, ..usual };
        for (nic, connection) in [(0, 0), (1, 0), (0, 1), (1, 1)] {
            let peer = stations[1 - nic].driver.endpoint(stations[1 - nic].qps[connection])?;
            stations[nic].driver.connect(stations[nic].qps[connection], &peer, &settings)?;
        }
        Ok(Self(stations))
    }

    pub fn post(&mut self, nic: usize, post: &Post) -> Result<(), Error> {
        let [here, there] = self.0.get_disjoint_mut([nic, 1 - nic]).unwrap();
        let (local, remote) =
            (here.regions[usize::from(post.paged)], there.regions[usize::from(!post.paged)]);
        let list = |region: Region, lengths: &[u32]| {
            Vec::from_iter(
                (0..)
                    .zip(lengths)
                    .map(|(index, &length)| region.segment(post.offset + index * PITCH, length)),
            )
        };
        let buffers = list(remote, &[PITCH as u32 - 1; 4]);
        there.driver.post_buffers(there.qps[post.connection], &vec![(0, &buffers[..]); post.receives])?;

        let (segments, result) = (list(local, &post.lengths), local.at(post.offset));
        let (target, word) = (remote.at(post.offset), remote.at(post.offset.next_multiple_of(8)));
        let work = match post.verb {
            Action::Write | Action::WriteImmediate => Work::write(0, &segments, target),
            Action::Send | Action::SendImmediate => Work::send(0, &segments),
            Action::Read => Work::read(0, &segments, target),
            Action::CompareSwap => Work::compare_swap(0, result, word, post.offset % 2, !post.offset),
            _ => Work::fetch_add(0, result, word, post.offset << 30),
        };
        let work = if post.verb.has_immediate() { work.immediate(!0 / 3) } else { work };
        let work = if post.fenced { work.fenced() } else { work };
        here.driver
            .submit(here.qps[post.connection], &[if post.unsignalled { work.unsignalled() } else { work }])
    }
}
